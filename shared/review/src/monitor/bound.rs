//! What spot checks say of a model's bound.

use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::{Basis, Checked, Standing, WatchedBound};
use candor_calibration::interval::Interval;
use candor_calibration::probability::Fraction;
use serde::Serialize;

use crate::file::Label;
use crate::merge::ReviewedPhoto;

/// A photo that was drawn at random, with what the watched model and a person made of it.
#[derive(Clone, Copy, Debug)]
pub struct SpotCheck {
    /// The position of its review, from the oldest on.
    pub review: usize,
    pub answer: usize,
    pub is_accepted: bool,
    pub label: Label,
}

impl SpotCheck {
    /// The share of right answers among those that have a class, with its interval.
    pub(super) fn accuracy(checks: &[Self]) -> Option<(f64, Interval)> {
        let known = checks
            .iter()
            .filter(|check| matches!(check.label, Label::Class(_)));
        let right = known
            .clone()
            .filter(|check| check.label == Label::Class(check.answer));
        let [right, known] = [right.count(), known.count()].map(|size| size as u64);
        (known > 0).then(|| {
            (
                right as f64 / known as f64,
                Interval::of_share(right, known),
            )
        })
    }

    /// With the answer that its review holds, if it is a spot check of the model of this name.
    pub fn as_recorded(photo: &ReviewedPhoto, model: &str) -> Option<Self> {
        let recorded = photo.row.recorded.as_ref()?;
        (photo.is_spot_check() && recorded.model == model).then_some(Self {
            review: photo.review,
            answer: recorded.answer,
            is_accepted: recorded.is_accepted,
            label: photo.row.label,
        })
    }
}

/// How the model's bound stands. Programs read these fields by name.
#[derive(Serialize)]
pub struct BoundCheck {
    /// It is for all accepted answers, but its standing is the worst of its own and those of the `classes`.
    #[serde(flatten)]
    pub all: Verdict,
    /// The classes that have targets of their own.
    pub classes: Vec<Verdict>,
    pub spot_checks: usize,
    /// Those of the mistakes that nobody labelled.
    pub skipped: usize,
    /// The share of right answers, accepted or not, among the spot checks that have a class.
    pub accuracy: Option<f64>,
    pub accuracy_interval: Option<Interval>,
    /// Whether the threshold was only ever an estimate.
    pub estimated: bool,
}

/// How one target stands.
#[derive(Serialize)]
pub struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    pub target_error: Fraction,
    pub accepted: u64,
    pub mistakes: u64,
    pub standing: Standing,
    /// About how many more spot checks would decide it. There is none once it is decided, or if the error is too near the target.
    pub more_spot_checks: Option<u64>,
}

impl BoundCheck {
    /// There is none without a threshold, or without spot checks. A skipped one is a mistake if its answer was accepted.
    pub(super) fn new(manifest: &Manifest, checks: &[SpotCheck]) -> Option<Self> {
        let acceptance = manifest.acceptance();
        let (rule, reviews) = (
            acceptance.abstention?,
            checks.iter().map(|check| check.review + 1).max()?,
        );
        let targets = acceptance.class_targets.iter().flat_map(|all| &all.own);
        let targets = Vec::from_iter(targets.filter(|own| own.threshold.is_some()));
        let verdict = |class: Option<usize>, target_error| {
            let mut batches = vec![Checked::default(); reviews];
            for check in checks
                .iter()
                .filter(|check| check.is_accepted && class.is_none_or(|own| own == check.answer))
            {
                batches[check.review].accepted += 1;
                batches[check.review].mistakes +=
                    u64::from(check.label != Label::Class(check.answer));
            }
            let bound = WatchedBound {
                target_error,
                batches,
                bounds: 1 + targets.len(),
            };
            Verdict::new(
                class.map(|class| manifest.classes[class].clone()),
                &bound,
                checks.len(),
            )
        };
        let classes = Vec::from_iter(
            targets
                .iter()
                .map(|own| verdict(Some(own.class), own.target_error)),
        );
        let (accuracy, accuracy_interval) = SpotCheck::accuracy(checks).unzip();
        Some(Self {
            all: verdict(None, rule.target_error).together_with(&classes),
            classes,
            spot_checks: checks.len(),
            skipped: checks
                .iter()
                .filter(|check| check.is_accepted && check.label == Label::Skipped)
                .count(),
            accuracy,
            accuracy_interval,
            estimated: acceptance.basis == Basis::CrossValidation,
        })
    }

    /// For spot checks that may flatter the model. They can break its bound, but not confirm it.
    pub fn if_possibly_flattering(mut self) -> Self {
        for verdict in self.classes.iter_mut().chain([&mut self.all]) {
            if verdict.standing == Standing::Confirmed {
                verdict.standing = Standing::Undecided;
            }
            verdict.more_spot_checks = None;
        }
        self
    }
}

impl Verdict {
    fn new(class: Option<String>, bound: &WatchedBound, spot_checks: usize) -> Self {
        let (Checked { accepted, mistakes }, standing) = (bound.total(), bound.standing());
        let checks_for = |answers: u64| {
            (answers * (spot_checks as u64 + 1) / (accepted + 1))
                .max(1)
                .next_multiple_of(10)
        };
        Self {
            class,
            target_error: bound.target_error,
            accepted,
            mistakes,
            standing,
            more_spot_checks: bound
                .answers_to_decide()
                .filter(|_| standing == Standing::Undecided)
                .map(checks_for),
        }
    }

    fn together_with(self, classes: &[Self]) -> Self {
        let standing = classes
            .iter()
            .map(|one| one.standing)
            .fold(self.standing, Ord::max);
        let undecided = classes
            .iter()
            .chain([&self])
            .filter(|one| one.standing == Standing::Undecided);
        let needed: Option<Vec<_>> = undecided.map(|one| one.more_spot_checks).collect();
        let more_spot_checks = needed
            .and_then(|all| all.into_iter().max())
            .filter(|_| standing == Standing::Undecided);
        Self {
            standing,
            more_spot_checks,
            ..self
        }
    }
}
