//! A table from a confidence to an accuracy.

use serde::{Deserialize, Serialize};

use super::support::ceiling;
use crate::probability::Fraction;

/// The knots that lead up to a table's own lie at multiples of one such part.
const LEAD_IN_PARTS: u32 = 20;

/// At least one confidence with its accuracy, in rising order of confidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(Fraction, Fraction)>")]
pub(super) struct Knots(pub(super) Vec<(Fraction, Fraction)>);

impl TryFrom<Vec<(Fraction, Fraction)>> for Knots {
    type Error = &'static str;

    fn try_from(knots: Vec<(Fraction, Fraction)>) -> Result<Self, Self::Error> {
        let is_valid = !knots.is_empty() && knots.is_sorted_by(|a, b| a.0 < b.0);
        is_valid
            .then_some(Self(knots))
            .ok_or("a calibrator's table is empty or out of order")
    }
}

impl Knots {
    /// Under `lowest_seen` there is no evidence, so knots are added that keep a coin toss from inheriting the first accuracy.
    pub(super) fn fitted(knots: Vec<(Fraction, Fraction)>, lowest_seen: Fraction) -> Self {
        let first = knots[0].1.get();
        let knot = |part: u32| {
            let confidence = Fraction::clamped(f64::from(part) / f64::from(LEAD_IN_PARTS));
            let accuracy = Fraction::clamped(ceiling(confidence).get().min(first));
            (confidence < lowest_seen).then_some((confidence, accuracy))
        };
        Self((0..LEAD_IN_PARTS).map_while(knot).chain(knots).collect())
    }

    pub(super) fn parameters(&self) -> usize {
        2 * self.0.len()
    }

    pub(super) fn step(&self, confidence: Fraction) -> Fraction {
        self.0[self.next(confidence)].1
    }

    /// Straight lines between the knots, and level beyond them.
    pub(super) fn interpolate(&self, confidence: Fraction) -> Fraction {
        let next = self.next(confidence);
        let (end, to) = self.0[next];
        if next == 0 || confidence >= end {
            return to;
        }
        let (start, from) = self.0[next - 1];
        let share = (confidence.get() - start.get()) / (end.get() - start.get());
        Fraction::clamped(from.get() + share * (to.get() - from.get()))
    }

    /// The first knot at or above `confidence`, or else the last.
    fn next(&self, confidence: Fraction) -> usize {
        let below = self.0.partition_point(|&(knot, _)| knot < confidence);
        below.min(self.0.len() - 1)
    }
}
