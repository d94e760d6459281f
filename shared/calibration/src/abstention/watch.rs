//! Whether a bound still holds, from spot checks that keep arriving. The verdict is valid however often it is asked for.
//!
//! The evidence against the target is a mixture of likelihood ratios, which is a supermartingale while the target is kept.
//! By Ville's inequality it ever reaches 20 with a chance of 5% at most (Podkopaev and Ramdas 2022). The evidence for
//! the target is built in the same way. Only the counts of each batch matter, so the order of a file's rows does not.

use std::ops::Add;

use super::bound::RISK;
use super::triage::Standing;
use crate::probability::Fraction;

/// The errors that the target is weighed against, as distances from it in log odds.
const ALTERNATIVES: [f64; 8] = [0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0];
/// A bound may break at any batch. Half of the weight on a later start lies within this many.
const HORIZON: f64 = 26.0;
/// More labels than this are no advice.
const MOST_TO_ASK_FOR: f64 = 20_000.0;

/// The accepted answers among some spot checks, and how many of those were wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checked {
    pub accepted: u64,
    pub mistakes: u64,
}

impl Add for Checked {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            accepted: self.accepted + other.accepted,
            mistakes: self.mistakes + other.mistakes,
        }
    }
}

/// One bound, and the batches of spot checks that have been made of it.
#[derive(Clone, Debug)]
pub struct WatchedBound {
    pub target_error: Fraction,
    /// The oldest is first. A later call must keep the earlier batches, in their order.
    pub batches: Vec<Checked>,
    /// The number of bounds that are watched together, this one among them. They share the 5%.
    pub bounds: usize,
}

impl WatchedBound {
    /// The sum of the batches.
    pub fn total(&self) -> Checked {
        self.batches
            .iter()
            .copied()
            .fold(Checked::default(), Add::add)
    }

    /// `Confirmed` is said of the mean error over all batches, and `Broken` of the error from any batch on.
    pub fn standing(&self) -> Standing {
        self.standing_after(0.0, 0.0)
    }

    /// About how many more accepted answers would decide it, if the error stays as it has been.
    ///
    /// There is no number where the error is too near the target. With no answers yet, it expects half of the target.
    pub fn answers_to_decide(&self) -> Option<u64> {
        let (total, target) = (self.total(), self.target_error.get());
        // As many imagined answers as would hold half of a mistake steady a small count.
        let error = (total.mistakes as f64 + 0.25) / (total.accepted as f64 + 0.5 / target);
        let mut sizes = std::iter::successors(Some(1.0), |size: &f64| Some((size * 1.05).ceil()))
            .take_while(|&size| size <= MOST_TO_ASK_FOR);
        let decides = |&size: &f64| self.standing_after(size, size * error) != Standing::Undecided;
        sizes.find(decides).map(|size| size as u64)
    }

    /// The standing if the last batch had so many more answers and mistakes.
    fn standing_after(&self, mut accepted: f64, mut mistakes: f64) -> Standing {
        let (enough, mut against) = (self.bounds as f64 / RISK, 0.0);
        let none = [Checked::default()];
        let batches = if self.batches.is_empty() {
            &none[..]
        } else {
            &self.batches
        };
        for (start, batch) in batches.iter().enumerate().rev() {
            accepted += batch.accepted as f64;
            mistakes += batch.mistakes as f64;
            against += weight_of_start(start) * self.evidence(accepted, mistakes, 1.0);
        }
        if against >= enough {
            Standing::Broken
        } else if self.evidence(accepted, mistakes, -1.0) >= enough {
            Standing::Confirmed
        } else {
            Standing::Undecided
        }
    }

    /// How much likelier the counts are at an error on this `side` of the target than at the target.
    fn evidence(&self, accepted: f64, mistakes: f64, side: f64) -> f64 {
        let target = self.target_error.get();
        let ratio = |distance: f64| {
            let shift = side * distance;
            (shift * mistakes - accepted * (target * shift.exp_m1()).ln_1p()).exp()
        };
        ALTERNATIVES.map(ratio).iter().sum::<f64>() / ALTERNATIVES.len() as f64
    }
}

/// The weights sum to 1. Later starts keep a long good record from hiding a recent break.
fn weight_of_start(batch: usize) -> f64 {
    match batch as f64 {
        0.0 => 0.5,
        later => 0.5 * HORIZON / ((later + HORIZON - 1.0) * (later + HORIZON)),
    }
}
