//! Bins of answers with similar confidences.

use super::Outcome;
use crate::probability::Fraction;

/// How many bins divide the confidences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinCount(usize);

/// A number that is out of range for a count of bins.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0} bins is not from 1 to {max}", max = BinCount::MAX)]
pub struct BadBinCount(usize);

impl BinCount {
    const MAX: usize = 1000;

    pub fn get(self) -> usize {
        self.0
    }

    /// Among bins of equal width. They are closed on the right, and 0 belongs to the first.
    pub fn index_of(self, confidence: Fraction) -> usize {
        let nearest_edge = (confidence.get() * self.0 as f64 + 0.5) as usize;
        // Comparing with the edge itself is exact; `ceil` is not (0.28 × 25 > 7).
        if confidence.get() <= self.edge(nearest_edge) {
            nearest_edge.saturating_sub(1)
        } else {
            nearest_edge
        }
    }

    /// The lower edge of bin `index`.
    pub fn edge(self, index: usize) -> f64 {
        index as f64 / self.0 as f64
    }
}

impl Default for BinCount {
    fn default() -> Self {
        Self(15)
    }
}

impl TryFrom<usize> for BinCount {
    type Error = BadBinCount;

    fn try_from(count: usize) -> Result<Self, BadBinCount> {
        match count {
            1..=Self::MAX => Ok(Self(count)),
            _ => Err(BadBinCount(count)),
        }
    }
}

/// The answers whose confidences fall in one bin. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    count: u64,
    correct: u64,
    pub(super) confidence_sum: f64,
    pub(super) squared_confidence_sum: f64,
}

impl Bin {
    pub(super) const EMPTY: Self = Self {
        count: 0,
        correct: 0,
        confidence_sum: 0.0,
        squared_confidence_sum: 0.0,
    };

    pub(crate) fn of(outcomes: &[Outcome]) -> Self {
        let mut bin = Self::EMPTY;
        outcomes.iter().for_each(|&outcome| bin.add(outcome));
        bin
    }

    pub(super) fn add(&mut self, outcome: Outcome) {
        let confidence = outcome.confidence.get();
        self.count += 1;
        self.correct += u64::from(outcome.correct);
        self.confidence_sum += confidence;
        self.squared_confidence_sum += confidence * confidence;
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.correct += other.correct;
        self.confidence_sum += other.confidence_sum;
        self.squared_confidence_sum += other.squared_confidence_sum;
    }

    /// Number of answers in it.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Number of its answers that are right.
    pub fn correct(&self) -> u64 {
        self.correct
    }

    /// The share of its answers that are right.
    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.count as f64
    }

    /// The mean confidence of its answers.
    pub fn mean_confidence(&self) -> f64 {
        self.confidence_sum / self.count as f64
    }

    /// Whether there are too few answers for their accuracy to mean much.
    pub fn is_sparse(&self) -> bool {
        self.count < 20
    }

    /// Positive where the answers were too sure.
    pub(super) fn gap(&self) -> f64 {
        self.mean_confidence() - self.accuracy()
    }

    /// The standard error of its gap.
    pub(super) fn error(&self) -> f64 {
        (self.variance() / self.count as f64).sqrt()
    }

    /// Of one answer's being right. Agresti and Coull's four extra answers keep it above 0.
    pub(super) fn variance(&self) -> f64 {
        let accuracy = (self.correct + 2) as f64 / (self.count + 4) as f64;
        accuracy * (1.0 - accuracy)
    }
}
