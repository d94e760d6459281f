//! What a run has chosen, and about how long it will take, from timing one batch on this machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use candor_nets::{Fit, FitSettings, Head, Labelled, Net, Random, Rows, Schedule};
use indicatif::HumanDuration;

use super::Run;
use super::base::NAME;
use crate::feed::Feed;
use crate::recipe::Members;
use crate::wording::{count, joined};

/// Early stopping ends a head after about this many epochs.
const HEAD_EPOCHS: usize = 30;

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
    let epochs = match settings.schedule {
        Schedule::Plateau { .. } => settings.epochs.min(HEAD_EPOCHS),
        _ => settings.epochs,
    };
    epochs * (images * settings.passes(images)).div_ceil(settings.batch_size)
}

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
    let (maps, early) = timed(|| Ok(frozen.apply(feed.rows(&batch, Some(random))?, device)))?;
    let (features, late) = timed(|| Ok(rest.body().apply(maps.clone(), device)))?;
    let head = Head::new([rest.features(), run.classes()], &[], 0.0, random, device);

    let images = run.balanced_training_images().len();
    let [base, heads, metamodels] = [
        recipe.base.fit_settings(),
        recipe.heads.sgd.fit_settings(),
        recipe.metamodels.sgd.fit_settings(),
    ];
    let batches = |settings: &FitSettings| {
        (steps(settings, images) * settings.batch_size) as f64 / Rows::BATCH as f64
    };
    let later = recipe.cascade.training_thresholds.len();
    let (networks, small) = match recipe.cascade.members {
        Members::Heads => (recipe.classic.networks.get(), later),
        _ => (recipe.classic.networks.get() + later, 0),
    };
    let small = small + recipe.heads.count.get() + 5;
    let training_views = match recipe.base.views_of_each(train) {
        None if feed.is_augmented => batches(&base),
        views => (views.unwrap_or(1) * train) as f64 / Rows::BATCH as f64,
    };
    let per_batch = |images: usize| images as f64 / Rows::BATCH as f64;
    let small_steps = small * steps(&heads, images) + 4 * steps(&metamodels, images);
    let seconds = early * (training_views + per_batch(all - train))
        + late * per_batch(all + 2 * train)
        + step_time(run, rest, &maps, &base)? * batches(&base) * networks as f64
        + step_time(run, head, &features, &heads)? * small_steps as f64 * 2.0;
    Ok(Duration::from_secs_f64(seconds))
}

/// Of the second step, since the first also allocates.
fn step_time(run: &Run, network: impl Net, rows: &Rows, like: &FitSettings) -> Result<f64> {
    let settings = FitSettings {
        schedule: Schedule::OneCycle,
        learning_rate: 0.0,
        batch_size: Rows::BATCH,
        min_steps: 0,
        ..like.clone()
    };
    let data = [Labelled {
        examples: rows,
        labels: &[0; Rows::BATCH],
    }; 2];
    let (batch, random) = (Vec::from_iter(0..Rows::BATCH), Random::new(0, "a trial"));
    let fit = Fit::new(network, &batch, settings, random, &run.device).run_epoch(data, drop)?;
    Ok(timed(|| Ok(fit.run_epoch(data, drop)?))?.1)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
