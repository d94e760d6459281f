//! Isotonic regression (Zadrozny and Elkan 2002).
//!
//! A confidence c becomes f(c), where f never falls, and has the lowest Σ (f(cᵢ) − rightᵢ)². Pooling adjacent violators finds f.

use serde::{Deserialize, Serialize};

use super::kind::{About, Kind, Training};
use super::knots::Knots;
use crate::metrics::{Outcome, Ranking};
use crate::prediction::Prediction;
use crate::probability::Fraction;

/// The points of a fitted rising curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Isotonic(pub(super) Knots);

/// Neighbouring confidences that share one accuracy.
struct Pool {
    ends: [Fraction; 2],
    count: u64,
    correct: u64,
}

impl Kind for Isotonic {
    fn about() -> About {
        About {
            title: "Isotonic regression",
            description: "Replaces the confidence by an accuracy that only ever rises with it.",
            needs_scores: false,
        }
    }

    fn fit(training: &Training) -> Self {
        let knots = rising_knots(training.outcomes());
        let lowest = knots[0].0;
        Self(Knots::fitted(knots, lowest))
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        Some(row.only_confidence(self.0.interpolate(row.answer.confidence)))
    }

    fn parameters(&self) -> usize {
        self.0.parameters()
    }
}

/// The nearest table that never falls, by pooling adjacent violators.
pub(super) fn rising_knots(outcomes: Vec<Outcome>) -> Vec<(Fraction, Fraction)> {
    let mut pools: Vec<Pool> = Vec::new();
    for (confidence, tie) in Ranking::new(outcomes).ties() {
        let mut pool = Pool {
            ends: [confidence; 2],
            count: tie.count(),
            correct: tie.correct(),
        };
        while let Some(before) =
            pools.pop_if(|before| before.correct * pool.count >= pool.correct * before.count)
        {
            pool.ends[0] = before.ends[0];
            pool.count += before.count;
            pool.correct += before.correct;
        }
        pools.push(pool);
    }
    let knots = |pool: &Pool| {
        let accuracy = Fraction::clamped(pool.correct as f64 / pool.count as f64);
        pool.ends.map(|end| (end, accuracy))
    };
    let mut knots = Vec::from_iter(pools.iter().flat_map(knots));
    knots.dedup();
    knots
}
