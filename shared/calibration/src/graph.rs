//! Predictions for a batch of images, as values of an ONNX graph. Each has one row for each image.
//!
//! Graphs compute in f32, where a confidence near 1 rounds to 1. So its doubt is kept beside it.

use candor_onnx::Value;

use crate::prediction::UNDER_THE_ANSWER;
use crate::probability::RULED_OUT;

/// Stands for 0 where that would be a divisor, or have its logarithm taken.
pub(crate) const TINY: f64 = 1e-37;

/// The twin of [`Prediction`](crate::prediction::Prediction).
#[derive(Clone)]
pub struct Predictions {
    pub class: Value,
    pub confidence: Value,
    /// 1 less the confidence.
    pub doubt: Value,
    pub probabilities: Value,
    pub(crate) classes: usize,
    /// Logits whose softmax is `probabilities`, but for a confidence that was replaced.
    pub(crate) logits: Value,
}

impl Predictions {
    /// The likeliest of so many classes.
    pub fn of_logits(logits: &Value, classes: usize) -> Self {
        Self::for_class(logits.first_largest(1), logits, classes)
    }

    /// The mean of the heads' probabilities.
    pub fn average(heads: &[Value], classes: usize) -> Self {
        Self::of_logits(
            &logarithms(&total(heads.iter().map(Value::softmax))),
            classes,
        )
    }

    /// The class that most heads chose. Ties go to the higher mean.
    pub fn vote(heads: &[Value], classes: usize) -> Self {
        let mean = Self::average(heads, classes);
        let votes = total(
            heads
                .iter()
                .map(|head| head.first_largest(1).one_hot(classes).select(1.0, 0.0)),
        );
        let class = votes
            .reaches(votes.largest(1))
            .select(&mean.probabilities, -1.0)
            .first_largest(1);
        Self::for_class(class, &mean.logits, classes)
    }

    fn for_class(class: Value, logits: &Value, classes: usize) -> Self {
        let (is_answer, probabilities) = (class.one_hot(classes), logits.softmax());
        Self {
            class,
            confidence: is_answer.select(&probabilities, 0.0).sum(1),
            doubt: is_answer.select(0.0, &probabilities).sum(1),
            probabilities,
            classes,
            logits: logits.clone(),
        }
    }

    /// The same class, with the probabilities of other logits.
    pub(crate) fn rescaled(&self, logits: &Value) -> Self {
        Self::for_class(self.class.clone(), logits, self.classes)
    }

    /// The same class with another confidence. The probabilities follow, as in [`Prediction::distribution`](crate::prediction::Prediction::distribution).
    pub(crate) fn with_confidence(&self, confidence: Value) -> Self {
        let (doubt, shares) = (confidence.complement(), self.shares());
        let (largest, even) = (shares.largest(1), 1.0 / (self.classes - 1) as f64);
        let excess = &largest - &confidence * UNDER_THE_ANSWER / doubt.max(TINY);
        let levelled = (excess.relu() / (largest - even).max(TINY)).min(1.0);
        let others = (levelled.complement() * shares + levelled * even) * &doubt;
        Self {
            probabilities: self.class.one_hot(self.classes).select(&confidence, others),
            confidence,
            doubt,
            ..self.clone()
        }
    }

    /// Each other class's part of the doubt. The answer's own is 0.
    pub(crate) fn shares(&self) -> Value {
        self.class
            .one_hot(self.classes)
            .select(f64::from(RULED_OUT), &self.logits)
            .softmax()
    }
}

pub(crate) fn logarithms(values: &Value) -> Value {
    values.max(TINY).ln()
}

fn total(terms: impl Iterator<Item = Value>) -> Value {
    terms
        .reduce(|sum, term| sum + term)
        .expect("there is a head")
}
