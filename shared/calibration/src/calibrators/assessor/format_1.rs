//! The assessor of format 1, whose weights were free to take either sign, and the check for those that are unsafe.

use super::{Assessor, FEATURES};
use crate::calibrators::logistic::{Features, log_odds};
use crate::probability::{Probabilities, finite_log};

/// A smaller fall in confidence does not show in a percentage.
const NOTICEABLE_FALL: f64 = 1e-4;
/// A tie between the best classes deserves 0.5 at most.
const TOO_SURE_OF_A_TIE: f64 = 0.75;
/// The winning logit's lead is raised from 0 to 20.
const LEAD_STEPS: u32 = 100;
const LEAD_STEP: f64 = 0.2;
/// How far the remaining classes' logits lie under the runner-up's.
const GAPS: [f64; 5] = [0.0, 1.0, 2.0, 4.0, f64::INFINITY];

pub(super) fn features(scaled: &Probabilities, class: usize) -> Features<FEATURES> {
    let values = scaled.values();
    let others = values[..class].iter().chain(&values[class + 1..]);
    let (first, second) = (values[class], others.copied().fold(0.0, f64::max));
    let entropy = values.iter().map(|&p| -p * finite_log(p)).sum();
    [1.0, log_odds(first), first, first * first, second, entropy]
}

impl Assessor {
    /// Whether a clearer answer can get a lower confidence, or a tie a high one.
    pub(crate) fn misranks(&self, classes: usize) -> bool {
        let misranks_with = |gap: f64| {
            let confidence = |step: u32| {
                let row = row(classes, f64::from(step) * LEAD_STEP, gap);
                self.confidence(&row, 0).get()
            };
            let mut highest = confidence(0);
            highest > TOO_SURE_OF_A_TIE
                || (1..=LEAD_STEPS).map(confidence).any(|confidence| {
                    highest = highest.max(confidence);
                    confidence < highest - NOTICEABLE_FALL
                })
        };
        self.limits.is_none() && GAPS.into_iter().any(misranks_with)
    }
}

fn row(classes: usize, lead: f64, gap: f64) -> Probabilities {
    let mut weights = vec![lead.exp(), 1.0];
    weights.resize(classes.max(2), (-gap).exp());
    let total: f64 = weights.iter().sum();
    Probabilities(weights.iter().map(|weight| weight / total).collect())
}
