//! Classic ensembles, which average whole models. They are measured for comparison, and not bundled.

use anyhow::Result;
use candor_calibration::combiners::average;
use candor_calibration::prediction::Prediction;
use candor_nets::{Network, Weights};

use super::base::{Base, Depths};
use super::fitting::Job;
use super::{Run, probabilities};
use crate::run::figures::Figures;

/// One model's name in files, its name for people, and all of it but the frozen stages.
type Model = (String, String, Network);

/// Each ensemble's members, and then the ensemble.
pub(crate) fn measure(run: &Run, base: &Base, test: &Depths) -> Result<Vec<Figures>> {
    let mut figures = Vec::new();
    for (name, title, models) in [
        (
            "checkpoints",
            "Checkpoints averaged",
            checkpoints(run, base)?,
        ),
        ("networks", "Networks averaged", networks(run, base)?),
    ] {
        if models.is_empty() {
            continue;
        }
        // The frozen stages are the same in all, so an ensemble needs them only once.
        let (shared, own) = (base.frozen.parameters(), base.rest.network.parameters());
        let mut each = Vec::new();
        for (name, title, network) in &models {
            let task = format!("Testing {name}");
            let logits = test
                .after_frozen
                .through(network, &run.device)?
                .stored(&run.cache, &task)?;
            let images = logits.collect(&task, |rows| probabilities(&rows))?;
            let rows = Vec::from_iter(images.iter().cloned().map(Prediction::from));
            figures.push(
                run.scorer()
                    .figures(name, title, &rows)?
                    .with_parameters(shared + own),
            );
            each.push(images);
        }
        let mean = |image: usize| {
            average(&Vec::from_iter(
                each.iter().map(|model| model[image].clone()),
            ))
            .into()
        };
        let rows = Vec::from_iter((0..run.dataset.test.len()).map(mean));
        let ensemble = run.scorer().figures(name, title, &rows)?;
        figures.push(ensemble.with_parameters(shared + own * models.len()));
    }
    Ok(figures)
}

fn checkpoints(run: &Run, base: &Base) -> Result<Vec<Model>> {
    let epochs = run
        .recipe
        .classic
        .checkpoints
        .iter()
        .map(|epoch| epoch.get());
    epochs
        .map(|epoch| {
            Ok((
                format!("epoch-{epoch}"),
                format!("After epoch {epoch}"),
                base.rest.after_epoch(epoch)?,
            ))
        })
        .collect()
}

fn networks(run: &Run, base: &Base) -> Result<Vec<Model>> {
    let train = |name: &str| -> Result<Network> {
        let job = Job {
            name,
            variant: "",
            feeds: [&base.train.after_frozen, &base.validation.after_frozen],
            images: &run.balanced_training_images(),
            settings: run.recipe.base.fit_settings(),
            constants: &[],
            snapshots: &[],
        };
        let (_, own) = run
            .start
            .network(name, &run.device)?
            .split(run.recipe.base.frozen_stages.get());
        Ok(run
            .fit(&job, |random| {
                own.with_classes(run.classes(), random, &run.device)
            })?
            .network)
    };
    let model = |number| {
        let network = if number == 1 {
            base.rest.network.clone()
        } else {
            train(&format!("network {number}"))?
        };
        Ok((
            format!("network-{number}"),
            format!("Network {number}"),
            network,
        ))
    };
    match run.recipe.classic.networks.get() {
        1 => Ok(Vec::new()),
        count => (1..=count).map(model).collect(),
    }
}
