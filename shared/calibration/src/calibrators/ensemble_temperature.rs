//! Ensemble temperature scaling (Zhang, Kailkhura and Han 2020): a mix of the scaled probabilities, the raw ones and a blind guess.
//!
//! For logits z of K classes, p = w₁ softmax(z / T) + w₂ softmax(z) + w₃ / K. The weights sum to 1, and have the lowest log loss.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::Temperature;
use super::kind::{About, Kind, Training};
use crate::prediction::Prediction;
use crate::probability::{Fraction, Logits, Probabilities};

const ROUNDS: usize = 1000;

/// A fitted temperature, with the weights of the mix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EnsembleTemperature {
    pub(super) temperature: Temperature,
    raw_weight: Fraction,
    uniform_weight: Fraction,
}

impl Kind for EnsembleTemperature {
    fn about() -> About {
        About {
            title: "Ensemble temperature",
            description: "Mixes temperature scaling with the raw model and a blind guess.",
            needs_scores: true,
        }
    }

    /// The weights with the lowest log loss, by expectation–maximisation.
    fn fit(training: &Training) -> Self {
        let (rows, temperature) = (training.logits, training.temperature);
        let likelihood = |&(logits, class): &(&Logits, usize)| {
            let [scaled, raw] = [temperature, Temperature::NEUTRAL].map(|t| t.apply(logits));
            let uniform = 1.0 / logits.values().len() as f64;
            [scaled.values()[class], raw.values()[class], uniform]
        };
        let likelihoods = Vec::from_iter(rows.iter().map(likelihood));
        let mut weights = [0.9, 0.05, 0.05];
        for _ in 0..ROUNDS {
            let mut shares = [0.0; 3];
            for likelihood in &likelihoods {
                let parts: [f64; 3] = from_fn(|part| weights[part] * likelihood[part]);
                let scale = parts.iter().sum::<f64>().recip();
                shares = from_fn(|part| shares[part] + parts[part] * scale);
            }
            let before = std::mem::replace(&mut weights, shares.map(|s| s / rows.len() as f64));
            if (0..3).all(|part| (weights[part] - before[part]).abs() < 1e-8) {
                break;
            }
        }
        Self {
            temperature,
            raw_weight: Fraction::clamped(weights[1]),
            uniform_weight: Fraction::clamped(weights[2]),
        }
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        row.rescaled(|logits| self.apply(logits))
    }

    fn parameters(&self) -> usize {
        3
    }

    fn temperature(&self) -> Option<Temperature> {
        Some(self.temperature)
    }
}

impl EnsembleTemperature {
    /// The weights of the scaled and the raw probabilities, and what the blind guess adds to each of so many classes.
    pub(super) fn weights(&self, classes: usize) -> [f64; 3] {
        let (raw, uniform) = (self.raw_weight.get(), self.uniform_weight.get());
        [
            (1.0 - raw - uniform).max(0.0),
            raw,
            uniform / classes as f64,
        ]
    }

    fn apply(&self, logits: &Logits) -> Probabilities {
        let [scaled_weight, raw_weight, uniform] = self.weights(logits.values().len());
        let (scaled, raw) = (self.temperature.apply(logits), logits.softmax());
        let mix = |(scaled, raw): (f64, f64)| {
            (scaled_weight * scaled + raw_weight * raw + uniform).min(1.0)
        };
        Probabilities(scaled.0.into_iter().zip(raw.0).map(mix).collect())
    }
}
