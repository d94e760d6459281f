//! Finds the lowest threshold that can be certified, by fixed-sequence testing (Angelopoulos et al. 2021).

use super::bound::{ErrorBound, fewest_answers};
use crate::metrics::Outcome;
use crate::probability::{Fraction, finite_log, first_largest};
use crate::text::{count, percent};

/// Each threshold accepts one more such part of the validation answers.
const STEPS: usize = 100;
/// The normal distribution's 95th and 80th percentiles: the test's level, and its chance to pass.
const Z: [f64; 2] = [1.645, 0.842];

/// Why no threshold could be certified.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Shortfall {
    #[error(
        "Not enough data: showing an error of at most {} would take about {} certify images or more, and there are {}.",
        percent(target.get()), count(*needed as u64), count(*found as u64)
    )]
    TooFewImages {
        target: Fraction,
        needed: usize,
        found: usize,
    },
    #[error(
        "Even the surest answers are wrong more than {} of the time. It takes a better model, and at least {} accepted certify images.",
        percent(target.get()), count(fewest_answers(*target) as u64)
    )]
    TooManyMistakes { target: Fraction },
}

/// The bound of a threshold whose accepted answers err at most at `target`, with 95% confidence.
///
/// Validation alone lists the thresholds and picks the first. Certify then tests each in turn, downwards,
/// and stops at the first that fails. A wrong result needs the first bad threshold to pass its one test,
/// so the confidence needs no correction. An image is `None` if it goes to review at any threshold.
pub fn certify(
    validation: &[Option<Outcome>],
    certify: &[Option<Outcome>],
    target: Fraction,
) -> Result<ErrorBound, Shortfall> {
    let [guide, held_out] =
        [validation, certify].map(|images| Vec::from_iter(images.iter().flatten().copied()));
    let thresholds = falling_thresholds(&guide);
    let promise = |&threshold| promise(&guide, threshold, target.get());
    let first = first_largest(thresholds.iter().map(promise));
    let bounds = thresholds[first..]
        .iter()
        .map(|&threshold| ErrorBound::new(&held_out, threshold, target));
    let passed = bounds.take_while(|bound| bound.is_met).last();
    passed.ok_or_else(|| {
        let (all, images) = ([guide, held_out].concat(), validation.len() + certify.len());
        let needed = |&threshold| images_needed(ErrorBound::new(&all, threshold, target), images);
        match thresholds.iter().filter_map(needed).min() {
            Some(needed) => Shortfall::TooFewImages {
                target,
                needed: needed.max(certify.len() + 1).next_multiple_of(10),
                found: certify.len(),
            },
            None => Shortfall::TooManyMistakes { target },
        }
    })
}

fn falling_thresholds(outcomes: &[Outcome]) -> Vec<Fraction> {
    let mut sorted = Vec::from_iter(outcomes.iter().map(|outcome| outcome.confidence));
    sorted.sort_by(|a, b| b.get().total_cmp(&a.get()));
    let at = |step: usize| sorted.get((step * sorted.len()).div_ceil(STEPS).checked_sub(1)?);
    let mut thresholds = Vec::from_iter((1..=STEPS).filter_map(at).copied());
    thresholds.dedup();
    thresholds
}

/// The higher, the likelier a threshold is to pass: about minus the logarithm of the p-value that it is heading for.
fn promise(outcomes: &[Outcome], threshold: Fraction, target: f64) -> f64 {
    let accepted = Vec::from_iter(outcomes.iter().filter(|row| row.confidence >= threshold));
    // Mistakes are few, so their count is steadied with the one that the confidences foretell.
    let doubt = |row: &&Outcome| (f64::from(!row.correct) + 1.0 - row.confidence.get()) / 2.0;
    let error = accepted.iter().map(doubt).sum::<f64>() / accepted.len() as f64;
    let term = |found: f64, expected: f64| found * (finite_log(found) - finite_log(expected));
    match error < target {
        true => accepted.len() as f64 * (term(error, target) + term(1.0 - error, 1.0 - target)),
        false => -error,
    }
}

/// For a threshold to pass four times in five, if it goes on as it has on these images.
fn images_needed(so_far: ErrorBound, images: usize) -> Option<usize> {
    let accepted = so_far.accepted as f64;
    let (error, target) = (so_far.mistakes as f64 / accepted, so_far.target_error.get());
    let spread = |rate: f64| (rate * (1.0 - rate)).sqrt();
    let answers = ((Z[0] * spread(target) + Z[1] * spread(error)) / (target - error)).powi(2);
    let answers = answers.max(fewest_answers(so_far.target_error));
    (error < target).then(|| (answers * images as f64 / accepted).min(1e12).ceil() as usize)
}
