//! What a run has chosen, and about how long it will take, from timing one batch on this machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use candor_nets::{Fit, FitSettings, Labelled, Net, Network, Random, Rows};
use indicatif::HumanDuration;

use candor_calibration::text::count;

use super::Run;
use super::base::NAME;
use crate::feed::Feed;
use crate::io::wording::joined;
use crate::recipe::Members;

pub(crate) fn describe(run: &Run) -> Result<String> {
    let base = &run.recipe.base;
    let images = run.balanced_training_images().len();
    let names = base
        .augmentation
        .iter()
        .map(|each| format!("{each:?}").to_lowercase());
    let augmentation = match base.views_of_each(run.dataset.train.len()) {
        _ if base.augmentation.is_empty() => "no augmentation".to_owned(),
        Some(1) => "no augmentation, since there are so many images".to_owned(),
        Some(views) => format!("{views} views of each image, by {}", joined(names, " and ")),
        None => format!("augmentation by {}", joined(names, " and ")),
    };
    let repeats = match images - run.dataset.train.len() {
        0 => String::new(),
        extra => format!(
            " Smaller classes get {} repeated images in each pass.",
            count(extra)
        ),
    };
    Ok(format!(
        "It trains {} at {} px, in {} steps, with {augmentation}.{repeats}\n\
         That will take roughly {} on this computer, or less where an earlier run's work is reused.",
        base.backbone,
        run.preprocessing.input_size,
        count(steps(&base.fit_settings(), images)),
        HumanDuration(duration(run)?),
    ))
}

fn steps(settings: &FitSettings, images: usize) -> usize {
    settings.epochs * (images * settings.passes(images)).div_ceil(settings.batch_size)
}

/// Of the backbone's work. Heads and calibrators add little to that.
fn duration(run: &Run) -> Result<Duration> {
    let (recipe, device) = (run.recipe, &run.device);
    let random = &mut Random::new(0, "a trial");
    let network = run.start.network(NAME, device)?;
    let (frozen, rest) = network.split(recipe.base.frozen_stages.get());
    let rest = rest.with_classes(run.classes(), random, device);

    let (train, all) = (run.dataset.train.len(), run.dataset.audit.images.total());
    let batch = Vec::from_iter((0..train).cycle().take(Rows::BATCH));
    let feed = Feed::of_images(
        &run.dataset.train,
        run.preprocessing,
        &recipe.base.augmentation,
    );
    let [first, second] = [frozen.frozen(device), rest.frozen(device)];
    // The first batch also packs the weights.
    second.apply(first.apply(feed.rows(&batch[..1], None)?));
    let (maps, early) = timed(|| Ok(first.apply(feed.rows(&batch, Some(random))?)))?;
    let (_, late) = timed(|| Ok(second.apply(maps.clone())))?;

    let settings = recipe.base.fit_settings();
    let networks = recipe.classic.networks.get()
        + match recipe.cascade.members {
            Members::Heads => 0,
            _ => recipe.cascade.training_thresholds.len(),
        };
    let images = run.balanced_training_images().len();
    let trained = networks * settings.epochs * images * settings.passes(images);
    let views = match recipe.base.views_of_each(train) {
        None if feed.is_augmented => trained,
        views => views.unwrap_or(1) * train,
    };
    // Training images pass the later stages twice more, for the cascade and for wrong labels.
    let work = [
        (early, views + all - train),
        (late, all + 2 * train),
        (step_time(run, rest, &maps, settings)?, trained),
    ];
    let batches = |images: usize| images as f64 / Rows::BATCH as f64;
    Ok(work
        .map(|(time, images)| time.mul_f64(batches(images)))
        .iter()
        .sum())
}

/// Of the second step, since the first also allocates.
fn step_time(run: &Run, network: Network, rows: &Rows, like: FitSettings) -> Result<Duration> {
    let settings = FitSettings {
        learning_rate: 0.0,
        batch_size: Rows::BATCH,
        min_steps: 0,
        ..like
    };
    let data = [Labelled {
        examples: rows,
        labels: &[0; Rows::BATCH],
    }; 2];
    let (batch, random) = (Vec::from_iter(0..Rows::BATCH), Random::new(0, "a trial"));
    let fit = Fit::new(network, &batch, settings, random, &run.device).run_epoch(data, drop)?;
    Ok(timed(|| Ok(fit.run_epoch(data, drop)?))?.1)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}
