//! The two ways of combining heads that learn nothing. Both need at least one head.

use crate::probability::{Answer, Probabilities, first_largest};

/// The mean of the heads' probabilities.
pub fn average(heads: &[Probabilities]) -> Probabilities {
    let classes = heads[0].values().len();
    let total = |class: usize| heads.iter().map(|head| head.values()[class]).sum::<f64>();
    let mean = |class| total(class) / heads.len() as f64;
    Probabilities((0..classes).map(mean).collect())
}

/// The class that most heads chose, with its mean probability over all heads as the confidence.
///
/// Ties go to the higher mean, then to the lower class.
pub fn vote(heads: &[Probabilities]) -> Answer {
    let mean = average(heads);
    let mut votes = vec![0_usize; mean.values().len()];
    for head in heads {
        votes[head.top().class] += 1;
    }
    mean.answer(first_largest(votes.iter().zip(mean.values())))
}
