//! Puts rows in a random order, or into folds.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Number of folds in each cross-validation.
pub const FOLDS: usize = 5;

/// The positions of some rows in a random order. Test sets are often sorted by class, and this makes any first few a fair sample.
pub fn shuffled(rows: usize, seed: u64) -> Vec<usize> {
    let mut order = Vec::from_iter(0..rows);
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    order
}

/// The rows' positions by class. Dealing them out in turn gives every fold the same mix of classes.
pub fn by_class(labels: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_key(|&row| labels[row]);
    order
}
