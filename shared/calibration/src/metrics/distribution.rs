//! The figures that need a probability for every class.
//!
//! For the true class y, the NLL is the mean of −ln p(y), and the Brier score (Brier 1950) is the mean of Σₖ (p(k) − [k = y])².

use serde::Serialize;

use super::{BinCount, RowError};
use crate::interval::Interval;
use crate::prediction::Scores;
use crate::probability::{Fraction, Probabilities};

/// Measures of the probabilities of all classes, and not only of the answer's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DistributionErrors {
    /// Negative log likelihood, in nats.
    pub nll: f64,
    pub nll_interval: Interval,
    pub brier: f64,
    pub brier_interval: Interval,
    /// The ECE of each class's own probability, averaged over the classes.
    pub class_wise_ece: f64,
}

impl DistributionErrors {
    pub(super) fn of(rows: &[&Scores], labels: &[usize], bins: BinCount) -> Result<Self, RowError> {
        let classes = rows.iter().map(|row| row.classes()).max().unwrap_or(0);
        let mut excess = vec![0.0; classes * bins.get()];
        let (mut losses, mut briers) = (Vec::new(), Vec::new());
        for (row, (scores, &label)) in (1..).zip(rows.iter().zip(labels)) {
            RowError::check_label(row, label, scores.classes())?;
            let probabilities = scores.probabilities();
            losses.push(scores.log_loss(&probabilities, label));
            briers.push(brier(&probabilities, label));
            for (class, &probability) in probabilities.values().iter().enumerate() {
                let bin = bins.index_of(Fraction::clamped(probability));
                excess[bin * classes + class] += probability - f64::from(class == label);
            }
        }
        let (nll, nll_interval) = Interval::of_mean(&losses);
        let (brier, brier_interval) = Interval::of_mean(&briers);
        let total: f64 = excess.iter().map(|excess| excess.abs()).sum();
        Ok(Self {
            nll,
            nll_interval: nll_interval.within(0.0, f64::INFINITY),
            brier,
            brier_interval: brier_interval.within(0.0, 2.0),
            class_wise_ece: total / rows.len() as f64 / classes as f64,
        })
    }
}

/// One image's Brier score: the squared distance from the truth, summed over classes.
pub fn brier(probabilities: &Probabilities, true_class: usize) -> f64 {
    let error = |(class, probability): (usize, &f64)| probability - f64::from(class == true_class);
    let errors = probabilities.values().iter().enumerate().map(error);
    errors.map(|error| error * error).sum()
}
