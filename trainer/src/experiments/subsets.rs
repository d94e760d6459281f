//! Trains the listed members again, as the second paper would: each on the images that the member before doubts.

use anyhow::Result;
use candor_bundle::method::Method;
use candor_calibration::comparison::{Gain, accuracy_gain};
use candor_calibration::probability::Fraction;
use candor_training::{Fitter, Hooks, Settings, Strategy, TrainedModel};
use serde::Serialize;

use crate::io::progress::Progress;
use crate::run::cascade_figures::CascadeFigures;

#[derive(Serialize)]
pub(crate) struct OnSubsets {
    pub(crate) training_threshold: Fraction,
    #[serde(flatten)]
    pub(crate) figures: CascadeFigures,
    /// How much more accurate this cascade is than the model's own, whose members learned from every image.
    pub(crate) gain_over_all_images: Gain,
}

/// The cache has the first member and every feature, so this fits only the later members' classifiers.
pub(super) fn measure(
    fitter: &Fitter,
    settings: &Settings,
    strategy: Strategy,
    training_threshold: Fraction,
    model: &TrainedModel,
) -> Result<Option<OnSubsets>> {
    let progress = Progress::new("Comparing with the paper's subsets", 1);
    let quiet = Fitter {
        hooks: Hooks {
            progress: &|_| (),
            ..fitter.hooks
        },
        ..fitter.clone()
    };
    let mut settings = settings.clone();
    (settings.ensemble, settings.recommend) =
        (settings.ensemble.first_member_only(), Some(Method::Cascade));
    settings.independent.subset_threshold = Some(training_threshold);
    let other = candor_training::train(&quiet, &settings, strategy)?;
    progress.finish();
    let [theirs, ours] = [&other, model].map(|model| {
        (model.test_predictions).answers_of(Method::Cascade, &model.manifest.decision.cascade)
    });
    Ok(CascadeFigures::of(&other).map(|figures| OnSubsets {
        training_threshold,
        figures,
        gain_over_all_images: accuracy_gain(&theirs, &ours, model.test_predictions.labels()),
    }))
}
