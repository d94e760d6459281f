//! Smooth ECE (Błasiok and Nakkiran 2023), which has no bins to choose.
//!
//! It is ∫ |mean of K(t, cᵢ) (rightᵢ − cᵢ)| dt, for a mirrored Gaussian kernel K whose width equals the result.

use super::Outcome;

/// Confidences are gathered on this grid first, which moves none by more than 0.0005.
const CELLS: usize = 1000;
/// Mirrored at 0 and at 1, the grid repeats with this period.
const PERIOD: usize = 2 * CELLS;

/// The error under the one bandwidth that equals its own error.
pub(super) fn smooth_ece(outcomes: &[Outcome]) -> f64 {
    let mut excess = vec![0.0; CELLS];
    for outcome in outcomes {
        let cell = (outcome.confidence.get() * CELLS as f64) as usize;
        excess[cell.min(CELLS - 1)] += outcome.excess() / outcomes.len() as f64;
    }
    // A wider kernel never raises the error, so bisection finds the fixed point.
    let (mut narrow, mut wide) = (0.0, 1.0);
    while wide - narrow > 1e-5 {
        let middle = (narrow + wide) / 2.0;
        if smoothed_error(&excess, middle) > middle {
            narrow = middle;
        } else {
            wide = middle;
        }
    }
    smoothed_error(&excess, wide)
}

fn smoothed_error(excess: &[f64], bandwidth: f64) -> f64 {
    let kernel = wrapped_gaussian(bandwidth * CELLS as f64).repeat(2);
    let mut smoothed = vec![0.0; CELLS];
    for (cell, &excess) in excess.iter().enumerate().filter(|(_, e)| **e != 0.0) {
        let weights = kernel[PERIOD - cell..].iter().zip(&kernel[cell + 1..]);
        for (sum, (direct, mirrored)) in smoothed.iter_mut().zip(weights) {
            *sum += excess * (direct + mirrored);
        }
    }
    smoothed.iter().map(|sum| sum.abs()).sum()
}

/// The weight at each distance within a period. `deviation` is in cells.
fn wrapped_gaussian(deviation: f64) -> Vec<f64> {
    let reach = (6.0 * deviation) as i32;
    let mut kernel = vec![0.0; PERIOD];
    for distance in -reach..=reach {
        kernel[distance.rem_euclid(PERIOD as i32) as usize] +=
            (-0.5 * (f64::from(distance) / deviation).powi(2)).exp();
    }
    let total: f64 = kernel.iter().sum();
    kernel.iter().map(|weight| weight / total).collect()
}
