//! Curves for the probability p of one of two classes. They may change the predicted class, and treat both classes alike.
//!
//! With z the log odds of p, and σ the logistic function:
//!
//! | Curve | Gives | Source |
//! |---|---|---|
//! | Platt | σ(a + b z), with b ≥ 0 | Platt 1999 |
//! | Quadratic | σ(a + b z + c z²) | Berta et al. 2026 |
//! | Beta | σ(a + b ln p − c ln(1 − p)), with b, c ≥ 0 | Kull, Silva Filho and Flach 2017 |
//! | Isotonic | The nearest curve that never falls | Zadrozny and Elkan 2002 |

use serde::{Deserialize, Serialize};

use super::isotonic::rising_knots;
use super::knots::Knots;
use super::logistic::{self, Features, Ridge};
use super::venn_abers::VennAbers;
use super::warning::FEW_MISTAKES;
use super::{Labelled, held_out};
use crate::metrics::Outcome;
use crate::prediction::Prediction;
use crate::probability::{Fraction, Probabilities};

/// An f64 cannot tell a probability with larger log odds from 1.
const MOST_LOG_ODDS: f64 = 36.0;

/// A kind of curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    Platt,
    Quadratic,
    Beta,
    Isotonic,
    VennAbers,
}

/// A curve with its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FittedCurve(Shape);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Shape {
    Platt([f64; 2]),
    /// A parabola turns back somewhere, so it is level beyond the log odds that it was fitted on.
    Quadratic {
        weights: [f64; 3],
        from: f64,
        to: f64,
    },
    Beta([f64; 3]),
    Isotonic(Knots),
    VennAbers(VennAbers),
}

impl Curve {
    /// Every kind, from the least flexible.
    pub const ALL: [Self; 5] = [
        Self::Platt,
        Self::Quadratic,
        Self::Beta,
        Self::Isotonic,
        Self::VennAbers,
    ];

    /// Its name in files and flags, and its name for people.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::Platt => ["binary-platt", "Platt scaling of the log odds"],
            Self::Quadratic => ["quadratic", "Quadratic scaling"],
            Self::Beta => ["beta", "Beta calibration"],
            Self::Isotonic => ["binary-isotonic", "Isotonic regression of the probability"],
            Self::VennAbers => ["venn-abers", "Venn–Abers"],
        }
    }

    /// There must be at least one row, and two classes.
    pub(super) fn fit(self, rows: &[Labelled]) -> FittedCurve {
        let odds = Vec::from_iter(rows.iter().map(|&(row, label)| (log_odds(row), label == 1)));
        FittedCurve(match self {
            Self::Platt => Shape::Platt(regression(&odds, linear, 1, true)),
            Self::Quadratic => {
                let (from, to) = span(odds.iter().map(|row| row.0));
                Shape::Quadratic {
                    weights: regression(&odds, quadratic, 0, true),
                    from,
                    to,
                }
            }
            Self::Beta => Shape::Beta(regression(&odds, beta, 2, overlap(&odds) < FEW_MISTAKES)),
            Self::Isotonic => Shape::Isotonic(isotonic(rows)),
            Self::VennAbers => Shape::VennAbers(VennAbers::fit(odds)),
        })
    }

    /// Each row of two classes, as calibrated by a fit that did not see it.
    pub fn cross_validate(self, rows: &[Labelled]) -> Vec<Prediction> {
        let mut calibrated = Vec::from_iter(rows.iter().map(|&(row, _)| row.clone()));
        for (others, own) in held_out(rows) {
            let fitted = self.fit(&others);
            own.into_iter()
                .for_each(|row| calibrated[row] = fitted.apply(rows[row].0));
        }
        calibrated
    }
}

impl FittedCurve {
    /// Which kind it is.
    pub fn curve(&self) -> Curve {
        match self.0 {
            Shape::Platt(_) => Curve::Platt,
            Shape::Quadratic { .. } => Curve::Quadratic,
            Shape::Beta(_) => Curve::Beta,
            Shape::Isotonic(_) => Curve::Isotonic,
            Shape::VennAbers(_) => Curve::VennAbers,
        }
    }

    pub(super) fn apply(&self, row: &Prediction) -> Prediction {
        let second = match &self.0 {
            Shape::Platt(weights) => logistic::predict(weights, &linear(log_odds(row))),
            Shape::Quadratic { weights, from, to } => {
                logistic::predict(weights, &quadratic(log_odds(row).max(*from).min(*to)))
            }
            Shape::Beta(weights) => logistic::predict(weights, &beta(log_odds(row))),
            Shape::Isotonic(knots) => knots.interpolate(row.one_of_two(1)),
            Shape::VennAbers(tables) => tables.probability(log_odds(row)),
        };
        Probabilities(vec![1.0 - second.get(), second.get()]).into()
    }
}

/// Those of the second class. The first's probability keeps the digits that 1 − p would lose.
fn log_odds(row: &Prediction) -> f64 {
    let [first, second] = row.both_of_two();
    (second / first).ln().clamp(-MOST_LOG_ODDS, MOST_LOG_ODDS)
}

fn linear(odds: f64) -> Features<2> {
    [1.0, odds]
}

/// The square is scaled to the size of the log odds, which keeps the fit well conditioned.
fn quadratic(odds: f64) -> Features<3> {
    [1.0, odds, odds * odds / MOST_LOG_ODDS]
}

fn beta(odds: f64) -> Features<3> {
    [1.0, -(-odds).exp().ln_1p(), odds.exp().ln_1p()]
}

/// Without smoothed targets, classes that hardly overlap would give a step from 0 to 1.
fn regression<const N: usize>(
    rows: &[(f64, bool)],
    features: fn(f64) -> Features<N>,
    rising: usize,
    smooths: bool,
) -> [f64; N] {
    let rows = Vec::from_iter(
        rows.iter()
            .map(|&(odds, is_second)| (features(odds), is_second)),
    );
    let examples = match smooths {
        true => logistic::smoothed(&rows),
        false => rows
            .into_iter()
            .map(|(features, is_second)| (features, f64::from(is_second)))
            .collect(),
    };
    logistic::fit(&examples, Ridge::least(examples.len()), rising)
}

/// How many rows lie among the other class's, for the class that has fewer such rows.
fn overlap(rows: &[(f64, bool)]) -> usize {
    let of = |class: bool| {
        rows.iter()
            .filter(move |row| row.1 == class)
            .map(|row| row.0)
    };
    let (highest_first, lowest_second) = (span(of(false)).1, span(of(true)).0);
    of(false)
        .filter(|&odds| odds >= lowest_second)
        .count()
        .min(of(true).filter(|&odds| odds <= highest_first).count())
}

fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// No knot is surer than Laplace's estimate from all of the rows, since a probability of 0 claims more than any rows can show.
fn isotonic(rows: &[Labelled]) -> Knots {
    let outcome = |&(row, label): &Labelled| Outcome {
        confidence: row.one_of_two(1),
        correct: label == 1,
    };
    let least = 1.0 / (rows.len() + 2) as f64;
    let limited = |(given, fitted): (Fraction, Fraction)| {
        (
            given,
            Fraction::clamped(fitted.get().clamp(least, 1.0 - least)),
        )
    };
    Knots(
        rising_knots(rows.iter().map(outcome).collect())
            .into_iter()
            .map(limited)
            .collect(),
    )
}
