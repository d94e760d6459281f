//! Compares sets of answers to the same images.

use std::fmt;

use serde::Serialize;

use crate::interval::{Interval, Spread, Z};
use crate::metrics::{BinCount, Outcome, Reliability, RowError, ece_difference_interval};
use crate::probability::Answer;

/// How much more accurate one method is than another, give or take `margin` at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Gain {
    pub difference: f64,
    pub margin: f64,
}

/// Shows the gain in percentage points.
impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:+.2} ± {:.2}",
            self.difference * 100.0,
            self.margin * 100.0
        )
    }
}

/// The normal interval of the mean difference, image by image.
pub fn accuracy_gain(answers: &[Answer], baseline: &[Answer], labels: &[usize]) -> Gain {
    let difference = |((ours, theirs), &label): ((&Answer, &Answer), &usize)| {
        f64::from(ours.class == label) - f64::from(theirs.class == label)
    };
    let differences = Vec::from_iter(answers.iter().zip(baseline).zip(labels).map(difference));
    let Spread { mean, deviation } = Spread::of(&differences);
    let margin = Z * deviation.unwrap_or(1.0) / (differences.len() as f64).sqrt();
    Gain {
        difference: mean,
        margin,
    }
}

/// One method's figures less another's, with 95% intervals that pair the two image by image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub accuracy: f64,
    pub accuracy_interval: Interval,
    pub ece: f64,
    pub ece_interval: Interval,
    pub top_label_brier: f64,
    pub top_label_brier_interval: Interval,
}

impl Difference {
    /// Compares `answers` with `baseline`, which answered the same images.
    pub fn new(
        answers: &[Answer],
        baseline: &[Answer],
        labels: &[usize],
        bins: BinCount,
    ) -> Result<Self, RowError> {
        let our_bins = Reliability::of_answers(answers, labels, bins)?;
        let their_bins = Reliability::of_answers(baseline, labels, bins)?;
        let [ours, theirs] = [answers, baseline].map(|all| Outcome::of_answers(all, labels));
        let briers = ours.iter().zip(&theirs).map(|(a, b)| a.brier() - b.brier());
        let (top_label_brier, brier_interval) = Interval::of_mean(&Vec::from_iter(briers));
        let Gain { difference, margin } = accuracy_gain(answers, baseline, labels);
        Ok(Self {
            accuracy: difference,
            accuracy_interval: Interval::around(difference, margin).within(-1.0, 1.0),
            ece: our_bins.ece() - their_bins.ece(),
            ece_interval: ece_difference_interval([(&ours, &our_bins), (&theirs, &their_bins)]),
            top_label_brier,
            top_label_brier_interval: brier_interval.within(-1.0, 1.0),
        })
    }
}

/// The share of images on which two heads choose different classes, averaged over all pairs.
pub fn disagreement(heads: &[Vec<Answer>]) -> Option<f64> {
    let mut shares = Vec::new();
    for (position, first) in heads.iter().enumerate() {
        for second in &heads[..position] {
            let differing = first.iter().zip(second).filter(|(a, b)| a.class != b.class);
            shares.push(differing.count() as f64 / first.len() as f64);
        }
    }
    (!shares.is_empty()).then(|| Spread::of(&shares).mean)
}

/// Whether an accuracy is under that of a blind guess plus two standard errors.
pub fn could_be_guessing(accuracy: f64, rows: usize, classes: usize) -> bool {
    let chance = 1.0 / classes as f64;
    accuracy < chance + 2.0 * (chance * (1.0 - chance) / rows as f64).sqrt()
}
