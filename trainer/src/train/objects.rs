//! Keeps the photos of one object in one split, where DINOv2's features can tell them.

use std::sync::Arc;

use anyhow::Result;
use candor_bundle::architecture::EncoderKind;
use candor_calibration::text::count;
use candor_training::{Fitter, Images, Settings};

use crate::data::{Dataset, EarlierRun, Undivided};
use crate::recipe::Recipe;
use crate::run::initial_weights::InitialWeights;

/// Comparing every pair of a class takes longer than the features do, from about here.
const MOST_IMAGES: usize = 20_000;

pub(super) fn are_sought(recipe: &Recipe, dataset: &Dataset) -> bool {
    let last = recipe.listed_members().last().map(|member| member.kind);
    recipe.uses_dinov2()
        && last.is_none_or(|kind| kind == EncoderKind::Dinov2)
        && recipe.data.group_near_duplicates
        && dataset.audit.files() <= MOST_IMAGES
}

/// Computes every image's features, which training then finds in the cache, and divides the images again.
pub(super) fn divide_by_object(
    mut images: Undivided,
    (recipe, earlier): (&Recipe, &EarlierRun),
    fitter: &Fitter,
    weights: &InitialWeights,
    settings: &Settings,
) -> Result<Dataset> {
    let encoder = weights.encoder("the frozen encoder", &fitter.device)?;
    let all: Arc<dyn Images> = images.images();
    let joined = images.join_objects(&candor_training::features(
        fitter, settings, &*encoder, &all,
    )?);
    let mut dataset = images.divide(recipe, earlier)?;
    if joined > 0 {
        let [train, validation, certify, test] = dataset.audit.images.each();
        let note = format!(
            "Photos that seem to show the same object as another, and so stay with it: {}. That leaves {} to train, {} to certify and {} to test.",
            count(joined),
            count(train + validation),
            count(certify),
            count(test)
        );
        eprintln!("{note}");
        dataset.audit.notes.push(note);
    }
    dataset.check(&recipe.data).map(|()| dataset)
}
