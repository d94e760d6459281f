//! Temperature scaling (Guo et al. 2017): one number that divides every logit.

use serde::{Deserialize, Serialize};

use crate::probability::{Logits, Probabilities};

const LOWEST: f64 = 0.01;
const HIGHEST: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Temperature(f64);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the temperature {0} is not from {LOWEST} to {HIGHEST}")]
pub struct BadTemperature(f64);

/// Why a fitted temperature should not be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FitWarning {
    #[error("no validation answer is wrong, so there is nothing to fit: the temperature stays 1")]
    NoMistakes,
    #[error("the model does no better than chance on validation: the temperature is at its limit")]
    NoSignal,
}

impl Temperature {
    pub const NEUTRAL: Self = Self(1.0);

    pub fn get(self) -> f64 {
        self.0
    }

    pub fn apply(self, logits: &Logits) -> Probabilities {
        logits.softmax_at(self.0)
    }

    /// The temperature with the lowest log loss on rows of logits and their true class.
    pub fn fit(rows: &[(&Logits, usize)]) -> (Self, Option<FitWarning>) {
        let is_right = |&(logits, class): &(&Logits, usize)| logits.softmax().top().class == class;
        if rows.iter().all(is_right) {
            return (Self::NEUTRAL, Some(FitWarning::NoMistakes));
        }
        if is_too_cold(rows, HIGHEST) {
            return (Self(HIGHEST), Some(FitWarning::NoSignal));
        }
        // The loss is convex in 1 / T, so bisecting on its slope finds the one minimum.
        let (mut cold, mut hot) = (LOWEST, HIGHEST);
        while hot / cold > 1.0 + 1e-9 {
            let middle = (cold * hot).sqrt();
            if is_too_cold(rows, middle) {
                cold = middle;
            } else {
                hot = middle;
            }
        }
        (Self(hot), None)
    }
}

/// Whether the loss falls as the temperature rises from here.
fn is_too_cold(rows: &[(&Logits, usize)], temperature: f64) -> bool {
    let slope = |&(logits, class): &(&Logits, usize)| {
        let probabilities = logits.softmax_at(temperature);
        let pairs = probabilities.values().iter().zip(logits.values());
        let expected_logit: f64 = pairs.map(|(p, &logit)| p * f64::from(logit)).sum();
        expected_logit - f64::from(logits.values()[class])
    };
    rows.iter().map(slope).sum::<f64>() > 0.0
}

impl TryFrom<f64> for Temperature {
    type Error = BadTemperature;

    fn try_from(value: f64) -> Result<Self, BadTemperature> {
        match value {
            LOWEST..=HIGHEST => Ok(Self(value)),
            _ => Err(BadTemperature(value)),
        }
    }
}
