//! Restrains a fitted curve on answers that are unlike those it was fitted on.
//!
//! A curve that has only seen sure answers knows nothing about a coin toss. Every restraint here
//! rises with the given confidence, so none of them can reverse the order of two answers.

use serde::{Deserialize, Serialize};

use super::logistic::{log_odds, sigmoid};
use crate::probability::Fraction;

/// A confidence is familiar if this many fitting rows were no surer.
const FAMILIAR_ROWS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Support {
    /// The lowest given confidence that is familiar.
    pub(super) familiar_from: Fraction,
    /// The lowest and the highest confidence that the curve gave to a fitting row.
    pub(super) lowest_output: Fraction,
    pub(super) highest_output: Fraction,
}

impl Support {
    /// From one or more fitting rows, each as its given confidence and the curve's.
    pub(super) fn of(rows: impl Iterator<Item = (Fraction, Fraction)>) -> Self {
        let (mut given, fitted): (Vec<_>, Vec<_>) = rows.unzip();
        let rank = FAMILIAR_ROWS.min(given.len()) - 1;
        Self {
            familiar_from: *given.select_nth_unstable_by(rank, Fraction::total_cmp).1,
            lowest_output: Fraction::clamped(fitted.iter().map(|p| p.get()).fold(1.0, f64::min)),
            highest_output: Fraction::clamped(fitted.iter().map(|p| p.get()).fold(0.0, f64::max)),
        }
    }

    /// The less familiar `given` is, the less of the curve's gain over it is kept. No gain goes past the highest output.
    pub(super) fn fall_back(self, given: Fraction, fitted: Fraction) -> Fraction {
        let most = given.get().max(self.highest_output.get());
        let fitted = self.floor(given, fitted).min(most);
        let below = log_odds(self.familiar_from.get()) - log_odds(given.get());
        let kept = (-below).exp().min(1.0);
        Fraction::clamped(fitted.min(given.get() + kept * (fitted - given.get())))
    }

    /// An unfamiliar `given` gets no more than its `ceiling`.
    pub(super) fn limit(self, given: Fraction, fitted: Fraction) -> Fraction {
        let fitted = self.floor(given, fitted);
        Fraction::clamped(match given < self.familiar_from {
            true => fitted.min(ceiling(given).get()),
            false => fitted,
        })
    }

    /// A steep curve must not carry on down past anything that it was fitted on.
    fn floor(self, given: Fraction, fitted: Fraction) -> f64 {
        fitted.get().max(given.get().min(self.lowest_output.get()))
    }
}

/// The most that a confidence may become without evidence: twice its log odds, where they are positive.
pub(super) fn ceiling(given: Fraction) -> Fraction {
    Fraction::clamped(sigmoid(2.0 * log_odds(given.get())).max(given.get()))
}
