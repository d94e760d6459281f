//! Parameterised temperature scaling (Tomani, Cremers and Buettner 2022): a tiny network gives each image its own temperature.
//!
//! For logits z, p = softmax(z / T(z)), where the network T reads the ten largest logits. It is fitted to the Brier score.

use std::array::from_fn;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::Temperature;
use super::kind::{About, Kind, Training};
use super::warning::FEW_MISTAKES;
use crate::prediction::Prediction;
use crate::probability::{Logits, Probabilities};

pub(super) const INPUTS: usize = 10;
/// A logit counts as at most this far behind the first.
pub(super) const MOST_BEHIND: f64 = 20.0;
/// Brings the inputs to about the size of 1, which the first weights expect.
pub(super) const INPUT_UNIT: f64 = 5.0;
const HIDDEN: usize = 5;
const BATCH: usize = 128;
const EPOCHS: usize = 30;
const MAX_STEPS: usize = 2000;
const LEARNING_RATE: f64 = 0.01;
const PARAMETERS: usize = 1 + HIDDEN * (INPUTS + 1) + (HIDDEN + 1) * (HIDDEN + 1);

/// A fitted network that gives each image's temperature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterisedTemperature {
    /// The network gives the logarithm of a factor on this, so it starts as plain scaling.
    pub(super) temperature: Temperature,
    pub(super) network: Box<Network>,
}

/// Each unit has a weight for each input, and then its bias.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Network {
    pub(super) first: [[f64; INPUTS + 1]; HIDDEN],
    pub(super) second: [[f64; HIDDEN + 1]; HIDDEN],
    pub(super) last: [f64; HIDDEN + 1],
}

impl Kind for ParameterisedTemperature {
    fn about() -> About {
        About {
            title: "Parameterised temperature",
            description: "A tiny network chooses a temperature for each image.",
            needs_scores: true,
        }
    }

    /// Adam on the Brier score, with a rate that falls to 0.
    fn fit(training: &Training) -> Self {
        let (rows, temperature) = (training.logits, training.temperature);
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let mut weight = |_| random.random_range(-0.5..0.5);
        let network = Network {
            first: from_fn(|_| from_fn(&mut weight)),
            second: from_fn(|_| from_fn(&mut weight)),
            last: [0.0; HIDDEN + 1],
        };
        let mut fitted = Self {
            temperature,
            network: network.into(),
        };
        // With few mistakes, the best score comes from being certain of everything.
        let steps = match training.mistakes < FEW_MISTAKES {
            true => 0,
            false => (EPOCHS * rows.len() / BATCH).min(MAX_STEPS),
        };
        let mut moments = [(0.0, 0.0); PARAMETERS];
        for step in 0..steps {
            let mut gradient = Network::default();
            for _ in 0..BATCH {
                fitted.add_gradient(rows[random.random_range(0..rows.len())], &mut gradient);
            }
            let rate = LEARNING_RATE * (1.0 - step as f64 / steps as f64);
            let unbiased = |moment: f64, decay: f64| moment / (1.0 - decay.powi(step as i32 + 1));
            let weights = fitted.network.weights().zip(gradient.weights());
            for ((weight, &mut slope), (mean, square)) in weights.zip(&mut moments) {
                *mean += 0.1 * (slope - *mean);
                *square += 0.001 * (slope * slope - *square);
                *weight -= rate * unbiased(*mean, 0.9) / (unbiased(*square, 0.999).sqrt() + 1e-8);
            }
        }
        fitted
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        row.rescaled(|logits| self.apply(logits))
    }

    fn parameters(&self) -> usize {
        PARAMETERS
    }

    fn temperature(&self) -> Option<Temperature> {
        Some(self.temperature)
    }
}

impl ParameterisedTemperature {
    fn apply(&self, logits: &Logits) -> Probabilities {
        self.temperature_for(logits).apply(logits)
    }

    pub(super) fn temperature_for(&self, logits: &Logits) -> Temperature {
        let (_, output) = self.network.forward(&self.inputs(logits));
        self.temperature.times(output.exp())
    }

    /// The largest logits in order, less the first of them, since a softmax ignores a shift.
    fn inputs(&self, logits: &Logits) -> [f64; INPUTS] {
        let mut sorted = logits.values().to_vec();
        let descending = |a: &f32, b: &f32| b.total_cmp(a);
        if sorted.len() > INPUTS {
            sorted.select_nth_unstable_by(INPUTS, descending);
            sorted.truncate(INPUTS);
        }
        sorted.sort_unstable_by(descending);
        let behind = |&logit| (f64::from(sorted[0]) - f64::from(logit)) / self.temperature.get();
        from_fn(|rank| sorted.get(rank).map_or(0.0, behind).min(MOST_BEHIND) / INPUT_UNIT)
    }

    fn add_gradient(&self, (logits, class): (&Logits, usize), gradient: &mut Network) {
        let inputs = self.inputs(logits);
        let ([first, second], output) = self.network.forward(&inputs);
        let temperature = self.temperature.times(output.exp());
        let probabilities = temperature.apply(logits);
        let pairs = || probabilities.values().iter().zip(logits.values());
        let mean: f64 = pairs().map(|(p, &logit)| p * f64::from(logit)).sum();
        let slope = |(other, (&p, &logit)): (usize, (&f64, &f32))| {
            2.0 * (p - f64::from(other == class)) * p * (mean - f64::from(logit))
        };
        let at_output = pairs().enumerate().map(slope).sum::<f64>() / temperature.get();

        let Network {
            second: weights,
            last,
            ..
        } = &*self.network;
        let if_active = |activity: f64, slope: f64| if activity > 0.0 { slope } else { 0.0 };
        let at_second: [f64; HIDDEN] = from_fn(|i| if_active(second[i], at_output * last[i]));
        let into_first = |i: usize| (0..HIDDEN).map(|j| at_second[j] * weights[j][i]).sum();
        add_scaled(&mut gradient.last, &second, at_output);
        for unit in 0..HIDDEN {
            add_scaled(&mut gradient.second[unit], &first, at_second[unit]);
            let at_first = if_active(first[unit], into_first(unit));
            add_scaled(&mut gradient.first[unit], &inputs, at_first);
        }
    }
}

impl Network {
    /// The hidden layers' activities, and the output.
    fn forward(&self, inputs: &[f64; INPUTS]) -> ([[f64; HIDDEN]; 2], f64) {
        let sum = |unit: &[f64], inputs: &[f64]| -> f64 {
            unit.iter().zip(with_bias(inputs)).map(|(w, x)| w * x).sum()
        };
        let first = self.first.map(|unit| sum(&unit, inputs).max(0.0));
        let second = self.second.map(|unit| sum(&unit, &first).max(0.0));
        ([first, second], sum(&self.last, &second))
    }

    fn weights(&mut self) -> impl Iterator<Item = &mut f64> {
        let hidden = self.first.iter_mut().flatten();
        hidden
            .chain(self.second.iter_mut().flatten())
            .chain(&mut self.last)
    }
}

fn with_bias(inputs: &[f64]) -> impl Iterator<Item = &f64> {
    inputs.iter().chain(&[1.0])
}

fn add_scaled(unit: &mut [f64], inputs: &[f64], factor: f64) {
    for (weight, input) in unit.iter_mut().zip(with_bias(inputs)) {
        *weight += factor * input;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::brier;

    #[test]
    fn the_gradient_is_the_slope_of_the_brier_score() {
        let mut fitted = ParameterisedTemperature {
            temperature: Temperature::try_from(1.5).unwrap(),
            network: Box::default(),
        };
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        for weight in fitted.network.weights() {
            *weight = random.random_range(-0.3..0.5);
        }
        let logits = Vec::from_iter((0..12).map(|_| random.random_range(-3.0..3.0)));
        let logits = Logits::try_from(logits).unwrap();
        let mut gradient = Network::default();
        fitted.add_gradient((&logits, 4), &mut gradient);
        assert!(
            gradient
                .first
                .iter()
                .flatten()
                .any(|slope| slope.abs() > 1e-3)
        );
        for (position, slope) in gradient.weights().enumerate() {
            let loss_after = |change: f64| {
                let mut moved = fitted.clone();
                *moved.network.weights().nth(position).unwrap() += change;
                brier(&moved.apply(&logits), 4)
            };
            let expected = (loss_after(1e-6) - loss_after(-1e-6)) / 2e-6;
            assert!((*slope - expected).abs() < 1e-7, "weight {position}");
        }
    }
}
