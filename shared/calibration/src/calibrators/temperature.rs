//! Temperature scaling (Guo et al. 2017): one number that divides every logit.
//!
//! For logits z, the probabilities are softmax(z / T). T has the lowest log loss on the rows that it is fitted on.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::warning::{FEW_MISTAKES, FitWarning};
use crate::exponential::{LOWEST_GAP, exp_of_gap, fours};
use crate::parallel::in_parts;
use crate::probability::{Logits, Probabilities, first_largest};

pub(super) const LOWEST: f64 = 0.01;
pub(super) const HIGHEST: f64 = 100.0;

/// The number that divides every logit, from 0.01 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Temperature(f64);

/// A number that is out of range for a temperature.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the temperature {0} is not from {LOWEST} to {HIGHEST}")]
pub struct BadTemperature(f64);

impl Temperature {
    /// The temperature 1, which changes nothing.
    pub const NEUTRAL: Self = Self(1.0);

    pub fn get(self) -> f64 {
        self.0
    }

    /// The softmax of the logits, divided by this temperature.
    pub fn apply(self, logits: &Logits) -> Probabilities {
        logits.softmax_at(self.0)
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self((self.0 * factor).clamp(LOWEST, HIGHEST))
    }

    /// The temperature with the lowest log loss, on rows of logits and their true class.
    pub(super) fn with_lowest_loss(rows: &[(&Logits, usize)]) -> (Self, Option<FitWarning>) {
        // No temperature helps a row whose true class was ruled out.
        let mut rows = rows.to_vec();
        rows.retain(|&(logits, class)| !logits.rules_out(class));
        let is_wrong =
            |&&(logits, class): &&(&Logits, usize)| first_largest(logits.values()) != class;
        // A few narrow mistakes are no evidence that every other answer is certain.
        let lowest = match rows.iter().filter(is_wrong).count() {
            0 => return (Self::NEUTRAL, None),
            mistakes @ ..FEW_MISTAKES => 1.0 / (1 + mistakes) as f64,
            _ => LOWEST,
        };
        let rows = &rows;
        // The loss is convex in 1 / T, so its slope says on which side the one minimum lies.
        let (mut low, mut high, mut inverse) = (1.0 / HIGHEST, 1.0 / LOWEST, 1.0);
        if derivatives(rows, low).0 >= 0.0 {
            return (Self(HIGHEST), Some(FitWarning::NoSignal));
        }
        for _ in 0..100 {
            let (slope, curvature) = derivatives(rows, inverse);
            *(if slope > 0.0 { &mut high } else { &mut low }) = inverse;
            let newton = inverse - slope / curvature;
            let next = match (low..=high).contains(&newton) {
                true => newton,
                false => (low * high).sqrt(),
            };
            if (std::mem::replace(&mut inverse, next) / next - 1.0).abs() < 1e-6 {
                break;
            }
        }
        (Self::NEUTRAL.times(lowest.max(1.0 / inverse)), None)
    }
}

/// The log loss's first and second derivatives in 1 / T.
fn derivatives(rows: &[(&Logits, usize)], inverse: f64) -> (f64, f64) {
    let parts = in_parts(rows.len(), rows[0].0.values().len(), |part| {
        summed_derivatives(&rows[part], inverse)
    });
    parts
        .iter()
        .fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1))
}

fn summed_derivatives(rows: &[(&Logits, usize)], inverse: f64) -> (f64, f64) {
    let (mut slope, mut curvature) = (0.0, 0.0);
    for &(logits, class) in rows {
        let largest = logits.largest();
        // Gaps below this have no weight, and one that is ruled out would overflow.
        let (lowest, mut sums) = (
            f32x4::splat((LOWEST_GAP / inverse) as f32),
            [f32x4::ZERO; 3],
        );
        for four in fours(logits.values()) {
            let gaps = (four - largest as f32).fast_max(lowest);
            let weights = exp_of_gap(gaps * inverse as f32);
            sums = [
                sums[0] + weights,
                sums[1] + weights * gaps,
                sums[2] + weights * gaps * gaps,
            ];
        }
        let [total, first, second] = sums.map(|sum| f64::from(sum.reduce_add()));
        let (mean, square) = (first / total, second / total);
        slope += mean - (f64::from(logits.values()[class]) - largest);
        curvature += square - mean * mean;
    }
    (slope, curvature)
}

impl TryFrom<f64> for Temperature {
    type Error = BadTemperature;

    fn try_from(value: f64) -> Result<Self, BadTemperature> {
        match value {
            LOWEST..=HIGHEST => Ok(Self(value)),
            _ => Err(BadTemperature(value)),
        }
    }
}
