//! What a model says about one image: an answer and, where known, a score for every class.

use std::borrow::Cow;

use crate::probability::{Answer, Fraction, Logits, Probabilities, finite_log};

/// No other class gets more than this share of a calibrated confidence, so that the answer stays the likeliest.
pub(crate) const UNDER_THE_ANSWER: f64 = 0.999;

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

    /// The scores at these positions.
    #[cfg(feature = "files")]
    pub(crate) fn in_order(&self, order: &[usize]) -> Self {
        match self {
            Self::Logits(logits) => {
                Self::Logits(Logits(order.iter().map(|&at| logits.0[at]).collect()))
            }
            Self::Probabilities(all) => {
                Self::Probabilities(Probabilities(order.iter().map(|&at| all.0[at]).collect()))
            }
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

    /// A probability for every class, in which the answer has its confidence.
    ///
    /// Where a calibrator gave only a confidence, the other classes share the rest as they do in the scores, or else in `logits`.
    /// If one would then pass the answer, their shares are levelled until it does not.
    pub fn distribution(&self, logits: &Logits) -> Probabilities {
        let Answer { class, confidence } = self.answer;
        let mut values = self
            .scores
            .as_ref()
            .map_or_else(
                || logits.softmax(),
                |scores| scores.probabilities().into_owned(),
            )
            .0;
        if Fraction::clamped(values[class]) == confidence {
            return Probabilities(values);
        }
        let (confidence, even) = (confidence.get(), 1.0 / (values.len() - 1) as f64);
        values[class] = 0.0;
        let rest: f64 = values.iter().sum();
        let share = |value: f64| if rest > 0.0 { value / rest } else { even };
        let largest = share(values.iter().copied().fold(0.0, f64::max));
        let excess = largest - confidence * UNDER_THE_ANSWER / (1.0 - confidence);
        let levelled = (excess.max(0.0) / (largest - even).max(f64::MIN_POSITIVE)).min(1.0);
        for value in &mut values {
            *value = ((1.0 - levelled) * share(*value) + levelled * even) * (1.0 - confidence);
        }
        values[class] = confidence;
        Probabilities(values)
    }

    /// The probabilities of two classes. Without scores, the other class has what the answer's confidence leaves.
    pub(crate) fn both_of_two(&self) -> [f64; 2] {
        let Answer { class, confidence } = self.answer;
        match self.scores.as_ref().map(Scores::probabilities) {
            Some(both) => [both.0[0], both.0[both.0.len() - 1]],
            None => [0, 1].map(|own| {
                if own == class {
                    confidence.get()
                } else {
                    1.0 - confidence.get()
                }
            }),
        }
    }

    pub(crate) fn one_of_two(&self, class: usize) -> Fraction {
        Fraction::clamped(self.both_of_two()[class])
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
