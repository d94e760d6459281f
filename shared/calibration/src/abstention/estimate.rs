//! A threshold that should keep to a target, for a model whose held-out answers are too few to certify one.
//!
//! It is the lowest at which `(mistakes + 1) / (accepted + 1)` is within the target. The added mistake makes up for choosing
//! the luckiest threshold, as in conformal risk control (Angelopoulos et al. 2022). It promises nothing.

use super::Abstention;
use crate::metrics::Outcome;
use crate::probability::Fraction;

/// An image is `None` if it goes to review at any threshold.
pub fn estimate(held_out: &[Option<Outcome>], target_error: Fraction) -> Option<Abstention> {
    let mut sorted = Vec::from_iter(held_out.iter().flatten());
    sorted.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let (mut accepted, mut mistakes, mut lowest) = (0, 0, None);
    for equally_sure in sorted.chunk_by(|a, b| a.confidence == b.confidence) {
        accepted += equally_sure.len();
        mistakes += equally_sure.iter().filter(|row| !row.correct).count();
        if (mistakes + 1) as f64 <= target_error.get() * (accepted + 1) as f64 {
            lowest = Some(equally_sure[0].confidence);
        }
    }
    lowest.map(|threshold| Abstention {
        threshold,
        target_error,
        broken_on_test: false,
    })
}
