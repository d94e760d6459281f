//! Logits, probabilities and answers, checked once so that nothing downstream has to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number from 0 to 1, such as a confidence or a threshold.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Fraction(f64);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0} is not a number from 0 to 1")]
pub struct NotAFraction(f64);

impl Fraction {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl TryFrom<f64> for Fraction {
    type Error = NotAFraction;

    fn try_from(value: f64) -> Result<Self, NotAFraction> {
        match value {
            0.0..=1.0 => Ok(Self(value)),
            _ => Err(NotAFraction(value)),
        }
    }
}

/// A predicted class, and the probability claimed for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub class: usize,
    pub confidence: Fraction,
}

/// A network's raw scores for one image: one finite number for each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Logits(Vec<f32>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadLogits {
    #[error("there are no logits")]
    Empty,
    #[error("a logit is {0}")]
    NotFinite(f32),
}

impl TryFrom<Vec<f32>> for Logits {
    type Error = BadLogits;

    fn try_from(values: Vec<f32>) -> Result<Self, BadLogits> {
        match values.iter().find(|value| !value.is_finite()) {
            Some(&value) => Err(BadLogits::NotFinite(value)),
            None if values.is_empty() => Err(BadLogits::Empty),
            None => Ok(Self(values)),
        }
    }
}

impl Logits {
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    pub fn softmax(&self) -> Probabilities {
        self.softmax_at(1.0)
    }

    pub(crate) fn softmax_at(&self, temperature: f64) -> Probabilities {
        // Subtracting the largest logit keeps every exponential finite.
        let largest = f64::from(self.0.iter().copied().fold(f32::MIN, f32::max));
        let weight = |&logit| ((f64::from(logit) - largest) / temperature).exp();
        let weights: Vec<f64> = self.0.iter().map(weight).collect();
        let total: f64 = weights.iter().sum();
        Probabilities(weights.iter().map(|weight| weight / total).collect())
    }
}

/// One probability for each class. They sum to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities(pub(crate) Vec<f64>);

impl Probabilities {
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// The likeliest class. Ties go to the lower class.
    pub fn top(&self) -> Answer {
        self.answer(first_largest(&self.0))
    }

    pub(crate) fn answer(&self, class: usize) -> Answer {
        let confidence = Fraction(self.0[class]);
        Answer { class, confidence }
    }
}

/// The position of the largest item. `Iterator::max_by` would give the last of equals.
pub(crate) fn first_largest<T: PartialOrd>(items: impl IntoIterator<Item = T>) -> usize {
    let larger = |best: (usize, T), next: (usize, T)| if next.1 > best.1 { next } else { best };
    let best = items.into_iter().enumerate().reduce(larger);
    best.map_or(0, |(position, _)| position)
}
