//! Conformal prediction sets (Sadinle, Lei and Wasserman 2019): classes among which the true one lies at a chosen rate.
//!
//! A set holds each class whose probability is at least q. Of the probabilities that n certify images gave their true classes,
//! q is the ⌈(n + 1) × coverage⌉-th largest.

mod sets;

use serde::{Deserialize, Serialize};

use crate::interval::{Interval, Z};
use crate::order::sort;
use crate::probability::{Fraction, Probabilities};
pub use sets::{ClassCoverage, SetKind, SetReport, Sets};

/// The share of images whose set should hold the true class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Coverage(f64);

/// Why there are no conformal sets at some coverage.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConformalError {
    #[error("the coverage {0} is not above 0 and below 1")]
    Coverage(f64),
    #[error(
        "not enough data: a coverage of {coverage} takes {needed} certify images, and there are {found}"
    )]
    NotEnoughData {
        coverage: f64,
        needed: usize,
        found: usize,
    },
}

impl Coverage {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Coverage {
    type Error = ConformalError;

    fn try_from(value: f64) -> Result<Self, ConformalError> {
        let is_valid = value > 0.0 && value < 1.0;
        is_valid
            .then_some(Self(value))
            .ok_or(ConformalError::Coverage(value))
    }
}

/// The probability that each certify image's true class got. They give sets at any coverage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certified(Vec<Fraction>);

impl Certified {
    /// The guarantee holds only if nothing was fitted or chosen on these rows.
    pub fn new(rows: &[Probabilities], labels: &[usize]) -> Self {
        let of_truth = |(row, &label): (&Probabilities, &usize)| row.answer(label).confidence;
        Self(rows.iter().zip(labels).map(of_truth).collect())
    }

    /// The rule whose sets have this coverage, if there are enough certify images for it.
    pub fn at(&self, coverage: Coverage) -> Result<SetRule, ConformalError> {
        let found = self.0.len();
        // The new image is one more among the certify images, hence the 1.
        let covered = ceiling((found + 1) as f64 * coverage.0);
        let rank = found
            .checked_sub(covered)
            .ok_or(ConformalError::NotEnoughData {
                coverage: coverage.0,
                needed: ceiling(coverage.0 / (1.0 - coverage.0)),
                found,
            })?;
        let mut rising = self.0.clone();
        sort(&mut rising, Fraction::total_cmp);
        Ok(SetRule {
            coverage,
            certify_rows: found,
            least_probability: rising[rank],
        })
    }
}

/// Says which classes belong in an image's conformal set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetRule {
    pub coverage: Coverage,
    /// What a class needs to be in the set.
    pub least_probability: Fraction,
    certify_rows: usize,
}

/// How a rule's sets did on labelled images.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SetFigures {
    #[serde(flatten)]
    pub rule: SetRule,
    /// The share of sets that held the true class.
    pub covered: f64,
    /// Where the draw of certify and test images puts that share about 95 times in 100.
    pub expected: Interval,
    pub mean_size: f64,
    /// The share of sets with no class.
    pub empty: f64,
}

impl SetRule {
    /// The likeliest class first. The set is empty where no class is likely enough.
    pub fn set(self, probabilities: &Probabilities) -> Vec<usize> {
        let values = probabilities.values();
        let is_likely = |&class: &usize| values[class] >= self.least_probability.get();
        let mut classes = Vec::from_iter((0..values.len()).filter(is_likely));
        sort(&mut classes, |&a, &b| values[b].total_cmp(&values[a]));
        classes
    }

    /// The mean and the variance of its coverage on so many rows, which is a beta-binomial count.
    fn coverage_moments(self, rows: usize) -> (f64, f64) {
        let (certify, rows) = (self.certify_rows as f64, rows as f64);
        let mean = ceiling((certify + 1.0) * self.coverage.0) as f64 / (certify + 1.0);
        (
            mean,
            mean * (1.0 - mean) * (certify + 1.0 + rows) / (certify + 2.0) / rows,
        )
    }

    /// There must be at least one row.
    pub fn score(self, rows: &[Probabilities], labels: &[usize]) -> SetFigures {
        let (mut covered, mut classes, mut empty) = (0, 0, 0);
        for (row, label) in rows.iter().zip(labels) {
            let set = self.set(row);
            covered += u64::from(set.contains(label));
            classes += set.len() as u64;
            empty += u64::from(set.is_empty());
        }
        let mean = |total: u64| total as f64 / rows.len() as f64;
        let (expected, variance) = self.coverage_moments(rows.len());
        SetFigures {
            rule: self,
            covered: mean(covered),
            expected: Interval::around(expected, Z * variance.sqrt()).within(0.0, 1.0),
            mean_size: mean(classes),
            empty: mean(empty),
        }
    }
}

/// Keeps a product such as 10 × 0.9 from rounding up past a whole number.
fn ceiling(value: f64) -> usize {
    (value - 1e-9).ceil().max(1.0) as usize
}
