//! Tunes the backbone's last stage, then freezes it and computes its features once.

use anyhow::Result;
use candor_nets::{Labelled, ResNet, Rows, Weights};
use candor_shared::preprocessing::Preprocessing;
use candor_shared::probability::Answer;
use serde::{Deserialize, Serialize};

use super::Fitter;
use crate::dataset::{Dataset, Split};
use crate::progress::Progress;
use crate::recipe::Recipe;

#[derive(Serialize, Deserialize)]
pub(crate) struct TunedBase {
    /// The contents of the bundle's backbone file.
    pub(crate) weights: Vec<u8>,
    pub(crate) train_features: Rows,
    pub(crate) validation_features: Rows,
    /// Its answers on the training images at the scoring epoch, before it had memorised them.
    pub(crate) early_answers: Vec<Answer>,
}

impl TunedBase {
    /// The training and validation images, as the networks on top of the backbone see them.
    pub(crate) fn features<'a>(&'a self, dataset: &'a Dataset) -> [Labelled<'a>; 2] {
        [
            Labelled::all(&self.train_features, &dataset.train.labels),
            Labelled::all(&self.validation_features, &dataset.validation.labels),
        ]
    }
}

pub(crate) fn tune(
    fitter: &Fitter,
    pretrained: ResNet,
    dataset: &Dataset,
    preprocessing: &Preprocessing,
    recipe: &Recipe,
) -> Result<TunedBase> {
    let device = &fitter.device;
    let mut network = pretrained.rounded();

    // The early stages never change, so each image passes through them once.
    let images = dataset.train.len() + dataset.validation.len();
    let mut progress = Progress::new("Running the frozen stages", images);
    let activations = [&dataset.train, &dataset.validation].map(|split: &Split| {
        let batches = split.input_batches(preprocessing).map(|inputs| {
            let activations = network.early_activations(&inputs, device);
            progress.advance(inputs.len());
            activations
        });
        Rows::from_iter(batches.flatten())
    });
    progress.finish();

    let train = Labelled::all(&activations[0], &dataset.train.labels);
    let validation = Labelled::all(&activations[1], &dataset.validation.labels);
    let mut early_answers = Ok(Vec::new());
    network.last = fitter.fit(
        "the base model",
        |random| {
            network
                .last
                .clone()
                .with_classes(fitter.classes, random, device)
        },
        [train, validation],
        &recipe.base.fit_settings(),
        |epoch, snapshot| {
            if epoch == recipe.cascade.scoring_epoch.get() {
                early_answers = fitter.answers(snapshot, train);
            }
        },
    )?;

    let mut progress = Progress::new("Computing features", images);
    let [train_features, validation_features] = activations.map(|rows| {
        let batches = rows.into_batches().map(|batch| {
            let features = network.last.features(&batch, device);
            progress.advance(batch.len());
            features
        });
        Rows::from_iter(batches.flatten())
    });
    progress.finish();

    Ok(TunedBase {
        weights: network.save(),
        train_features,
        validation_features,
        early_answers: early_answers?,
    })
}
