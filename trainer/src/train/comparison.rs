//! Runs the new model and the one that it replaces on the same held-out images.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use candor_review::sorted::{Sorted, model_name};
use candor_training::TrainedModel;

use crate::data::roles::Role;
use crate::data::{Dataset, EarlierRun, Picture};
use crate::report::comparison::{Comparison, Graded};
use crate::run::folder::bundle_of;
use crate::run::saved_model::SavedModel;

/// The reason where there is nothing to compare.
pub(super) fn with_earlier(
    run: &Path,
    earlier: &EarlierRun,
    dataset: &Dataset,
    model: &TrainedModel,
) -> Result<Result<Comparison, String>> {
    let nothing = |cause: &str| {
        Ok(Err(format!(
            "It is not compared with an earlier model, because {cause}."
        )))
    };
    match &earlier.model {
        None => {
            return nothing(
                "this folder held none that was split in the same way; train into the folder of the model that was reviewed",
            );
        }
        Some(name) if *name == model_name(&model.manifest) => {
            return nothing("this folder held the very same one");
        }
        Some(_) => {}
    }
    let (pictures, labels) = held_out(earlier, dataset);
    if pictures.is_empty() {
        return nothing("there is no test image or new spot check that neither has learned from");
    }
    let grade = |saved: &SavedModel| -> Result<_> {
        let (manifest, mut all) = (&saved.manifest, Vec::new());
        saved
            .load(Sorted::method(manifest))?
            .classify(&pictures, |image, outputs| {
                let sorted = Sorted::new(manifest, &outputs?);
                all.push(Graded {
                    is_right: manifest.classes[sorted.observation.answer]
                        == dataset.classes[labels[image]],
                    is_accepted: sorted.is_accepted,
                });
                Ok(())
            })?;
        Ok(all)
    };
    // The new model must not be lost to a fault of the old one.
    match SavedModel::open(&bundle_of(run)).and_then(|old| grade(&old)) {
        Ok(before) => Ok(Ok(Comparison::new(
            &before,
            &grade(&SavedModel::unsaved(model, run))?,
        ))),
        Err(cause) => nothing(&format!("that cannot be run: {cause:#}")),
    }
}

/// One image of each group that neither model has trained or calibrated on.
fn held_out<'a>(earlier: &EarlierRun, dataset: &'a Dataset) -> (Vec<&'a Picture>, Vec<usize>) {
    let splits = [
        &dataset.test,
        &dataset.certify,
        &dataset.waiting_spot_checks,
    ];
    let images = || {
        splits
            .into_iter()
            .flat_map(|split| (0..split.len()).map(move |image| (split, image)))
    };
    let ids = images().map(|(split, image)| &split.ids[image]);
    let learned = ids.filter(|id| {
        matches!(
            earlier.roles.role(id.hash),
            Some(Role::Train | Role::Validation)
        )
    });
    let mut taken = HashSet::<_>::from_iter(learned.map(|id| id.group));
    images()
        .filter(|&(split, image)| {
            split.labels[image] < dataset.classes.len() && taken.insert(split.ids[image].group)
        })
        .map(|(split, image)| (&split.pictures[image], split.labels[image]))
        .unzip()
}
