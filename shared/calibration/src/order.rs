//! Puts rows in order, in a random order, or into folds.

use std::cmp::Ordering;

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

/// A stable sort whose code is compiled once for all kinds of item. Each of the usual sorts adds 2 kB to the page's download.
#[doc(hidden)]
pub fn sort<T>(items: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) {
    let order = sorted_positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    let mut unsorted = Vec::from_iter(items.drain(..).map(Some));
    items.extend(order.into_iter().filter_map(|at| unsorted[at].take()));
}

#[inline(never)]
fn sorted_positions(items: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..items);
    order.sort_by(|&a, &b| compare(a, b));
    order
}
