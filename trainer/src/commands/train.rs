//! `candor train`: from a recipe to a run's folder.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use candor_nets::{Device, Ensemble, Model, Weights};
use candor_shared::evidence::Evidence;
use candor_shared::manifest::{BACKBONE_FILE, ENSEMBLE_FILE, FORMAT_VERSION, Manifest};
use candor_shared::method::Method;
use candor_shared::outputs::{Outputs, Rules};
use candor_shared::preprocessing::Preprocessing;
use candor_shared::recommend;
use candor_shared::temperature::Temperature;
use clap::Args;
use futures::executor::block_on;

use crate::cache::cached;
use crate::dataset::Split;
use crate::output::results::Results;
use crate::output::{self, BundleFiles};
use crate::pretrained::Pretrained;
use crate::progress::Progress;
use crate::recipe::{self, Recipe};
use crate::run_folder::RunFolder;
use crate::sample;
use crate::stages::{Fitter, base, cascade, heads};

#[derive(Args)]
pub(crate) struct Train {
    /// "default", or a TOML file of the keys that differ from it
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    recipe: String,
    /// Change one key of the recipe, as in --set cascade.score=paper
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The run's folder
    #[arg(long, value_name = "DIR", default_value = super::DEFAULT_RUN)]
    out: PathBuf,
    /// The seed of every random choice, in place of the recipe's
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Read the pretrained ResNet-18 from this safetensors file, and download nothing
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
}

impl Train {
    pub(crate) fn run(&self) -> Result<()> {
        let mut recipe = recipe::resolve(&self.recipe, &self.settings)?;
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        let folder = RunFolder::claim(&self.out)?;
        let pretrained = Pretrained::load(self.weights.as_deref(), &Device::flex())?;
        let results = train(&recipe, pretrained, &folder)?;

        write!(stdout(), "\n{}", output::table::render(&results))?;
        let report = self.out.join(output::REPORT);
        eprintln!("\nThe reliability diagrams are in {}", report.display());
        Ok(())
    }
}

fn train(recipe: &Recipe, pretrained: Pretrained, folder: &RunFolder) -> Result<Results> {
    let dataset = sample::load(recipe.data.share)?;
    let classes = dataset.classes.len();
    let fitter = Fitter {
        seed: recipe.seed,
        classes,
        device: Device::flex(),
    };
    let preprocessing = Preprocessing::imagenet(dataset.image_size, recipe.base.input_size);
    let architecture = recipe.architecture(classes);

    let base_inputs = (
        &pretrained.sha256,
        recipe.seed,
        &recipe.data,
        &recipe.base,
        recipe.cascade.scoring_epoch,
    );
    let base = cached(&folder.cache(), "base", &base_inputs, || {
        base::tune(
            &fitter,
            pretrained.network,
            &dataset,
            &preprocessing,
            recipe,
        )
    })?;
    let features = base.features(&dataset);
    let heads = heads::train_heads(&fitter, features, recipe)?;
    let metamodels = heads::train_metamodels(&fitter, &heads, features, &architecture, recipe)?;
    let (later_members, training_sets) =
        cascade::train_members(&fitter, features, &base.early_answers, recipe)?;

    // From here on, every number comes from the bytes that the bundle holds.
    let ensemble = Ensemble {
        heads,
        metamodels,
        later_members,
    }
    .save();
    let mut files = BundleFiles::default();
    files.add(BACKBONE_FILE, base.weights.clone());
    files.add(ENSEMBLE_FILE, ensemble.clone());
    let model = Model::load(
        &architecture,
        classes,
        base.weights,
        ensemble,
        &fitter.device,
    )?;

    let methods = Method::all(architecture.heads);
    let validation = block_on(model.outputs_of_features(&base.validation_features))?;
    let validation = dataset.validation.labelled(validation);
    let rules = Rules {
        temperature: fit_temperature(&validation),
        cascade: recipe.cascade.at_run_time(),
    };
    let scores = recommend::validation_scores(&validation, &methods, &rules);
    let recommended_method = recommend::best(&scores);

    // Everything is decided, so the test images can only report.
    let evidence = Evidence::new(
        &test(&model, &dataset.test, &preprocessing)?,
        &methods,
        &rules,
    )?;
    files.add_evidence(&evidence)?;
    let examples = files.add_examples(&dataset)?;
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        dataset: dataset.credit.clone(),
        classes: dataset.classes.clone(),
        preprocessing,
        architecture,
        rules,
        recommended_method,
        examples,
        files: files.checksums(),
        seed: recipe.seed.into(),
        recipe: serde_json::to_value(recipe)?,
        reference_output: block_on(model.reference_output(&preprocessing))?,
    };
    let results = Results::new(&manifest, &dataset, &evidence, &scores, training_sets);
    folder.publish(&output::run_files(
        files, &manifest, &evidence, &results, recipe,
    )?)?;
    Ok(results)
}

fn fit_temperature(validation: &[(Outputs, usize)]) -> Temperature {
    let rows = Vec::from_iter(
        validation
            .iter()
            .map(|(outputs, label)| (&outputs.base, *label)),
    );
    let (temperature, warning) = Temperature::fit(&rows);
    if let Some(warning) = warning {
        eprintln!("warning: {warning}");
    }
    temperature
}

fn test(
    model: &Model,
    split: &Split,
    preprocessing: &Preprocessing,
) -> Result<Vec<(Outputs, usize)>> {
    let mut progress = Progress::new("Testing the bundle", split.len());
    let mut outputs = Vec::new();
    for inputs in split.input_batches(preprocessing) {
        outputs.extend(block_on(model.outputs(&inputs))?);
        progress.advance(inputs.len());
    }
    progress.finish();
    Ok(split.labelled(outputs))
}
