//! The ECE that chance alone would give, and the verdict that follows.
//!
//! Each answer is imagined to be right with just its own confidence. The floor is the spread of the ECE over many such test sets.

use std::fmt;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::binned::weighted_mean;
use super::binomial;
use super::{Bin, Reliability};
use crate::interval::Interval;

const DRAWS: usize = 2000;

/// The ECE that the same confidences would show if they were perfectly calibrated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoiseFloor {
    pub median: f64,
    /// The 95th percentile. A calibrated model lands above it once in twenty times.
    pub p95: f64,
    #[serde(skip)]
    accuracy_ranges: Vec<Interval>,
}

/// Whether an ECE is more than chance would give, and on which side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Overconfident,
    Underconfident,
    /// Too sure at some confidences, and too modest at others.
    Mixed,
    /// The ECE is no more than chance would give.
    NotDistinguishable,
}

impl NoiseFloor {
    /// For each bin that holds an answer, where its accuracy would fall 95 times in 100.
    pub fn accuracy_ranges(&self) -> &[Interval] {
        &self.accuracy_ranges
    }

    /// By simulation with a fixed seed, so that the same answers always get the same floor.
    pub fn of(reliability: &Reliability) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let (mut errors, mut accuracy_ranges) = (vec![0.0; DRAWS], Vec::new());
        let rows = reliability.rows() as f64;
        for (_, bin) in reliability.bins() {
            let mut correct = calibrated_counts(&bin);
            let [low, high] = [0.025, 0.975].map(|share| correct[rank(share)] / bin.count() as f64);
            accuracy_ranges.push(Interval { low, high });
            // Each bin's luck is its own.
            correct.shuffle(random);
            for (error, correct) in errors.iter_mut().zip(&correct) {
                *error += (correct - bin.confidence_sum).abs() / rows;
            }
        }
        let [median, p95] =
            [0.5, 0.95].map(|share| *errors.select_nth_unstable_by(rank(share), f64::total_cmp).1);
        Self {
            median,
            p95,
            accuracy_ranges,
        }
    }

    pub(super) fn verdict(&self, reliability: &Reliability) -> Verdict {
        // A few answers allow only a few ECEs, and one that equals the percentile is not above it.
        if reliability.ece() <= self.p95 + 1e-9 {
            return Verdict::NotDistinguishable;
        }
        // Chance puts about half of the floor on each side.
        let [too_sure, too_modest] = [1.0, -1.0].map(|side| {
            let error = weighted_mean(&reliability.filled(), |bin| (side * bin.gap()).max(0.0));
            (error - self.median / 2.0).max(0.0)
        });
        match too_sure / (too_sure + too_modest) {
            0.75.. => Verdict::Overconfident,
            ..=0.25 => Verdict::Underconfident,
            _ => Verdict::Mixed,
        }
    }
}

/// How many of a bin's answers would be right in each draw, if each were as often as it claims. The fewest come first.
///
/// One binomial with the same mean and variance stands in for all the answers' coins,
/// so the cost does not grow with their number. It counts the rarer result, whose skew it then shares.
fn calibrated_counts(bin: &Bin) -> Vec<f64> {
    let (count, right) = (bin.count() as f64, bin.confidence_sum);
    let counts_mistakes = right > count / 2.0;
    let mean = right.min(count - right).max(0.0);
    let variance = right - bin.squared_confidence_sum;
    let trials = match mean - variance {
        squares if squares > 0.0 => (mean * mean / squares).round(),
        _ => count,
    };
    let trials = trials.clamp(mean.ceil().max(1.0), count);
    let rare = binomial::quantiles(trials as u64, mean / trials, DRAWS);
    match counts_mistakes {
        true => rare.iter().rev().map(|rare| count - rare).collect(),
        false => rare,
    }
}

fn rank(share: f64) -> usize {
    (share * DRAWS as f64) as usize
}

impl Verdict {
    /// The verdict in a word or two, for a table's cell. `Display` gives the whole phrase.
    pub fn brief(self) -> &'static str {
        match self {
            Self::Overconfident => "overconfident",
            Self::Underconfident => "underconfident",
            Self::Mixed => "mixed",
            Self::NotDistinguishable => "within noise",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Overconfident => "Overconfident",
            Self::Underconfident => "Underconfident",
            Self::Mixed => "Mixed: both over- and underconfident",
            Self::NotDistinguishable => "Not distinguishable from calibrated",
        })
    }
}
