//! From a row of numbers to its scores, whether they come from a file or from an array.

use super::ScoreKind;
use super::cells::rounded_into_range;
use crate::prediction::Scores;
use crate::probability::{BadLogits, BadProbabilities, Fraction, Logits, Probabilities, RULED_OUT};

/// Why some numbers are not scores of their kind.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadScores {
    #[error(transparent)]
    Logits(#[from] BadLogits),
    #[error(transparent)]
    Probabilities(#[from] BadProbabilities),
}

impl ScoreKind {
    /// A lone number is the probability or the log odds of the second of two classes.
    pub(super) fn scores(self, mut values: Vec<f64>) -> Result<Scores, BadScores> {
        if self == Self::Logits {
            if let [odds] = values[..] {
                values = if odds > 0.0 {
                    vec![-odds, 0.0]
                } else {
                    vec![0.0, odds]
                };
            }
            // Minus infinity is the logarithm of a probability of 0, but some class must be possible.
            let is_ruled_out = |value: f64| value == f64::NEG_INFINITY;
            let has_choice = !values.iter().copied().all(is_ruled_out);
            let finite = |&value: &f64| {
                if has_choice && is_ruled_out(value) {
                    RULED_OUT
                } else {
                    value as f32
                }
            };
            return Ok(Scores::Logits(Logits::try_from(Vec::from_iter(
                values.iter().map(finite),
            ))?));
        }
        values
            .iter_mut()
            .for_each(|value| *value = rounded_into_range(*value));
        if let [second] = values[..] {
            Fraction::try_from(second).map_err(BadProbabilities::Range)?;
            values.insert(0, 1.0 - second);
        }
        Ok(Scores::Probabilities(Probabilities::try_from(values)?))
    }
}
