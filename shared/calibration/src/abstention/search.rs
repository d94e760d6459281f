//! Finds the lowest threshold that can be certified, by fixed-sequence testing (Angelopoulos et al. 2021).

use std::fmt;

use super::bound::{ErrorBound, RISK, fewest_answers};
use crate::interval::ONE_SIDED;
use crate::metrics::Outcome;
use crate::probability::{Fraction, finite_log, first_largest};
use crate::text::{count, percent};

/// Each threshold accepts one more such part of the validation answers.
const STEPS: usize = 100;
/// The normal distribution's 95th and 80th percentiles: the test's level, and its chance to pass.
const Z: [f64; 2] = [ONE_SIDED, 0.842];
const ROUND_TARGETS: [f64; 9] = [0.01, 0.02, 0.03, 0.05, 0.08, 0.1, 0.15, 0.2, 0.3];

/// Why no threshold could be certified, and what might be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    pub target: Fraction,
    /// Number of certify images that there are.
    pub found: usize,
    /// About how many certify images it would take, unless no number would do for this model.
    pub needed: Option<usize>,
    /// A higher target that would probably pass.
    pub reachable: Option<f64>,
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
    certify_at(validation, certify, target, RISK)
}

/// As [`certify`], for one of several bounds, which may be wrong with a chance of `risk`.
pub(super) fn certify_at(
    validation: &[Option<Outcome>],
    certify: &[Option<Outcome>],
    target: Fraction,
    risk: f64,
) -> Result<ErrorBound, Shortfall> {
    let thresholds = thresholds_to_try(validation, target);
    let held_out = Vec::from_iter(certify.iter().flatten().copied());
    let bounds =
        (thresholds.iter()).map(|&threshold| ErrorBound::at(&held_out, threshold, target, risk));
    let passed = bounds.take_while(|bound| bound.is_met).last();
    passed.ok_or_else(|| {
        shortfall(
            &[validation, certify].concat(),
            &thresholds,
            certify.len(),
            target,
        )
    })
}

/// What it would take to certify `target`, where the `found` certify images are known to be too few and were not tried.
pub fn forecast(validation: &[Option<Outcome>], found: usize, target: Fraction) -> Shortfall {
    shortfall(
        validation,
        &thresholds_to_try(validation, target),
        found,
        target,
    )
}

/// The thresholds to test, from the one that is likeliest to pass downwards.
fn thresholds_to_try(validation: &[Option<Outcome>], target: Fraction) -> Vec<Fraction> {
    let mut thresholds = falling_thresholds(validation);
    let doubt = steadied_mistake(validation);
    let promise = |&at| Outlook::of(validation, at, doubt).promise(target.get());
    let first = first_largest(thresholds.iter().map(promise));
    thresholds.split_off(first)
}

fn shortfall(
    images: &[Option<Outcome>],
    thresholds: &[Fraction],
    found: usize,
    target: Fraction,
) -> Shortfall {
    let outlooks = Vec::from_iter(
        thresholds
            .iter()
            .map(|&at| Outlook::of(images, at, mistake)),
    );
    let needed = |target| {
        (outlooks.iter())
            .filter_map(|outlook| outlook.images_needed(target))
            .min()
    };
    let is_reachable =
        |&other: &f64| other > target.get() && needed(other).is_some_and(|images| images <= found);
    Shortfall {
        target,
        found,
        // As many as were found are too few, so the estimate is at least twice that.
        needed: needed(target.get()).map(|images| images.max(2 * found).next_multiple_of(10)),
        reachable: ROUND_TARGETS.into_iter().find(is_reachable),
    }
}

fn falling_thresholds(images: &[Option<Outcome>]) -> Vec<Fraction> {
    let mut sorted = Vec::from_iter(images.iter().flatten().map(|outcome| outcome.confidence));
    sorted.sort_by(|a, b| b.total_cmp(a));
    let at = |step: usize| sorted.get((step * sorted.len()).div_ceil(STEPS).checked_sub(1)?);
    let mut thresholds = Vec::from_iter((1..=STEPS).filter_map(at).copied());
    thresholds.dedup();
    thresholds
}

fn mistake(outcome: &Outcome) -> f64 {
    f64::from(!outcome.correct)
}

/// Mistakes are few, so their count is steadied with the one that the confidences foretell.
///
/// A calibrator that has seen few mistakes stays modest, so what it foretells is scaled down to the number that occurred.
fn steadied_mistake(images: &[Option<Outcome>]) -> impl Fn(&Outcome) -> f64 + Copy + use<> {
    let doubt = |outcome: &Outcome| 1.0 - outcome.confidence.get();
    let total = |of: &dyn Fn(&Outcome) -> f64| 1.0 + images.iter().flatten().map(of).sum::<f64>();
    let scale = (total(&mistake) / total(&doubt)).min(1.0);
    move |outcome| (mistake(outcome) + scale * doubt(outcome)) / 2.0
}

/// How many accepted answers show an error of at most `target` four times in five, if the true error is `error`.
pub(super) fn answers_to_pass(error: f64, target: f64) -> f64 {
    let spread = |rate: f64| (rate * (1.0 - rate)).sqrt();
    let answers = ((Z[0] * spread(target) + Z[1] * spread(error)) / (target - error)).powi(2);
    answers.max(fewest_answers(target))
}

/// What a threshold is heading for.
struct Outlook {
    answers: f64,
    coverage: f64,
    error: f64,
}

impl Outlook {
    fn of(
        images: &[Option<Outcome>],
        threshold: Fraction,
        error: impl Fn(&Outcome) -> f64,
    ) -> Self {
        let accepted = images
            .iter()
            .flatten()
            .filter(|row| row.confidence >= threshold);
        let errors = Vec::from_iter(accepted.map(error));
        Self {
            answers: errors.len() as f64,
            coverage: errors.len() as f64 / images.len() as f64,
            error: errors.iter().sum::<f64>() / errors.len() as f64,
        }
    }

    /// The higher, the likelier it is to pass: how fast the logarithm of its p-value falls with each image.
    fn promise(&self, target: f64) -> f64 {
        let term = |found: f64, expected: f64| found * (finite_log(found) - finite_log(expected));
        match self.error < target {
            true => {
                self.coverage * (term(self.error, target) + term(1.0 - self.error, 1.0 - target))
            }
            false => -self.error,
        }
    }

    /// The threshold that looks best has probably been lucky, so it gets two more mistakes.
    fn images_needed(&self, target: f64) -> Option<usize> {
        let error = (self.error + 2.0 / self.answers).min(self.error.midpoint(target));
        let answers = answers_to_pass(error, target);
        (self.error < target).then(|| (answers / self.coverage).min(1e9).ceil() as usize)
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = percent(self.target.get());
        match self.needed {
            Some(needed) => write!(
                f,
                "Not enough data: showing an error of at most {target} would take about {} certify images or more, and there are {}.",
                count(needed),
                count(self.found)
            ),
            None => write!(
                f,
                "Even the surest answers are wrong more than {target} of the time. It takes a better model, and at least {} accepted certify images.",
                count(fewest_answers(self.target.get()) as u64)
            ),
        }
    }
}
