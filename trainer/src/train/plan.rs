//! Tells what a run has chosen, and about how long it will take.

use std::time::Duration;

use anyhow::Result;
use candor_bundle::architecture::STAGES;
use candor_calibration::order::FOLDS;
use candor_calibration::text::count;
use candor_training::Settings;
use indicatif::HumanDuration;

use crate::data::Scale;
use crate::forecast::{Forecast, Stopwatch};
use crate::io::wording::joined;
use crate::recipe::{Recipe, SMALL_SIZE};

/// With fewer images, each held-out split would be too small to be of use.
const ENOUGH_TO_SPLIT: usize = 200;
/// A run that is longer than this mentions the small size for DINOv2.
const LONG: Duration = Duration::from_secs(120);

pub(super) fn describe(
    recipe: &Recipe,
    scale: &Scale,
    settings: &Settings,
    stopwatch: &mut Stopwatch,
) -> Result<String> {
    let network = format!(
        "{} at {} px",
        recipe.encoder_kind(),
        settings.preprocessing.input_size
    );
    let mut text = match scale.has_folds {
        true => cross_validation(recipe, scale, &network),
        false => hold_out(recipe, scale, &network),
    };
    for (encoder, preprocessing) in &settings.independent.members {
        text += &format!(
            " A later member is on {} at {} px.",
            encoder.kind(),
            preprocessing.input_size
        );
    }
    if scale.visits > scale.train {
        text += &format!(
            " Images of smaller classes that are repeated in each pass: {}.",
            count(scale.visits - scale.train)
        );
    }
    let time = Forecast::of(recipe, scale, stopwatch)?.whole().time;
    text += &format!(
        "\nThat will take roughly {} on this computer, or less where an earlier run's work is reused.",
        HumanDuration(time)
    );
    if recipe.uses_dinov2() && scale.input_size > SMALL_SIZE && time > LONG {
        text += &format!(
            " With --set encoder.size={SMALL_SIZE} it is quicker, and a little less accurate."
        );
    }
    Ok(text)
}

fn hold_out(recipe: &Recipe, scale: &Scale, network: &str) -> String {
    let base = &recipe.base;
    let names = base
        .augmentation
        .iter()
        .map(|each| format!("{each:?}").to_lowercase());
    let augmentation = match recipe.views_of_each(scale.train) {
        _ if base.augmentation.is_empty() => "no augmentation".to_owned(),
        Some(1) => "no augmentation, since there are so many images".to_owned(),
        Some(views) => format!("{views} views of each image, by {}", joined(names, " and ")),
        None => format!("augmentation by {}", joined(names, " and ")),
    };
    let fit = base.fit_settings();
    let batches = (scale.visits * fit.passes(scale.visits)).div_ceil(fit.batch_size);
    let what = match recipe.frozen_stages() {
        STAGES => "a classifier on ",
        _ => "",
    };
    let steps = count(fit.epochs * batches);
    format!("It trains {what}{network}, in {steps} steps, with {augmentation}.")
}

fn cross_validation(recipe: &Recipe, scale: &Scale, network: &str) -> String {
    let alternative = match scale.train < ENOUGH_TO_SPLIT || recipe.uses_dinov2() {
        true => "",
        false => " To split them and tune the network, add --set data.cross_validate_up_to=0.",
    };
    format!(
        "It cross-validates in {FOLDS} folds, on the frozen features of {network}.{alternative}"
    )
}
