//! From a recipe to a run's folder: loads the data, has `candor-training` train on it, measures the result and writes it.

mod comparison;
mod examples;
mod last_certified;
mod objects;
mod plan;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use candor_bundle::format::SEEN_FILE;
use candor_calibration::text::count;
use candor_images::preprocessing::Preprocessing;
use candor_nets::Device;
use candor_training::{
    CrossValidation, Fitter, HoldOut, Hooks, Images, IndependentSettings, InitialEncoder, Pool,
    Settings, Strategy, Threshold, TrainedModel,
};

use crate::data::{self, Dataset, Scale, Split, Undivided};
use crate::experiments::Experiments;
use crate::forecast::{Stopwatch, TIMED};
use crate::io::training_log::TrainingLog;
use crate::io::wording::joined;
use crate::recipe::{ListedMember, Recipe};
use crate::report::classes::MOST_SHOWN;
use crate::report::results::Results;
use crate::report::{self, audit};
use crate::run::cache::{CacheFolder, Owner};
use crate::run::folder::RunFolder;
use crate::run::hardware::Hardware;
use crate::run::initial_weights::InitialWeights;
use crate::run::place::Place;
use crate::run::{seen_images, splits_file};

/// Finds a mistyped path or name in a moment.
pub(crate) fn check_sources(recipe: &Recipe) -> Result<()> {
    data::check_source(&recipe.data)?;
    InitialWeights::check_source(recipe)
}

/// Without `shared_cache`, the run has a cache of its own.
pub(crate) fn train(
    recipe: &Recipe,
    out: &Path,
    shared_cache: Option<PathBuf>,
    hardware: &Hardware,
) -> Result<Results> {
    check_sources(recipe)?;
    let folder = RunFolder::claim(out)?;
    let weights = Rc::new(InitialWeights::load(recipe)?);
    let listed = weights.listed(recipe)?;
    if let Some(copy) = Place::Run(out.to_owned()).last_kept_model()? {
        eprintln!(
            "note: a newly trained model does not inherit what candor certify showed. The certified model stays as {}",
            copy.display()
        );
    }
    let earlier = splits_file::earlier_run(out, recipe)?;
    let images = Undivided::read(recipe, &earlier)?;
    let mut dataset = images.divide(recipe, &earlier)?;
    eprintln!("{}", introduction(recipe, &dataset).trim());
    dataset.check(&recipe.data)?;

    let scale = &Scale::of(&dataset, recipe);
    let device = &hardware.checked(recipe, scale, || weights.encoder(TIMED, &Device::flex()))?;
    let is_own = data::is_own(&dataset.credit);
    // A study has `--list`, and the sample takes a minute or two.
    let tells_plan =
        is_own || !(shared_cache.is_some() || data::is_the_sample(&recipe.data.source));
    let log = TrainingLog::new(is_own && !recipe.asks_for_cascade()?);
    let all = [images.images(), dataset.anything_else.clone()];
    let hashes = all
        .iter()
        .flat_map(|split| &split.ids)
        .map(|image| image.hash);
    let cache = match shared_cache {
        Some(shared) => CacheFolder::new(shared, Owner::Study)?,
        None => CacheFolder::new(folder.cache(), Owner::Run(hashes.collect()))?,
    };
    let fitter = &Fitter {
        seed: recipe.seed.into(),
        classes: dataset.classes.len(),
        balance: recipe.data.balance.get(),
        precision: recipe.bundle.weights,
        device: device.clone(),
        hooks: Hooks {
            cache: Some(&cache),
            progress: &|event| log.show(event),
        },
    };
    let settings = &settings(recipe, &dataset, &listed, device)?;
    if tells_plan {
        let encoder = |kind| {
            let mut later = settings.independent.members.iter().map(|member| &member.0);
            let later = later.find(|encoder| encoder.kind() == kind).cloned();
            later.map_or_else(|| weights.encoder(TIMED, device), Ok)
        };
        let stopwatch = &mut Stopwatch::new(device, Some(dataset.train.clone()), encoder);
        eprintln!(
            "\n{}\n",
            plan::describe(recipe, scale, settings, stopwatch)?
        );
    }
    if objects::are_sought(recipe, &dataset) {
        dataset =
            objects::divide_by_object(images, (recipe, &earlier), fitter, &weights, settings)?;
        log.show_reused_features();
    }
    let dataset = &dataset;
    let strategy = || strategy(recipe, dataset, weights.clone(), device);
    let mut model = candor_training::train(fitter, settings, strategy()?)?;
    log.show_reused_features();

    let validation_scores = model.validation_scores()?;
    complete_bundle(&mut model, recipe, dataset)?;
    let experiments = Experiments::run(recipe, dataset, (fitter, settings), &strategy, &model)?;
    let mut results = Results::new(recipe, dataset, &model, &validation_scores, experiments)?;
    if let Some(review) = &dataset.audit.review {
        results.comparison = Some(comparison::with_earlier(out, &earlier, dataset, &model)?);
        // They are recorded before the result is shown, so that no result can go unrecorded.
        if review.certifying > 0 {
            let used = seen_images::of_splits(&[&dataset.certify, &dataset.twins_of_certify]);
            Place::Run(out.to_owned()).record_spot_checks(&review.attempt, &used)?;
        }
        if model.manifest.acceptance().abstention.is_none() {
            last_certified::keep(out)?;
        }
    }
    folder.publish(&report::run_files(model, &results, recipe, dataset)?)?;
    Ok(results)
}

/// `listed` holds the weights of the members that the recipe lists.
fn settings(
    recipe: &Recipe,
    dataset: &Dataset,
    listed: &[Rc<InitialWeights>],
    device: &Device,
) -> Result<Settings> {
    let listed = listed
        .iter()
        .map(|weights| weights.encoder("a listed member", device));
    let listed: Vec<_> = listed.collect::<Result<_>>()?;
    let preprocessing = |kind, size| Preprocessing::new(kind, dataset.image_size, size);
    let sized = |member: &ListedMember| preprocessing(member.kind, member.size(dataset.input_size));
    let members = listed
        .into_iter()
        .zip(recipe.listed_members().into_iter().map(sized));
    Ok(Settings {
        dataset: dataset.credit.clone(),
        classes: dataset.classes.clone(),
        preprocessing: preprocessing(recipe.encoder_kind(), recipe.first_size(dataset.input_size)),
        ensemble: recipe.ensemble_settings(),
        independent: IndependentSettings {
            members: members.collect(),
            goal: recipe.cascade_goal(),
            subset_threshold: None,
        },
        recommend: recipe.recommended(match dataset.scheme {
            data::Scheme::FourSplits => dataset.validation.len(),
            data::Scheme::Folds { .. } => (0..dataset.train.len())
                .filter(|&image| !dataset.train.only_trains(image))
                .count(),
        }),
        coverage: recipe.calibration.coverage,
        target_error: recipe.target_error,
        class_targets: recipe.targets_of(&dataset.classes)?,
        lost_spot_checks: dataset.audit.lost_spot_checks(),
        accept_estimate: recipe.accept_estimate,
    })
}

fn strategy(
    recipe: &Recipe,
    dataset: &Dataset,
    weights: Rc<InitialWeights>,
    device: &Device,
) -> Result<Strategy> {
    let images = |split: &Arc<Split>| -> Arc<dyn Images> { split.clone() };
    let unless_empty = |split: &Arc<Split>| (split.len() > 0).then(|| images(split));
    let device = device.clone();
    let encoder: InitialEncoder = Rc::new(move |name| weights.encoder(name, &device));
    Ok(match dataset.scheme {
        data::Scheme::FourSplits => Strategy::HoldOut(HoldOut {
            encoder,
            base: recipe.base_settings(dataset.train.len()),
            train: images(&dataset.train),
            validation: images(&dataset.validation),
            certify: unless_empty(&dataset.certify),
            test: images(&dataset.test),
            anything_else: unless_empty(&dataset.anything_else),
        }),
        data::Scheme::Folds { certify_images } => Strategy::CrossValidation(CrossValidation {
            encoder: encoder("the frozen encoder")?,
            pool: Pool::Pictures(images(&dataset.train)),
            threshold: unless_empty(&dataset.certify).map_or(
                Threshold::TooFewToCertify(certify_images),
                Threshold::Certified,
            ),
            test: unless_empty(&dataset.test),
            anything_else: unless_empty(&dataset.anything_else),
        }),
    })
}

/// Adds what only the trainer knows: the recipe, and the pictures and fingerprints if they are allowed.
fn complete_bundle(model: &mut TrainedModel, recipe: &Recipe, dataset: &Dataset) -> Result<()> {
    model.manifest.recipe = serde_json::to_value(recipe)?;
    model.manifest.levels = dataset.levels;
    let checked = [&dataset.certify, &dataset.validation]
        .into_iter()
        .find(|split| split.len() > 0);
    let checked = checked.unwrap_or(&dataset.train);
    checked.add_brightness(
        &checked
            .groups()
            .iter()
            .map(|group| group[0])
            .collect::<Vec<_>>(),
        &mut model.files,
    )?;
    if recipe.bundle.pictures {
        model.add_pictures(|image| dataset.tested().square(image, dataset.image_size))?;
        model.manifest.examples = examples::add(dataset, &mut model.files)?;
    }
    if recipe.bundle.fingerprints {
        model.files.add(SEEN_FILE, seen_images::write(dataset));
    }
    model.files.seal(&mut model.manifest);
    Ok(())
}

fn introduction(
    recipe: &Recipe,
    Dataset {
        audit,
        credit,
        classes,
        ..
    }: &Dataset,
) -> String {
    let [train, validation, _, test] = audit.images.each().map(count);
    let mut text = match data::is_own(credit) {
        true => audit::overview(audit, classes.len() <= MOST_SHOWN).to_text(),
        false => format!(
            "{} on {}: {} classes; {train} training, {validation} validation and {test} test images\n",
            joined(
                [recipe.encoder_kind()]
                    .into_iter()
                    .chain(recipe.listed_members().iter().map(|member| member.kind)),
                " and "
            ),
            credit.name,
            classes.len()
        ),
    };
    text.extend(
        audit::faults(audit, recipe.target_error)
            .iter()
            .map(|section| section.to_text()),
    );
    text
}
