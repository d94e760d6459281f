//! Deals shots into folds.

use candor_protocol::teaching::FOLDS;

/// Each shot's fold, given its class. Dealing in class order gives every fold the same mix.
pub(crate) fn deal(labels: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_key(|&shot| labels[shot]);
    let mut folds = vec![0; labels.len()];
    for (turn, shot) in order.into_iter().enumerate() {
        folds[shot] = turn % FOLDS;
    }
    folds
}
