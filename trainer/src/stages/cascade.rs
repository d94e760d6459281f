//! The cascade's later members: heads that train on what the member before was unsure of.

use std::collections::BTreeSet;

use anyhow::Result;
use candor_nets::{Labelled, LinearHead};
use candor_shared::cascade::{Subset, SubsetSelection};
use candor_shared::probability::Answer;
use serde::Serialize;

use super::Fitter;
use crate::recipe::Recipe;

/// What one member was trained on.
#[derive(Serialize)]
pub(crate) struct TrainingSet {
    pub(crate) training_images: usize,
    /// How many of them were below the threshold, and only filled a small subset up.
    pub(crate) filled_up: usize,
    pub(crate) training_classes: usize,
}

impl TrainingSet {
    fn of(subset: &Subset, labels: &[usize]) -> Self {
        let classes: BTreeSet<usize> = subset.images.iter().map(|&image| labels[image]).collect();
        Self {
            training_images: subset.images.len(),
            filled_up: subset.images.len() - subset.unsure,
            training_classes: classes.len(),
        }
    }
}

/// Returns the members after the first, and every member's training set.
pub(crate) fn train_members(
    fitter: &Fitter,
    [train, validation]: [Labelled; 2],
    first_answers: &[Answer],
    recipe: &Recipe,
) -> Result<(Vec<LinearHead>, Vec<TrainingSet>)> {
    let settings = &recipe.cascade;
    let images = train.labels.len();
    let min_images = (settings.min_subset_share.get() * images as f64).round() as usize;
    let mut subset = Subset {
        images: (0..images).collect(),
        unsure: images,
    };
    let mut answers = Ok(first_answers.to_vec());
    let mut members = Vec::new();
    let mut training_sets = vec![TrainingSet::of(&subset, train.labels)];

    for (number, &threshold) in (2..).zip(&settings.training_thresholds) {
        let selection = SubsetSelection {
            score: settings.score,
            rule: settings.subset,
            threshold,
            min_images: min_images.max(fitter.classes),
        };
        subset = selection.select(&answers?, &subset.images);
        let training_set = TrainingSet::of(&subset, train.labels);
        if training_set.training_classes < fitter.classes {
            eprintln!(
                "warning: cascade member {number} trains on only {} of {} classes",
                training_set.training_classes, fitter.classes
            );
        }
        training_sets.push(training_set);

        answers = Ok(Vec::new());
        members.push(fitter.fit(
            &format!("cascade member {number}"),
            |random| LinearHead::new(fitter.classes, random, &fitter.device),
            [
                Labelled {
                    subset: Some(&subset.images),
                    ..train
                },
                validation,
            ],
            &recipe.heads.sgd.fit_settings(),
            |epoch, snapshot| {
                // Not `==`, because early stopping may come first.
                if epoch <= settings.scoring_epoch.get() {
                    answers = fitter.answers(snapshot, train);
                }
            },
        )?);
    }
    Ok((members, training_sets))
}
