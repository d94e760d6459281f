//! The assessor: temperature scaling, then a model of whether the answer is right.

use serde::{Deserialize, Serialize};

use super::kind::{About, Kind, Training};
use super::logistic::{self, Example, Features};
use super::{FOLDS, Temperature};
use crate::prediction::Prediction;
use crate::probability::{Logits, Probabilities, finite_log, first_largest};

const FEATURES: usize = 6;
/// From almost plain temperature scaling to almost no restraint.
const RIDGES: [f64; 5] = [1000.0, 100.0, 10.0, 1.0, 0.1];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessor {
    temperature: Temperature,
    weights: [f64; FEATURES],
}

impl Kind for Assessor {
    fn about() -> About {
        About {
            title: "Assessor",
            description: "Temperature scaling, then a small model of whether the answer is right.",
            needs_scores: true,
        }
    }

    /// Cross-validation chooses the ridge.
    fn fit(training: &Training) -> Self {
        let (rows, temperature) = (training.logits, training.temperature);
        let answers = training.rows.iter().map(|(row, _)| row.answer.class);
        let row = |(&(logits, label), class): (&(&Logits, usize), usize)| {
            (features(&temperature.apply(logits), class), class == label)
        };
        let mut examples = logistic::smoothed(&Vec::from_iter(rows.iter().zip(answers).map(row)));
        // In order of confidence, every fold gets the same mix, however the rows were sorted.
        examples.sort_by(|(a, s), (b, t)| a[1].total_cmp(&b[1]).then(s.total_cmp(t)));
        let ridge = RIDGES[first_largest(RIDGES.map(|ridge| -held_out_loss(&examples, ridge)))];
        Self {
            temperature,
            weights: logistic::fit(&examples, ridge),
        }
    }

    /// It gives one confidence. The scores beside it are the scaled probabilities.
    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        let (scaled, class) = (self.temperature.apply(&*row.logits()?), row.answer.class);
        let confidence = logistic::predict(&self.weights, &features(&scaled, class));
        let mut prediction = Prediction::for_class(class, scaled);
        prediction.answer.confidence = confidence;
        Some(prediction)
    }

    fn parameters(&self) -> usize {
        1 + FEATURES
    }

    fn temperature(&self) -> Option<Temperature> {
        Some(self.temperature)
    }
}

fn features(scaled: &Probabilities, class: usize) -> Features<FEATURES> {
    let values = scaled.values();
    let others = values[..class].iter().chain(&values[class + 1..]);
    let (first, second) = (values[class], others.copied().fold(0.0, f64::max));
    let entropy = values.iter().map(|&p| -p * finite_log(p)).sum();
    let log_odds = logistic::log_odds(first);
    [1.0, log_odds, first, first * first, second, entropy]
}

fn held_out_loss(examples: &[Example<FEATURES>], ridge: f64) -> f64 {
    let loss = |fold: usize| {
        let (mut held_out, mut others) = (Vec::new(), Vec::new());
        for (position, &example) in examples.iter().enumerate() {
            match position % FOLDS == fold {
                true => held_out.push(example),
                false => others.push(example),
            }
        }
        match others.is_empty() {
            true => 0.0,
            false => logistic::loss(&logistic::fit(&others, ridge), &held_out),
        }
    };
    (0..FOLDS).map(loss).sum()
}
