//! What a model says about one image: an answer and, where known, a score for every class.

use std::borrow::Cow;

use crate::probability::{Answer, Fraction, Logits, Probabilities, finite_log};

/// A number for each class.
#[derive(Clone, Debug, PartialEq)]
pub enum Scores {
    Logits(Logits),
    Probabilities(Probabilities),
}

impl Scores {
    /// Number of classes.
    pub fn classes(&self) -> usize {
        match self {
            Self::Logits(logits) => logits.values().len(),
            Self::Probabilities(probabilities) => probabilities.values().len(),
        }
    }

    /// The probabilities, by softmax if these are logits.
    pub fn probabilities(&self) -> Cow<'_, Probabilities> {
        match self {
            Self::Logits(logits) => Cow::Owned(logits.softmax()),
            Self::Probabilities(probabilities) => Cow::Borrowed(probabilities),
        }
    }

    /// The logits, which are logarithms if these are probabilities.
    pub fn logits(&self) -> Cow<'_, Logits> {
        match self {
            Self::Logits(logits) => Cow::Borrowed(logits),
            Self::Probabilities(probabilities) => Cow::Owned(probabilities.logarithms()),
        }
    }

    /// `probabilities` are these scores' own. Logits stay exact where a probability rounds to 0.
    pub(crate) fn log_loss(&self, probabilities: &Probabilities, true_class: usize) -> f64 {
        match self {
            Self::Logits(logits) if !logits.rules_out(true_class) => {
                let behind = logits.largest() - f64::from(logits.values()[true_class]);
                behind - probabilities.top().confidence.get().ln()
            }
            _ => 0.0 - finite_log(probabilities.values()[true_class]),
        }
    }
}

/// The answer need not be the scores' likeliest class, nor its confidence their probability.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub answer: Answer,
    pub scores: Option<Scores>,
}

impl Prediction {
    /// The answer of each prediction.
    pub fn answers(predictions: &[Self]) -> Vec<Answer> {
        predictions.iter().map(|row| row.answer).collect()
    }

    pub(crate) fn logits(&self) -> Option<Cow<'_, Logits>> {
        self.scores.as_ref().map(Scores::logits)
    }

    /// The same class, with the probabilities that `scale` makes of its logits, if it has any.
    pub(crate) fn rescaled(&self, scale: impl FnOnce(&Logits) -> Probabilities) -> Option<Self> {
        Some(Self::for_class(self.answer.class, scale(&*self.logits()?)))
    }

    /// The same class with another confidence, and without the scores that it no longer matches.
    pub(crate) fn only_confidence(&self, confidence: Fraction) -> Self {
        let class = self.answer.class;
        Answer { class, confidence }.into()
    }

    /// A prediction that answers `class`, whichever class is the likeliest.
    pub fn for_class(class: usize, probabilities: Probabilities) -> Self {
        Self {
            answer: probabilities.answer(class),
            scores: Some(Scores::Probabilities(probabilities)),
        }
    }
}

impl From<Answer> for Prediction {
    fn from(answer: Answer) -> Self {
        let scores = None;
        Self { answer, scores }
    }
}

impl From<Logits> for Prediction {
    fn from(logits: Logits) -> Self {
        Self {
            answer: logits.softmax().top(),
            scores: Some(Scores::Logits(logits)),
        }
    }
}

impl From<Probabilities> for Prediction {
    fn from(probabilities: Probabilities) -> Self {
        Self::for_class(probabilities.top().class, probabilities)
    }
}
