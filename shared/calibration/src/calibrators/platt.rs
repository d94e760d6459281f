//! Platt scaling (Platt 1999), on the log odds of the answer's confidence.
//!
//! A confidence c becomes σ(a + b logit(c)), with b ≥ 0. Both numbers have the lowest log loss on smoothed targets.

use serde::{Deserialize, Serialize};

use super::kind::{About, Kind, Training};
use super::logistic::{self, Features, Ridge};
use super::support::Support;
use crate::metrics::Outcome;
use crate::prediction::Prediction;
use crate::probability::Fraction;

const PARAMETERS: usize = 2;

/// A fitted logistic curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platt {
    /// The intercept and the slope.
    pub(super) weights: [f64; PARAMETERS],
    /// A curve from format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) support: Option<Support>,
}

impl Kind for Platt {
    fn about() -> About {
        About {
            title: "Platt scaling",
            description: "Bends the confidence along an S-shaped curve.",
            needs_scores: false,
        }
    }

    fn fit(training: &Training) -> Self {
        let row = |outcome: Outcome| (features(outcome.confidence), outcome.correct);
        let outcomes = training.outcomes();
        let rows = Vec::from_iter(outcomes.iter().copied().map(row));
        let weights = logistic::fit(&logistic::smoothed(&rows), Ridge::least(rows.len()), 1);
        let given = outcomes.iter().map(|outcome| outcome.confidence);
        let before_and_after = |given| (given, logistic::predict(&weights, &features(given)));
        let support = Some(Support::of(given.map(before_and_after)));
        Self { weights, support }
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        let given = row.answer.confidence;
        let fitted = logistic::predict(&self.weights, &features(given));
        let limited = self.support.map(|support| support.limit(given, fitted));
        Some(row.only_confidence(limited.unwrap_or(fitted)))
    }

    fn parameters(&self) -> usize {
        PARAMETERS
    }
}

fn features(confidence: Fraction) -> Features<PARAMETERS> {
    [1.0, logistic::log_odds(confidence.get())]
}
