//! How a certified threshold did on other labelled images.

use std::fmt;

use serde::Serialize;

use super::bound::{ErrorBound, upper_bound};
use super::{Abstention, ClassTargets};
use crate::metrics::Outcome;
use crate::text::{count, percent};

/// How many of some labelled images a threshold accepts, how many of those are wrong, and what that says of its bound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Triage {
    #[serde(skip)]
    images: u64,
    pub accepted: u64,
    pub mistakes: u64,
    /// The share of the images that were accepted.
    pub coverage: f64,
    /// The share of accepted answers that are wrong, if there were any.
    pub error: Option<f64>,
    /// How many accepted answers the standing rests on, and how many of those are wrong.
    pub independent: u64,
    pub independent_mistakes: u64,
    pub standing: Standing,
}

/// What these images alone say of the target, each way at 95% confidence. The worst is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Confirmed,
    /// Chance could explain a true error on either side of it.
    Undecided,
    Broken,
}

impl Triage {
    /// There must be images. One is `None` if it goes to review at any threshold, and with no rule all do.
    ///
    /// The standing counts only those that are independent draws, and not copies.
    pub fn new(
        images: &[Option<Outcome>],
        is_independent: &[bool],
        rule: Option<Abstention>,
    ) -> Self {
        let bound = |counts_all: bool| {
            let counted = images
                .iter()
                .zip(is_independent)
                .filter(|(_, own)| counts_all || **own);
            let outcomes = Vec::from_iter(counted.filter_map(|(image, _)| *image));
            rule.map(|rule| ErrorBound::new(&outcomes, rule.threshold, rule.target_error))
        };
        let (accepted, mistakes) = bound(true).map_or((0, 0), |all| (all.accepted, all.mistakes));
        let least_error =
            |of: ErrorBound| 1.0 - upper_bound(of.accepted - of.mistakes, of.accepted);
        let independent = bound(false);
        Self {
            images: images.len() as u64,
            accepted,
            mistakes,
            coverage: accepted as f64 / images.len() as f64,
            error: (accepted > 0).then(|| mistakes as f64 / accepted as f64),
            independent: independent.map_or(0, |bound| bound.accepted),
            independent_mistakes: independent.map_or(0, |bound| bound.mistakes),
            standing: match independent {
                Some(bound) if bound.is_met => Standing::Confirmed,
                Some(bound) if least_error(bound) > bound.target_error.get() => Standing::Broken,
                _ => Standing::Undecided,
            },
        }
    }

    /// Gives it the worst of its own standing and those of the classes that have targets. `answers` holds the class that each image was given.
    pub fn with_class_targets(
        mut self,
        targets: Option<&ClassTargets>,
        (images, answers): (&[Option<Outcome>], &[usize]),
        is_independent: &[bool],
    ) -> Self {
        for own in targets.iter().flat_map(|targets| &targets.own) {
            let Some(threshold) = own.threshold else {
                continue;
            };
            let rule = Abstention {
                threshold,
                target_error: own.target_error,
                broken_on_test: false,
            };
            let named = images
                .iter()
                .zip(answers)
                .map(|(image, &answer)| image.filter(|_| answer == own.class));
            let standing = Self::new(&Vec::from_iter(named), is_independent, Some(rule)).standing;
            self.standing = self.standing.max(standing);
        }
        self
    }

    /// The rule of a threshold, marked if these test images broke its bound. The mark changes no decision.
    pub fn applied_to(&self, rule: impl Into<Abstention>) -> Abstention {
        Abstention {
            broken_on_test: self.standing == Standing::Broken,
            ..rule.into()
        }
    }

    /// For images that the model may have seen. Those flatter it, so they can break its bound but never confirm it.
    pub fn if_possibly_seen(self) -> Self {
        let standing = match self.standing {
            Standing::Confirmed => Standing::Undecided,
            other => other,
        };
        Self { standing, ..self }
    }
}

impl fmt::Display for Triage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [images, accepted, mistakes] = [self.images, self.accepted, self.mistakes].map(count);
        match self.error {
            Some(error) => write!(
                f,
                "{accepted} of {images} accepted ({}), with {mistakes} wrong ({})",
                percent(self.coverage),
                percent(error)
            ),
            None => write!(f, "none of {images} accepted"),
        }
    }
}
