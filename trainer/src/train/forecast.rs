//! What a run has chosen, and about how long it will take, from timing one batch on this machine.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use candor_bundle::architecture::STAGES;
use candor_calibration::order::FOLDS;
use candor_calibration::text::count;
use candor_nets::{
    Fit, FitData, FitSettings, Frozen, LabelledExamples, Net, Network, Random, Rows,
};
use candor_training::{BatchSource, Fitter, Fitting, Images, Settings, Sharing};
use indicatif::HumanDuration;

use crate::data::{Dataset, Scheme};
use crate::io::wording::joined;
use crate::recipe::{Recipe, SMALL_SIZE};
use crate::run::initial_weights::InitialWeights;

/// The name that keys the random numbers of everything that is only timed.
const TIMED: &str = "a timed batch";
/// With fewer images, each held-out split would be too small to be of use.
const ENOUGH_TO_SPLIT: usize = 200;
/// A run that is longer than this mentions the small size for DINOv2.
const LONG: Duration = Duration::from_secs(120);
const MOST_TIMED_STEPS: usize = 25;
const ENOUGH_TIMING: Duration = Duration::from_millis(200);

/// How many images pass the frozen stages, pass the others, and are trained on.
struct Work {
    frozen_stages: usize,
    early: usize,
    late: usize,
    trained: usize,
}

pub(super) fn describe(
    recipe: &Recipe,
    dataset: &Dataset,
    fitter: &Fitter,
    settings: &Settings,
    weights: &InitialWeights,
) -> Result<String> {
    let visits = fitter.visits(&dataset.train.labels).len();
    let network = format!(
        "{} at {} px",
        recipe.encoder_kind(),
        settings.preprocessing.input_size
    );
    let (choices, work) = match dataset.scheme {
        Scheme::FourSplits => hold_out(recipe, dataset, settings, &network, visits),
        Scheme::Folds { .. } => cross_validation(recipe, dataset, settings, &network, visits),
    };
    let repeats = match visits - dataset.train.len() {
        0 => String::new(),
        extra => format!(
            " Images of smaller classes that are repeated in each pass: {}.",
            count(extra)
        ),
    };
    let (encoder, device) = (weights.encoder(TIMED, &fitter.device)?, &fitter.device);
    let (frozen, rest, timed_images) = match encoder.as_cnn() {
        Some(cnn) => {
            let (frozen, rest) = cnn.split(work.frozen_stages);
            (frozen.frozen(device), rest, Rows::BATCH)
        }
        None => (
            encoder.frozen(device),
            encoder.classifier(device),
            few_images(),
        ),
    };
    let images: Arc<dyn Images> = dataset.train.clone();
    let pixels = BatchSource::of_images(&images, settings.preprocessing, &recipe.base.augmentation);
    let times = time_a_batch(
        fitter,
        &pixels,
        (&frozen, timed_images),
        rest,
        recipe.base.fit_settings(),
    )?;
    let durations = times.into_iter().zip([work.early, work.late, work.trained]);
    let duration = durations.map(|(time, images)| time.mul_f64(images as f64 / Rows::BATCH as f64));
    let (mut duration, mut later) = (duration.sum::<Duration>(), String::new());
    for &(ref encoder, preprocessing) in &settings.independent.members {
        let pixels = BatchSource::of_images(&images, preprocessing, &[]);
        let (_, batch) = time_frozen(&pixels, &encoder.frozen(device), few_images())?;
        let all = dataset.audit.images.total() + dataset.anything_else.len();
        duration += batch.mul_f64(all as f64 / Rows::BATCH as f64);
        later += &format!(
            " A later member is on {} at {} px.",
            encoder.kind(),
            preprocessing.input_size
        );
    }
    let quicker = match recipe.uses_dinov2() && dataset.input_size > SMALL_SIZE && duration > LONG {
        true => format!(
            " With --set encoder.size={SMALL_SIZE} it is quicker, and a little less accurate."
        ),
        false => String::new(),
    };
    Ok(format!(
        "{choices}{later}{repeats}\nThat will take roughly {} on this computer, or less where an earlier run's work is reused.{quicker}",
        HumanDuration(duration)
    ))
}

/// Counts the backbone's work. Heads and calibrators add little to that.
fn hold_out(
    recipe: &Recipe,
    dataset: &Dataset,
    settings: &Settings,
    network: &str,
    visits: usize,
) -> (String, Work) {
    let (base, train, all) = (
        &recipe.base,
        dataset.train.len(),
        dataset.audit.images.total() + dataset.anything_else.len(),
    );
    let names = base
        .augmentation
        .iter()
        .map(|each| format!("{each:?}").to_lowercase());
    let augmentation = match recipe.views_of_each(train) {
        _ if base.augmentation.is_empty() => "no augmentation".to_owned(),
        Some(1) => "no augmentation, since there are so many images".to_owned(),
        Some(views) => format!("{views} views of each image, by {}", joined(names, " and ")),
        None => format!("augmentation by {}", joined(names, " and ")),
    };
    let (fit, cascade) = (base.fit_settings(), &settings.ensemble.cascade);
    let members = if cascade.sharing == Sharing::Encoder {
        0
    } else {
        cascade.training_thresholds.len()
    };
    let trained =
        (recipe.classic.networks.get() + members) * fit.epochs * visits * fit.passes(visits);
    let views = match recipe.views_of_each(train) {
        None if !base.augmentation.is_empty() => trained,
        views => views.unwrap_or(1) * train,
    };
    let work = Work {
        frozen_stages: recipe.frozen_stages(),
        early: views + all - train,
        // Training images pass the later stages twice more, for the cascade and for wrong labels.
        late: all + 2 * train,
        trained,
    };
    let steps = count(steps(&fit, visits));
    let what = if work.frozen_stages == STAGES {
        "a classifier on "
    } else {
        ""
    };
    (
        format!("It trains {what}{network}, in {steps} steps, with {augmentation}."),
        work,
    )
}

fn cross_validation(
    recipe: &Recipe,
    dataset: &Dataset,
    settings: &Settings,
    network: &str,
    visits: usize,
) -> (String, Work) {
    let fit = Fitting::first_member(recipe.encoder_kind()).settings(visits);
    let work = Work {
        frozen_stages: STAGES,
        early: dataset.audit.images.total() + dataset.anything_else.len(),
        late: 0,
        trained: settings.cross_validation_fits(dataset.anything_else.len() > 0)
            * steps(&fit, visits)
            * Rows::BATCH,
    };
    let alternative = match dataset.train.len() {
        images if images < ENOUGH_TO_SPLIT || recipe.uses_dinov2() => "",
        _ => " To split them and tune the network, add --set data.cross_validate_up_to=0.",
    };
    let choices = format!(
        "It cross-validates in {FOLDS} folds, on the frozen features of {network}.{alternative}"
    );
    (choices, work)
}

fn steps(settings: &FitSettings, images: usize) -> usize {
    settings.epochs * (images * settings.passes(images)).div_ceil(settings.batch_size)
}

/// A whole batch would take a transformer seconds. A few images for each thread run at the same speed.
fn few_images() -> usize {
    Rows::BATCH.min(6 * rayon::current_num_threads())
}

/// What some frozen layers make of so many images, and how long a whole batch would take.
fn time_frozen(pixels: &BatchSource, frozen: &Frozen, images: usize) -> Result<(Rows, Duration)> {
    let batch = Vec::from_iter((0..pixels.labels().len()).cycle().take(images));
    // The first batch also packs the weights.
    frozen.apply(pixels.rows(&batch[..1], None)?);
    let random = &mut Random::new(0, TIMED);
    let (rows, time) = timed(|| Ok(frozen.apply(pixels.rows(&batch, Some(random))?)))?;
    Ok((rows, time.mul_f64(Rows::BATCH as f64 / images as f64)))
}

/// How long a batch takes to pass the frozen stages, to pass the rest, and to train the rest. Only so many `images` are given to the first.
fn time_a_batch(
    fitter: &Fitter,
    pixels: &BatchSource,
    (frozen, images): (&Frozen, usize),
    rest: Network,
    like: FitSettings,
) -> Result<[Duration; 3]> {
    let (device, mut random) = (&fitter.device, Random::new(0, TIMED));
    let rest = rest.with_classes(fitter.classes, &mut random, device);
    let (maps, early) = time_frozen(pixels, frozen, images)?;
    let second = rest.frozen(device);
    second.apply(maps.select(&[0]));
    let maps = maps.select(&Vec::from_iter((0..images).cycle().take(Rows::BATCH)));
    let (_, late) = timed(|| Ok(second.apply(maps.clone())))?;

    let settings = FitSettings {
        learning_rate: 0.0,
        batch_size: Rows::BATCH,
        min_steps: 0,
        epochs: 1 + MOST_TIMED_STEPS,
        ..like
    };
    let train = LabelledExamples {
        examples: &maps,
        labels: &[0; Rows::BATCH],
    };
    let data = FitData {
        train,
        validation: None,
    };
    // The first step is not timed, since it also allocates.
    let rows = Vec::from_iter(0..Rows::BATCH);
    let mut fit = Fit::new(rest, &rows, settings, random, device).run_epoch(data, drop)?;
    // One pause during a short step would be multiplied by thousands, so several are timed.
    let mut steps = Vec::new();
    while steps.len() < MOST_TIMED_STEPS && steps.iter().sum::<Duration>() < ENOUGH_TIMING {
        let step;
        (fit, step) = timed(|| Ok(fit.run_epoch(data, drop)?))?;
        steps.push(step);
    }
    steps.sort();
    Ok([early, late, steps[(steps.len() - 1) / 2]])
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}
