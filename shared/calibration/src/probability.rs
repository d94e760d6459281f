//! Logits, probabilities and answers, checked once so that nothing downstream has to.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::exponential::fours;

/// How far from 1 a row may sum, since files round their numbers.
pub(crate) const SUM_TOLERANCE: f64 = 0.05;

/// What a probability of exactly 0 counts as, wherever its logarithm is needed.
pub const IN_PLACE_OF_ZERO: f64 = 1e-12;

/// Stands for a logit of minus infinity. At any temperature its probability is exactly 0.
pub(crate) const RULED_OUT: f32 = -1e30;

/// A number from 0 to 1, such as a confidence or a threshold.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Fraction(f64);

/// A number that is not from 0 to 1.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0} is not a number from 0 to 1")]
pub struct NotAFraction(f64);

impl Fraction {
    pub fn get(self) -> f64 {
        self.0
    }

    /// Orders two fractions, for sorting.
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }

    /// The nearest fraction to `value`, for a result that only rounding can put out of range.
    pub fn clamped(value: f64) -> Self {
        Self(if value > 0.0 { value.min(1.0) } else { 0.0 })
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

impl Answer {
    /// The likeliest class of a row, which must hold probabilities. Ties go to the lower class.
    pub(crate) fn of_probabilities<T>(values: &[T]) -> Result<Self, BadProbabilities>
    where
        T: Copy + PartialOrd + From<u8> + Add<Output = T> + Into<f64>,
    {
        // Separate lanes with no branches, so that the compiler can use vector instructions.
        const LANES: usize = 8;
        let (zero, one) = (T::from(0), T::from(1));
        let (mut least, mut most, mut sums) = ([one; LANES], [zero; LANES], [zero; LANES]);
        let (whole, rest) = values.as_chunks::<LANES>();
        let mut add = |lane: usize, value: T| {
            least[lane] = if value < least[lane] {
                value
            } else {
                least[lane]
            };
            most[lane] = if value > most[lane] {
                value
            } else {
                most[lane]
            };
            sums[lane] = sums[lane] + value;
        };
        for chunk in whole {
            (0..LANES).for_each(|lane| add(lane, chunk[lane]));
        }
        rest.iter().for_each(|&value| add(0, value));
        let top = most
            .into_iter()
            .fold(zero, |a, b| if b > a { b } else { a });
        let sum: f64 = sums.into_iter().map(T::into).sum();
        if sum.is_nan() || top > one || least.iter().any(|&value| value < zero) {
            for &value in values {
                Fraction::try_from(value.into()).map_err(BadProbabilities::Range)?;
            }
        }
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(BadProbabilities::Sum(sum));
        }
        let holds_top = |chunk: &[T; LANES]| {
            chunk
                .iter()
                .fold(false, |found, &value| found | (value == top))
        };
        let start = LANES * whole.iter().position(holds_top).unwrap_or(whole.len());
        Ok(Self {
            class: start
                + values[start..]
                    .iter()
                    .position(|&value| value == top)
                    .unwrap_or(0),
            confidence: Fraction(top.into()),
        })
    }
}

/// A network's raw scores for one image: one finite number for each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Logits(pub(crate) Vec<f32>);

/// Why some numbers cannot be logits.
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
    /// One logit for each class.
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    /// The probabilities that these logits stand for.
    pub fn softmax(&self) -> Probabilities {
        self.softmax_at(1.0)
    }

    pub(crate) fn softmax_at(&self, temperature: f64) -> Probabilities {
        // Subtracting the largest logit keeps every exponential finite.
        let largest = self.largest();
        let weight = |&logit| ((f64::from(logit) - largest) / temperature).exp();
        let mut weights: Vec<f64> = self.0.iter().map(weight).collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Probabilities(weights)
    }

    pub(crate) fn rules_out(&self, class: usize) -> bool {
        self.0[class] <= RULED_OUT
    }

    pub(crate) fn largest(&self) -> f64 {
        let lanes = fours(&self.0).fold(f32x4::splat(f32::MIN), f32x4::fast_max);
        lanes.to_array().into_iter().fold(f32::MIN, f32::max).into()
    }
}

/// One probability for each class. They sum to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities(pub(crate) Vec<f64>);

/// Why some numbers cannot be probabilities.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadProbabilities {
    #[error("the probability {0}")]
    Range(NotAFraction),
    #[error("the probabilities sum to {0:.3}, not 1")]
    Sum(f64),
}

impl TryFrom<Vec<f64>> for Probabilities {
    type Error = BadProbabilities;

    fn try_from(values: Vec<f64>) -> Result<Self, BadProbabilities> {
        Answer::of_probabilities(&values).map(|_| Self(values))
    }
}

impl Probabilities {
    /// One probability for each class.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// Logits whose softmax is these.
    pub(crate) fn logarithms(&self) -> Logits {
        Logits(self.0.iter().map(|&p| finite_log(p) as f32).collect())
    }

    /// The likeliest class. Ties go to the lower class.
    pub fn top(&self) -> Answer {
        self.answer(first_largest(&self.0))
    }

    pub(crate) fn answer(&self, class: usize) -> Answer {
        let confidence = Fraction::clamped(self.0[class]);
        Answer { class, confidence }
    }
}

pub(crate) fn finite_log(probability: f64) -> f64 {
    if probability > 0.0 {
        probability
    } else {
        IN_PLACE_OF_ZERO
    }
    .ln()
}

/// The position of the largest item. `Iterator::max_by` would give the last of equals.
#[doc(hidden)]
pub fn first_largest<T: PartialOrd>(items: impl IntoIterator<Item = T>) -> usize {
    let larger = |best: (usize, T), next: (usize, T)| if next.1 > best.1 { next } else { best };
    let best = items.into_iter().enumerate().reduce(larger);
    best.map_or(0, |(position, _)| position)
}
