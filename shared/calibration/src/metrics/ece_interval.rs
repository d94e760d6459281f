//! Intervals for the ECE that endless test images would show.
//!
//! The plain ECE is too high on average and the debiased one too low,
//! so the upper end starts from the first and the lower end from the second.

use super::binned::{debiased_gap, debiased_gap_with_sign_from, smooth_sign, weighted_mean};
use super::{Bin, Outcome, Reliability};
use crate::interval::{Interval, Spread, Z};

/// The debiased gap is never too low by more than this many standard errors, on average.
const LARGEST_SHORTFALL: f64 = 0.42;
/// As in Agresti and Coull's interval, imagined mistakes keep the margin honest where real ones are rare.
const IMAGINED_MISTAKES: f64 = 2.0;

pub(super) fn ece_interval(reliability: &Reliability) -> Interval {
    let bins = reliability.filled();
    let (low, high) = (weighted_mean(&bins, debiased_gap), reliability.ece());
    // Chance decides both which bin an image falls in and whether it is right.
    let square = weighted_mean(&bins, |bin| bin.variance() + bin.gap().powi(2));
    let margin = Z * ((square - high * high) / reliability.rows() as f64).sqrt();
    let (low, high) = (low - margin, high + margin);
    Interval { low, high }.within(0.0, 1.0)
}

/// Two estimates of the ECE. On average the first is never above the truth, and the second never below.
///
/// A difference suffers from the width of two such pairs, so they are closer than those of `ece_interval`.
fn bracket(reliability: &Reliability) -> Interval {
    let bins = reliability.filled();
    let raised = |bin: &Bin| debiased_gap(bin) + LARGEST_SHORTFALL * bin.error();
    // Neighbouring bins tend to err the same way, and their chance errors are their own.
    let score = |bin: &Bin| bin.gap() / bin.error();
    let sign = |at: usize| bins.get(at).map_or(0.0, |bin| smooth_sign(score(bin)).0);
    let weight = 3.0_f64.sqrt().recip();
    let lowered = bins.iter().enumerate().map(|(at, bin)| {
        let pooled = weight * (sign(at.wrapping_sub(1)) + score(bin) + sign(at + 1));
        bin.count() as f64 * debiased_gap_with_sign_from(bin, pooled, weight)
    });
    Interval {
        low: lowered.sum::<f64>() / reliability.rows() as f64,
        high: weighted_mean(&bins, raised).min(reliability.ece()),
    }
}

/// For the first method's ECE less the second's, from their outcomes on the same images.
pub(crate) fn ece_difference_interval(methods: [(&[Outcome], &Reliability); 2]) -> Interval {
    let [(ours, our_bins), (theirs, their_bins)] = methods;
    let pairs = || ours.iter().copied().zip(theirs.iter().copied());
    let share_of_ece = |outcome: Outcome, bins: &Reliability| {
        let gap = bins.bin_of(outcome.confidence).map_or(0.0, |bin| bin.gap());
        outcome.excess() * gap.signum()
    };
    let shares = pairs().map(|(a, b)| share_of_ece(a, our_bins) - share_of_ece(b, their_bins));
    let Spread { mean, deviation } = Spread::of(&Vec::from_iter(shares));
    let (rows, deviation) = (ours.len() as f64, deviation.unwrap_or(1.0));
    // One mistake can raise one ECE and lower the other, so its square counts 4.
    let margin = Z * (deviation * deviation * rows + 4.0 * IMAGINED_MISTAKES).sqrt() / rows;

    // Methods that answer almost alike cannot differ by much, however noisy their bins are.
    let bin = |outcome: Outcome| our_bins.bin_count().index_of(outcome.confidence);
    let reach = |(a, b): (Outcome, Outcome)| match bin(a) == bin(b) {
        true => (a.excess() - b.excess()).abs(),
        false => a.excess().abs() + b.excess().abs(),
    };
    let (_, reach) = Interval::of_mean(&Vec::from_iter(pairs().map(reach)));
    // A small sample may miss the few rows on which they differ most.
    let reach = reach.high + f64::from(ours != theirs) * IMAGINED_MISTAKES / rows;

    let (ours, theirs) = (bracket(our_bins), bracket(their_bins));
    let low = mean.min(ours.low - theirs.high) - margin;
    let high = mean.max(ours.high - theirs.low) + margin;
    // Nor can they differ by more than their own intervals allow.
    let (ours, theirs) = (ece_interval(our_bins), ece_interval(their_bins));
    Interval { low, high }
        .within(0.0 - reach, reach)
        .within(ours.low - theirs.high, ours.high - theirs.low)
}
