//! The exponential of four numbers at once, for a softmax in f32.

use std::f32::consts::{LN_2, LOG2_E};

use wide::f32x4;

/// A logit that is further behind than this counts as this far.
pub(crate) const LOWEST_GAP: f64 = -60.0;

/// Logits four at a time. The last are filled up with one that has no weight.
pub(crate) fn fours(logits: &[f32]) -> impl Iterator<Item = f32x4> {
    let (whole, rest) = logits.as_chunks::<4>();
    let last = (!rest.is_empty())
        .then(|| std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(f32::MIN)));
    whole.iter().copied().chain(last).map(f32x4::from)
}

/// No gap is above zero, so it needs none of the slow checks of `f32x4::exp`.
#[inline]
pub(crate) fn exp_of_gap(gap: f32x4) -> f32x4 {
    // Adding 2²³ rounds to a whole number and leaves it in the low bits, here with an exponent's bias.
    const ROUNDER: f32 = 8_388_608.0 + 127.0;
    let gap = gap.fast_max(f32x4::splat(LOWEST_GAP as f32));
    let doublings = gap * LOG2_E + ROUNDER;
    let rest = gap - (doublings - ROUNDER) * LN_2;
    let taylor = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0_f32];
    let series = taylor
        .into_iter()
        .fold(f32x4::splat(1.0 / 720.0), |sum, term| sum * rest + term);
    series * f32x4::from_bits(doublings.to_bits() << 23)
}
