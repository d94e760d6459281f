//! The calibration errors of any set of bins.
//!
//! With gᵦ the gap between a bin's mean confidence and its accuracy, and nᵦ / n its share of the answers,
//! ECE = Σ (nᵦ / n) |gᵦ| and MCE = max |gᵦ| (Naeini, Cooper and Hauskrecht 2015).

use std::f64::consts::FRAC_PI_2;

use serde::Serialize;

use super::Bin;

/// Measures of the gap between confidence and accuracy, over one set of bins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BinnedErrors {
    /// The mean gap between confidence and accuracy, with bins weighted by size.
    pub ece: f64,
    /// Without the part that chance adds, so about 0 for a calibrated model.
    pub ece_debiased: f64,
    /// The root of the mean squared gap.
    pub ece_l2: f64,
    /// The L2 ECE less its bias, as in Kumar, Liang and Ma (2019).
    pub ece_l2_debiased: f64,
    /// The largest gap.
    pub mce: f64,
}

impl BinnedErrors {
    pub(super) fn of(bins: &[Bin]) -> Self {
        let unbiased_square = |bin: &Bin| match bin.count() {
            // One answer cannot tell its bin's gap from chance.
            1 => 0.0,
            count => {
                bin.gap().powi(2) - bin.accuracy() * (1.0 - bin.accuracy()) / (count - 1) as f64
            }
        };
        Self {
            ece: weighted_mean(bins, |bin| bin.gap().abs()),
            ece_debiased: weighted_mean(bins, debiased_gap).max(0.0),
            ece_l2: weighted_mean(bins, |bin| bin.gap().powi(2)).sqrt(),
            ece_l2_debiased: weighted_mean(bins, unbiased_square).max(0.0).sqrt(),
            mce: bins.iter().map(|bin| bin.gap().abs()).fold(0.0, f64::max),
        }
    }
}

pub(super) fn weighted_mean(bins: &[Bin], of: impl Fn(&Bin) -> f64) -> f64 {
    let rows: u64 = bins.iter().map(Bin::count).sum();
    let total: f64 = bins.iter().map(|bin| bin.count() as f64 * of(bin)).sum();
    total / rows as f64
}

/// On average this is 0 where the true gap is 0, the gap's size where that is clear, and never more.
///
/// By Stein's lemma, z ψ(z) − ψ′(z) has the mean μ E[ψ(z)] for a normal z around μ.
/// Here ψ is a sine that levels off at ±1: a smooth stand-in for the gap's sign.
pub(super) fn debiased_gap(bin: &Bin) -> f64 {
    debiased_gap_with_sign_from(bin, bin.gap() / bin.error(), 1.0)
}

/// The same, where the sign is judged from a `score` in which this bin's own z has the given `weight`.
pub(super) fn debiased_gap_with_sign_from(bin: &Bin, score: f64, weight: f64) -> f64 {
    let (sign, slope) = smooth_sign(score);
    bin.gap() * sign - bin.error() * weight * slope
}

/// ψ and ψ′.
pub(super) fn smooth_sign(score: f64) -> (f64, f64) {
    score.clamp(-FRAC_PI_2, FRAC_PI_2).sin_cos()
}
