//! Whether the answers that a threshold accepts keep their error under a target.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metrics::{Outcome, lower_tail};
use crate::probability::Fraction;
use crate::text::{count, percent};

/// The chance that a bound is wrong.
pub(super) const RISK: f64 = 0.05;

/// Valid for one threshold that was fixed before these answers were seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorBound {
    pub threshold: Fraction,
    pub target_error: Fraction,
    pub accepted: u64,
    pub mistakes: u64,
    /// Clopper and Pearson's one-sided bound on the error, at 95% confidence.
    pub bound: f64,
    pub is_met: bool,
}

impl ErrorBound {
    /// Answers with a confidence of `threshold` or more are accepted.
    pub fn new(outcomes: &[Outcome], threshold: Fraction, target_error: Fraction) -> Self {
        Self::at(outcomes, threshold, target_error, RISK)
    }

    /// For one of several bounds, which may be wrong with a chance of `risk`.
    pub(super) fn at(
        outcomes: &[Outcome],
        threshold: Fraction,
        target_error: Fraction,
        risk: f64,
    ) -> Self {
        let (mut accepted, mut mistakes) = (0, 0);
        for outcome in outcomes.iter().filter(|row| row.confidence >= threshold) {
            accepted += 1;
            mistakes += u64::from(!outcome.correct);
        }
        let bound = upper_bound_at(mistakes, accepted, risk);
        Self {
            threshold,
            target_error,
            accepted,
            mistakes,
            bound,
            is_met: bound <= target_error.get(),
        }
    }

    /// The bound of these answers together with those of other classes.
    pub(super) fn joined(self, other: Self) -> Self {
        Self {
            threshold: Fraction::clamped(self.threshold.get().min(other.threshold.get())),
            accepted: self.accepted + other.accepted,
            mistakes: self.mistakes + other.mistakes,
            bound: self.bound.max(other.bound),
            ..self
        }
    }
}

/// The rate at which so few hits would be seen once in twenty times.
pub(super) fn upper_bound(hits: u64, trials: u64) -> f64 {
    upper_bound_at(hits, trials, RISK)
}

/// It is found by bisection, because statrs's inverse beta function fails at millions of trials.
fn upper_bound_at(hits: u64, trials: u64, risk: f64) -> f64 {
    if hits == trials {
        return 1.0;
    }
    let (mut low, mut high) = (hits as f64 / trials as f64, 1.0);
    while high - low > 1e-13 * high {
        let middle = low.midpoint(high);
        match lower_tail(hits, trials, middle) > risk {
            true => low = middle,
            false => high = middle,
        }
    }
    high
}

/// The bound that this many answers give, if all of them are accepted and right.
pub fn lowest_certifiable_error(answers: usize) -> f64 {
    upper_bound(0, answers as u64)
}

/// How many accepted answers a target takes, if all of them are right.
pub fn fewest_answers(target: f64) -> f64 {
    fewest_answers_at(target, RISK)
}

pub(super) fn fewest_answers_at(target: f64, risk: f64) -> f64 {
    (risk.ln() / (-target).ln_1p()).ceil()
}

impl fmt::Display for ErrorBound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = percent(self.target_error.get());
        write!(
            f,
            "Of {} accepted answers, {} were wrong. ",
            count(self.accepted),
            count(self.mistakes)
        )?;
        match fewest_answers(self.target_error.get()) {
            f64::INFINITY => write!(f, "No amount of data can show an error of 0."),
            fewest if !self.is_met && fewest > self.accepted as f64 => write!(
                f,
                "Not enough data: showing an error of at most {target} takes {}, all right.",
                count(fewest as u64)
            ),
            _ => write!(
                f,
                "With 95% confidence their error is at most {:.2}%, which {} the target of {target}.",
                self.bound * 100.0,
                if self.is_met {
                    "meets"
                } else {
                    "does not meet"
                },
            ),
        }
    }
}
