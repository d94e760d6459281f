//! From a recipe to a run's folder.

use std::path::Path;

use anyhow::Result;
use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::{
    BACKBONE_FILE, ENSEMBLE_FILE, FORMAT_VERSION, LEVELS_FILE, Manifest,
};
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::order::shuffled;
use candor_calibration::text::count;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Device, Ensemble, Model, Weights};
use futures::executor::block_on;

use crate::data::{self, Dataset};
use crate::recipe::Recipe;
use crate::report::classes::MOST_SHOWN;
use crate::report::results::{Results, Trained};
use crate::report::{self, pictures};
use crate::run::cache::Cache;
use crate::run::folder::RunFolder;
use crate::run::initial_weights::InitialWeights;
use crate::stages::base::{Base, Depths};
use crate::stages::{Run, calibration, cascade, classic, forecast, heads, suspects, sweep};

/// Finds a mistyped path or name in a moment.
pub(crate) fn check_sources(recipe: &Recipe) -> Result<()> {
    data::check_source(&recipe.data)?;
    InitialWeights::check_source(recipe)
}

pub(crate) fn train(recipe: &Recipe, out: &Path, device: &Device) -> Result<Results> {
    check_sources(recipe)?;
    let folder = RunFolder::claim(out)?;
    let run = &prepare(recipe, &folder, device)?;

    let base = Base::train(run)?;
    let (ensemble, members) = train_ensemble(run, &base)?;

    // From here on, every method's figures come from the bytes that the bundle holds.
    let precision = recipe.bundle.weights;
    let weights = [base.whole().save(precision)?, ensemble.save(precision)?];
    let load = |device| {
        Model::load(
            &run.architecture,
            run.classes(),
            weights[0].clone(),
            weights[1].clone(),
            device,
        )
    };
    let model = load(device)?;
    let [validation, certify] = held_out(run, &model, &base)?;
    let mut calibration = calibration::calibrate(run, &validation, &certify)?;

    // Everything is decided, so the test images can only report.
    let test = base.depths(run, "test", &run.dataset.test)?;
    let images = outputs(run, &model, "Testing the bundle", &test)?;
    let methods = Method::all(run.architecture.heads);
    let evidence = TestPredictions::new(
        &images,
        &run.dataset.test.labels,
        &methods,
        &calibration.rules,
    )?;
    let classic_ensembles = classic::measure(run, &base, &test)?;
    let sweep = sweep::measure(run, &base, &test)?;
    let suspects = suspects::find(run, &base, [&validation, &images], &calibration.rules)?;
    let triage = calibration.check_on_test(run, &images);

    // Always from the CPU, so that the page checks its GPU against something else.
    let reference_output = block_on(load(&Device::flex())?.reference_output(&run.preprocessing))?;
    let mut files = BundleFiles::default();
    for (name, contents) in [BACKBONE_FILE, ENSEMBLE_FILE].into_iter().zip(weights) {
        files.add(name, contents);
    }
    if let Some(range) = run.dataset.range {
        files.add(LEVELS_FILE, serde_json::to_vec(&range)?);
    }
    let order = shuffled(images.len(), 0);
    files.add_evidence(&evidence, &images, &order);
    let (examples, sheets) = pictures::add(run, &order, &mut files)?;
    let parameters = ensemble.parameters_by_method(&base.whole(), &calibration.rules);
    let trained = Trained {
        base,
        members,
        validation_scores: calibration.validation_scores,
        bound: calibration.bound,
        triage,
        suspects,
        classic_ensembles,
        sweep,
    };
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        dataset: run.dataset.credit.clone(),
        classes: run.dataset.classes.clone(),
        preprocessing: run.preprocessing,
        architecture: run.architecture.clone(),
        parameters,
        folds: None,
        rules: calibration.rules,
        recommended_method: calibration.recommended,
        examples,
        sheets,
        files: files.checksums(),
        seed: recipe.seed.into(),
        recipe: serde_json::to_value(recipe)?,
        reference_output,
    };
    let results = Results::new(run, &manifest, &evidence, &images, trained)?;
    folder.publish(&report::run_files(
        files, &manifest, &evidence, &results, run,
    )?)?;
    Ok(results)
}

fn prepare<'a>(recipe: &'a Recipe, folder: &RunFolder, device: &Device) -> Result<Run<'a>> {
    let start = InitialWeights::load(recipe)?;
    let dataset = data::load(recipe)?;
    eprintln!("{}", introduction(recipe, &dataset).trim());
    dataset.check(&recipe.data)?;
    let run = Run {
        recipe,
        architecture: recipe.architecture(dataset.classes.len()),
        preprocessing: Preprocessing::new(
            recipe.base.backbone,
            dataset.image_size,
            dataset.input_size,
        ),
        dataset,
        start,
        cache: Cache::new(folder.cache())?,
        device: device.clone(),
    };
    if data::is_own(&run.dataset.credit) {
        eprintln!("\n{}\n", forecast::describe(&run)?);
    }
    Ok(run)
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
        true => report::audit::overview(audit, classes.len() <= MOST_SHOWN).to_text(),
        false => format!(
            "{} on {}: {} classes; {train} training, {validation} validation and {test} test images\n",
            recipe.base.backbone,
            credit.name,
            classes.len()
        ),
    };
    text.extend(
        report::audit::faults(audit, recipe.target_error)
            .iter()
            .map(|section| section.to_text()),
    );
    text
}

fn train_ensemble(run: &Run, base: &Base) -> Result<(Ensemble, Vec<cascade::Member>)> {
    let heads = heads::train_heads(run, base)?;
    let metamodels = heads::train_metamodels(run, base, &heads)?;
    let members = cascade::train_members(run, base, &run.recipe.cascade.training_thresholds)?;
    let later_members = members.iter().map(|member| member.fitted.network.clone());
    let ensemble = Ensemble {
        heads,
        metamodels,
        later_members: later_members.collect(),
        mc_dropout: heads::train_dropout_head(run, base)?,
        novelty: base.novelty(run)?,
    };
    Ok((ensemble, members))
}

fn outputs(run: &Run, model: &Model, task: &str, split: &Depths) -> Result<Vec<Outputs>> {
    let feed = split.shared(run.recipe.cascade.members);
    feed.collect(task, |rows| Ok(block_on(model.outputs_after_shared(rows))?))
}

fn held_out(run: &Run, model: &Model, base: &Base) -> Result<[Vec<Outputs>; 2]> {
    let validation = outputs(run, model, "Validating the bundle", &base.validation)?;
    let certify = match run.dataset.certify.len() {
        0 => Vec::new(),
        _ => {
            let depths = base.depths(run, "certify", &run.dataset.certify)?;
            outputs(run, model, "Certifying the bundle", &depths)?
        }
    };
    Ok([validation, certify])
}
