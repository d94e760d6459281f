//! Classic ensembles, which average whole models. They are measured for comparison, and not bundled.

use anyhow::Result;
use candor_calibration::combiners::average;
use candor_calibration::prediction::Prediction;
use candor_nets::{FitSettings, Network, Weights};
use candor_training::{Fitting, Job, Sharing};

use super::Baseline;
use crate::recipe::ClassicRecipe;
use crate::run::figures::Figures;

/// One of the models that are averaged.
struct Voter {
    name: String,
    title: String,
    /// All of it but the frozen stages.
    network: Network,
}

/// The figures of each ensemble's members, and then of the ensemble.
pub(super) fn measure(
    baseline: &Baseline,
    recipe: &ClassicRecipe,
    settings: FitSettings,
) -> Result<Vec<Figures>> {
    let mut figures = Vec::new();
    for (name, title, voters) in [
        (
            "checkpoints",
            "Checkpoints averaged",
            checkpoints(baseline, recipe)?,
        ),
        (
            "networks",
            "Networks averaged",
            networks(baseline, recipe, &Fitting::Given(settings))?,
        ),
    ] {
        if voters.is_empty() {
            continue;
        }
        // The frozen stages are the same in all, so an ensemble needs them only once.
        let (whole, own) = (
            baseline.base.parameters(),
            baseline.base.fitted.network.parameters(),
        );
        let mut each = Vec::new();
        for Voter {
            name,
            title,
            network,
        } in &voters
        {
            let images =
                baseline
                    .fitter
                    .probabilities(name, network, &baseline.test.after_frozen)?;
            let rows = Vec::from_iter(images.iter().cloned().map(Prediction::from));
            figures.push(
                baseline
                    .scorer()
                    .figures(name, title, &rows)?
                    .with_parameters(whole),
            );
            each.push(images);
        }
        let mean = |image: usize| {
            average(&Vec::from_iter(
                each.iter().map(|model| model[image].clone()),
            ))
            .into()
        };
        let rows = Vec::from_iter((0..each[0].len()).map(mean));
        let ensemble = baseline.scorer().figures(name, title, &rows)?;
        figures.push(ensemble.with_parameters(whole + own * (voters.len() - 1)));
    }
    Ok(figures)
}

fn checkpoints(baseline: &Baseline, recipe: &ClassicRecipe) -> Result<Vec<Voter>> {
    let voter = |epoch: usize| {
        Ok(Voter {
            name: format!("epoch-{epoch}"),
            title: format!("After epoch {epoch}"),
            network: baseline.base.fitted.after_epoch(epoch)?,
        })
    };
    recipe
        .checkpoints
        .iter()
        .map(|epoch| voter(epoch.get()))
        .collect()
}

fn networks(
    &Baseline {
        fitter,
        base,
        validation,
        ..
    }: &Baseline,
    recipe: &ClassicRecipe,
    fitting: &Fitting,
) -> Result<Vec<Voter>> {
    let train = |name: &str| -> Result<Network> {
        let job = Job::new(
            name,
            &base.train.after_frozen,
            Some(&validation.after_frozen),
            fitting,
        );
        let layers = base.untrained(fitter, name, Sharing::FrozenStages)?;
        Ok(fitter.fit_member(&job, layers)?.network)
    };
    let voter = |number| {
        Ok(Voter {
            name: format!("network-{number}"),
            title: format!("Network {number}"),
            network: match number {
                1 => base.fitted.network.clone(),
                _ => train(&format!("network {number}"))?,
            },
        })
    };
    match recipe.networks.get() {
        1 => Ok(Vec::new()),
        count => (1..=count).map(voter).collect(),
    }
}
