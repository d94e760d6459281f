//! The cascade's later members, which train on what the member before was unsure of.

use std::collections::BTreeSet;

use anyhow::Result;
use candor_calibration::cascade::{Subset, SubsetSelection};
use candor_calibration::probability::Fraction;
use candor_nets::Network;
use serde::Serialize;

use super::Run;
use super::base::Base;
use super::fitting::{Fitted, Job};
use crate::io::wording::joined;
use crate::recipe::Members;

pub(crate) struct Member {
    pub(crate) fitted: Fitted<Network>,
    pub(crate) training_set: TrainingSet,
    /// Its number and the training thresholds that led to it.
    pub(super) label: String,
    images: Vec<usize>,
}

/// What one member was trained on.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct TrainingSet {
    pub(crate) training_images: usize,
    /// How many of them were below the threshold, and only filled a small subset up.
    pub(crate) filled_up: usize,
    pub(crate) training_classes: usize,
}

impl TrainingSet {
    /// The first member's.
    pub(crate) fn whole(run: &Run) -> Self {
        let images = run.all_training_images();
        Self::of(
            run,
            &Subset {
                unsure: images.len(),
                images,
            },
        )
    }

    fn of(run: &Run, subset: &Subset) -> Self {
        let classes = BTreeSet::from_iter(
            subset
                .images
                .iter()
                .map(|&image| run.dataset.train.labels[image]),
        );
        Self {
            training_images: subset.images.len(),
            filled_up: subset.images.len() - subset.unsure,
            training_classes: classes.len(),
        }
    }
}

/// One member after the base model for each of `thresholds`.
pub(crate) fn train_members(
    run: &Run,
    base: &Base,
    thresholds: &[Fraction],
) -> Result<Vec<Member>> {
    let recipe = run.recipe;
    let (kind, scoring_epoch) = (recipe.cascade.members, recipe.cascade.scoring_epoch.get());
    let mut members: Vec<Member> = Vec::new();
    for (level, &threshold) in thresholds.iter().enumerate() {
        let name = &format!("cascade member {}", level + 2);
        let variant = &format!(" ({})", joined(&thresholds[..=level], ", "));
        let subset = next_subset(run, base, members.last(), threshold)?;
        let training_set = TrainingSet::of(run, &subset);
        if training_set.training_classes < run.classes() {
            eprintln!(
                "warning: {name}{variant} trains on only {} of {} classes",
                training_set.training_classes,
                run.classes()
            );
        }
        let job = Job {
            name,
            variant,
            feeds: [base.train.shared(kind), base.validation.shared(kind)],
            images: &subset.images,
            settings: match kind {
                Members::Heads => recipe.heads.sgd.fit_settings(),
                Members::SharedStages | Members::Networks => recipe.base.fit_settings(),
            },
            constants: &[],
            snapshots: &[scoring_epoch],
        };
        let (_, own) = run
            .start
            .network(name, &run.device)?
            .split(run.architecture.shared_stages);
        let fitted = run.fit(&job, |random| {
            own.with_classes(run.classes(), random, &run.device)
        })?;
        members.push(Member {
            fitted,
            training_set,
            label: format!("member {}{variant}", level + 2),
            images: subset.images,
        });
    }
    Ok(members)
}

/// What `previous`, or else the base model, was unsure of at the scoring epoch.
fn next_subset(
    run: &Run,
    base: &Base,
    previous: Option<&Member>,
    threshold: Fraction,
) -> Result<Subset> {
    let recipe = &run.recipe.cascade;
    let all = run.all_training_images();
    let (label, fitted, feed, images) = match previous {
        Some(member) => (
            member.label.as_str(),
            &member.fitted,
            base.train.shared(recipe.members),
            &member.images,
        ),
        None => ("member 1", &base.rest, &base.train.after_frozen, &all),
    };
    let scorer = fitted.after_epoch(recipe.scoring_epoch.get())?;
    let answers = run.answers(&format!("Scoring with {label}"), &scorer, feed)?;
    let min_images = (recipe.min_subset_share.get() * all.len() as f64).round() as usize;
    let selection = SubsetSelection {
        score: recipe.score,
        rule: recipe.subset,
        threshold,
        min_images: min_images.max(run.classes()),
    };
    Ok(selection.select(&answers, images))
}
