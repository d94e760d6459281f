//! Answers in bins of equal width.

use super::{Bin, BinCount, BinnedErrors, Outcome, RowError};
use crate::parallel::in_parts;
use crate::probability::{Answer, Fraction};

/// Outcomes sorted into bins by confidence: what a reliability diagram draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Reliability {
    bin_count: BinCount,
    bins: Vec<Option<Bin>>,
}

impl Reliability {
    /// Sorts one or more outcomes into bins.
    pub fn new(
        outcomes: impl IntoIterator<Item = Outcome>,
        bin_count: BinCount,
    ) -> Result<Self, RowError> {
        let mut bins = vec![None; bin_count.get()];
        for outcome in outcomes {
            bins[bin_count.index_of(outcome.confidence)]
                .get_or_insert(Bin::EMPTY)
                .add(outcome);
        }
        Self::of_bins(bin_count, bins)
    }

    fn of_bins(bin_count: BinCount, bins: Vec<Option<Bin>>) -> Result<Self, RowError> {
        if bins.iter().all(Option::is_none) {
            return Err(RowError::NoRows);
        }
        Ok(Self { bin_count, bins })
    }

    /// Sorts one or more answers into bins, given the true classes.
    pub fn of_answers(
        answers: &[Answer],
        labels: &[usize],
        bins: BinCount,
    ) -> Result<Self, RowError> {
        RowError::check_shape(answers.len(), labels.len())?;
        Self::new(Outcome::of_answers(answers, labels), bins)
    }

    /// From a matrix with a row of probabilities for each label, which is checked but not copied.
    pub fn of_probabilities(
        matrix: &[f32],
        labels: &[usize],
        bins: BinCount,
    ) -> Result<Self, RowError> {
        let classes = matrix.len().checked_div(labels.len()).unwrap_or(0).max(1);
        if matrix.len() != classes * labels.len() {
            let (values, labels) = (matrix.len(), labels.len());
            return Err(RowError::Shape { values, labels });
        }
        let parts = in_parts(labels.len(), classes, |rows| {
            let mut part = vec![Bin::EMPTY; bins.get()];
            for row in rows {
                RowError::check_label(row + 1, labels[row], classes)?;
                let answer = Answer::of_probabilities(&matrix[row * classes..][..classes])
                    .map_err(|cause| RowError::Probabilities {
                        row: row + 1,
                        cause,
                    })?;
                part[bins.index_of(answer.confidence)].add(Outcome::of(answer, labels[row]));
            }
            Ok::<_, RowError>(part)
        });
        let mut all = vec![None; bins.get()];
        for part in parts {
            for (sum, bin) in all.iter_mut().zip(part?).filter(|(_, bin)| bin.count() > 0) {
                sum.get_or_insert(Bin::EMPTY).merge(bin);
            }
        }
        Self::of_bins(bins, all)
    }

    /// Number of bins, the empty ones among them.
    pub fn bin_count(&self) -> BinCount {
        self.bin_count
    }

    /// The bins that hold an answer, each with its index.
    pub fn bins(&self) -> impl Iterator<Item = (usize, Bin)> {
        let numbered = self.bins.iter().enumerate();
        numbered.filter_map(|(index, bin)| Some((index, (*bin)?)))
    }

    /// The bin that `confidence` falls in, unless it is empty.
    pub fn bin_of(&self, confidence: Fraction) -> Option<Bin> {
        self.bins[self.bin_count.index_of(confidence)]
    }

    /// Number of answers.
    pub fn rows(&self) -> u64 {
        self.bins().map(|(_, bin)| bin.count()).sum()
    }

    /// Number of answers that are right.
    pub fn correct(&self) -> u64 {
        self.bins().map(|(_, bin)| bin.correct()).sum()
    }

    /// The share of answers that are right.
    pub fn accuracy(&self) -> f64 {
        self.correct() as f64 / self.rows() as f64
    }

    /// The mean confidence of all answers.
    pub fn mean_confidence(&self) -> f64 {
        let total: f64 = self.bins().map(|(_, bin)| bin.confidence_sum).sum();
        total / self.rows() as f64
    }

    /// Expected calibration error: the bins' gaps between confidence and accuracy, weighted by size.
    pub fn ece(&self) -> f64 {
        self.errors().ece
    }

    /// Maximum calibration error: the largest gap of any bin.
    pub fn mce(&self) -> f64 {
        self.errors().mce
    }

    pub(super) fn errors(&self) -> BinnedErrors {
        BinnedErrors::of(&self.filled())
    }

    pub(super) fn filled(&self) -> Vec<Bin> {
        self.bins.iter().flatten().copied().collect()
    }
}
