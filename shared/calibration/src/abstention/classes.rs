//! Stricter targets for the answers that name certain classes.
//!
//! Each such class gets a threshold of its own, and the other classes share one. The chance of a wrong bound is
//! divided evenly among these groups, so all of their bounds hold together with 95% confidence.

use serde::{Deserialize, Serialize};

use super::bound::{ErrorBound, RISK, fewest_answers, fewest_answers_at};
use super::search::{Shortfall, certify_at};
use crate::metrics::Outcome;
use crate::probability::Fraction;

/// The class that an image was given, and its outcome. It is `None` if the image goes to review at any threshold.
pub type AnsweredAs = Option<(usize, Outcome)>;

/// The highest error of the accepted answers that name one class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassTarget {
    pub class: usize,
    pub target_error: Fraction,
    /// Without one, every answer that names the class goes to review.
    pub threshold: Option<Fraction>,
}

/// Which answers are accepted, by the class that they name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassTargets {
    /// A class is listed at most once.
    pub own: Vec<ClassTarget>,
    /// The threshold of the classes that are not listed.
    pub other_threshold: Option<Fraction>,
}

impl ClassTargets {
    /// Rules that accept nothing yet. There are none without a target.
    pub fn new(targets: &[(usize, Fraction)]) -> Option<Self> {
        let uncertified = |&(class, target_error)| ClassTarget {
            class,
            target_error,
            threshold: None,
        };
        (!targets.is_empty()).then(|| Self {
            own: targets.iter().map(uncertified).collect(),
            other_threshold: None,
        })
    }

    /// The target of this class, if it has its own.
    pub fn of(&self, class: usize) -> Option<ClassTarget> {
        self.own.iter().find(|own| own.class == class).copied()
    }

    /// The confidence from which an answer that names this class is accepted.
    pub fn threshold(&self, class: usize) -> Option<Fraction> {
        self.of(class)
            .map_or(self.other_threshold, |own| own.threshold)
    }

    /// The classes that have their own targets, and one of the others if there is any.
    pub fn one_of_each_group(&self, classes: usize) -> Vec<usize> {
        let other = (0..classes).find(|&class| self.of(class).is_none());
        self.own.iter().map(|own| own.class).chain(other).collect()
    }

    /// How many accepted answers one of the targets takes, if all of them are right.
    pub fn fewest_answers(&self, target: Fraction, classes: usize) -> f64 {
        fewest_answers_at(
            target.get(),
            RISK / self.one_of_each_group(classes).len() as f64,
        )
    }

    /// Sets every threshold, as [`certify`](super::certify) would for each group's answers. `target` is for the other classes.
    ///
    /// No group may err more than `target`, so that is a bound for all accepted answers too. The result sums the groups
    /// that passed, and has the lowest of their thresholds and the highest of their bounds.
    pub fn certify(
        &mut self,
        validation: &[AnsweredAs],
        certify: &[AnsweredAs],
        target: Fraction,
        classes: usize,
    ) -> Result<ErrorBound, Shortfall> {
        // A class with too few answers to pass takes no part of the risk. That depends on no label.
        let is_hopeless = |own: &&ClassTarget| {
            let answers = certify
                .iter()
                .flatten()
                .filter(|image| image.0 == own.class);
            (answers.count() as f64) < fewest_answers(own.target_error.get().min(target.get()))
        };
        let groups =
            self.one_of_each_group(classes).len() - self.own.iter().filter(is_hopeless).count();
        let risk = RISK / groups.max(1) as f64;
        let search = |is_in_group: &dyn Fn(usize) -> bool, target| {
            let group = |images: &[AnsweredAs]| {
                let outcome = |(class, outcome)| is_in_group(class).then_some(outcome);
                Vec::from_iter(images.iter().map(|image| image.and_then(outcome)))
            };
            certify_at(&group(validation), &group(certify), target, risk)
        };
        let threshold = |result: Result<ErrorBound, _>| result.ok().map(|bound| bound.threshold);
        let mut all = search(&|class| self.of(class).is_none(), target);
        self.other_threshold = threshold(all);
        let has_others = self.own.len() < classes;
        for own in &mut self.own {
            own.target_error = Fraction::clamped(own.target_error.get().min(target.get()));
            let result = search(&|class| class == own.class, own.target_error);
            own.threshold = threshold(result);
            all = match (all, result) {
                (Ok(so_far), Ok(bound)) => Ok(so_far.joined(bound)),
                (Err(_), Ok(bound)) => Ok(ErrorBound {
                    target_error: target,
                    ..bound
                }),
                (Err(_), Err(shortfall)) if !has_others => Err(shortfall),
                (so_far, Err(_)) => so_far,
            };
        }
        all
    }
}
