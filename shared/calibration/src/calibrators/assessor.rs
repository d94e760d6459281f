//! The assessor: temperature scaling, then a model of whether the answer is right.
//!
//! The model is a logistic regression. Three of its features rise with the winning logit, and their weights may not be negative.
//! The other two do not depend on that logit at all. So a clearer answer never gets a lower confidence.
//!
//! With p the largest scaled probability, r the runner-up's part of 1 − p, and H the entropy of those parts,
//! the confidence is σ(w · [1, logit(p), p, p², r, H]). The method is our own; `docs/methods.md` gives its restraints.

mod format_1;

use serde::{Deserialize, Serialize};

use super::kind::{About, Kind, Training};
use super::logistic::{self, Example, Features, Ridge};
use super::support::Support;
use super::warning::FEW_MISTAKES;
use super::{FOLDS, Temperature};
use crate::prediction::Prediction;
use crate::probability::{Fraction, Logits, Probabilities, first_largest};

const FEATURES: usize = 6;
/// So many features, after the intercept, rise with the winning logit.
const RISING: usize = 3;
/// The penalties to try, from almost plain temperature scaling to almost no restraint.
const RIDGES: [f64; 5] = [1000.0, 100.0, 10.0, 1.0, 0.1];
/// Answers past the cap share this part of the doubt that it leaves, so that they stay in order.
pub(super) const ROOM_UNDER_CAP: f64 = 0.02;

/// A fitted assessor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessor {
    pub(super) temperature: Temperature,
    pub(super) weights: [f64; FEATURES],
    /// An assessor from format 1 has none. It keeps its answers, since its threshold was certified on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Limits {
    #[serde(flatten)]
    pub(super) support: Support,
    /// (n + 1) / (n + 2) for n rows: Laplace's estimate after n right answers.
    pub(super) cap: Fraction,
}

impl Kind for Assessor {
    fn about() -> About {
        About {
            title: "Assessor",
            description: "A small second model corrects how sure the network says it is.",
            needs_scores: true,
        }
    }

    /// Cross-validation chooses the ridge, if there are enough right and wrong answers to choose by.
    fn fit(training: &Training) -> Self {
        let (rows, temperature) = (training.logits, training.temperature);
        let answers = training.rows.iter().map(|(row, _)| row.answer.class);
        let example = |(&(logits, label), class): (&(&Logits, usize), usize)| {
            let features = features(&temperature.apply(logits), class);
            (features, f64::from(class == label))
        };
        let mut examples = Vec::from_iter(rows.iter().zip(answers).map(example));
        // In order of confidence, every fold gets the same mix, however the rows were sorted.
        examples.sort_by(|(a, s), (b, t)| a[1].total_cmp(&b[1]).then(s.total_cmp(t)));
        let ridge = match training.mistakes.min(rows.len() - training.mistakes) < FEW_MISTAKES {
            true => RIDGES[0],
            false => RIDGES[first_largest(RIDGES.map(|ridge| -held_out_loss(&examples, ridge)))],
        };
        let weights = fit_weights(&examples, ridge);
        let before_and_after = |(row, _): &Example<FEATURES>| {
            (Fraction::clamped(row[2]), logistic::predict(&weights, row))
        };
        let limits = Limits {
            support: Support::of(examples.iter().map(before_and_after)),
            cap: Fraction::clamped((rows.len() + 1) as f64 / (rows.len() + 2) as f64),
        };
        Self {
            temperature,
            weights,
            limits: Some(limits),
        }
    }

    /// It gives one confidence. The scores beside it are the scaled probabilities.
    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        let (scaled, class) = (self.temperature.apply(&*row.logits()?), row.answer.class);
        let confidence = self.confidence(&scaled, class);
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

impl Assessor {
    fn confidence(&self, scaled: &Probabilities, class: usize) -> Fraction {
        let Some(Limits { support, cap }) = self.limits else {
            return logistic::predict(&self.weights, &format_1::features(scaled, class));
        };
        let fitted = logistic::predict(&self.weights, &features(scaled, class));
        capped(
            support.fall_back(scaled.answer(class).confidence, fitted),
            cap,
        )
    }
}

fn capped(confidence: Fraction, cap: Fraction) -> Fraction {
    let (doubt, least) = (1.0 - confidence.get(), 1.0 - cap.get());
    let squeezed = least + doubt * ROOM_UNDER_CAP / (1.0 + ROOM_UNDER_CAP);
    Fraction::clamped(confidence.get().min(1.0 - squeezed))
}

/// The last two say how the other classes share what is left: the runner-up's part of it, and their entropy.
fn features(scaled: &Probabilities, class: usize) -> Features<FEATURES> {
    let values = scaled.values();
    let others = || {
        values[..class]
            .iter()
            .chain(&values[class + 1..])
            .filter(|&&p| p > 0.0)
    };
    let (first, rest) = (values[class], others().sum::<f64>());
    let shares = || others().map(|p| p / rest);
    let runner_up = shares().reduce(f64::max).unwrap_or(1.0);
    let entropy = shares().map(|share| -share * share.ln()).sum();
    [
        1.0,
        logistic::log_odds(first),
        first,
        first * first,
        runner_up,
        entropy,
    ]
}

fn fit_weights(examples: &[Example<FEATURES>], strength: f64) -> [f64; FEATURES] {
    let towards = logistic::unchanged();
    logistic::fit(examples, Ridge { strength, towards }, RISING)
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
        logistic::loss(&fit_weights(&others, ridge), &held_out)
    };
    (0..FOLDS).map(loss).sum()
}
