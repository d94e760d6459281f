//! Against what `nets/tests/pytorch.py` wrote. `cargo xtask reference` runs both.

use std::fs;
use std::path::Path;

use candor_bundle::architecture::{Backbone, Stem};
use candor_nets::{
    Device, Fit, FitSettings, Head, Labelled, Net, Network, Optimiser, Random, Rows, Schedule,
    Weights,
};
use serde::Deserialize;

use crate::fit::run_to_end;

#[derive(Deserialize)]
struct Reference {
    inputs: Vec<Vec<f32>>,
    labels: Vec<usize>,
    learning_rate: f64,
    weight_decay: f64,
    /// Before each step on the whole batch.
    losses: Vec<f32>,
    logits: Vec<f32>,
}

impl Reference {
    /// Also gives the weights.
    fn read(folder: &Path, name: &str) -> (Self, Vec<u8>) {
        let read = |extension| {
            fs::read(folder.join(format!("{}.{extension}", name.to_lowercase()))).unwrap()
        };
        (
            serde_json::from_slice(&read("json")).unwrap(),
            read("safetensors"),
        )
    }

    fn train<M: Net>(&self, network: M, optimiser: Optimiser) -> Fit<M> {
        let settings = FitSettings {
            optimiser,
            schedule: Schedule::Steps {
                warm_up_epochs: 0,
                milestones: Vec::new(),
                factor: 1.0,
            },
            learning_rate: self.learning_rate,
            momentum: 0.9,
            weight_decay: self.weight_decay,
            epochs: self.losses.len(),
            batch_size: self.labels.len(),
            min_steps: 0,
        };
        let fit = Fit::new(
            network,
            &Vec::from_iter(0..self.labels.len()),
            settings,
            Random::new(0, "test"),
            &Device::flex(),
        );
        run_to_end(
            fit,
            [Labelled {
                examples: &Rows::from_iter(&self.inputs),
                labels: &self.labels,
            }; 2],
        )
        .unwrap()
    }

    /// The largest difference, as a share of the largest logit.
    fn logit_error(&self, network: &impl Net) -> f32 {
        let ours = Vec::from_iter(
            network
                .apply(Rows::from_iter(&self.inputs), &Device::flex())
                .iter()
                .flatten()
                .copied(),
        );
        assert_eq!(ours.len(), self.logits.len());
        largest(ours.iter().zip(&self.logits).map(|(a, b)| a - b))
            / largest(self.logits.iter().copied())
    }

    /// The largest difference, as a share of what training changed.
    fn loss_error(&self, ours: &[f32]) -> f32 {
        largest(ours.iter().zip(&self.losses).map(|(a, b)| a - b))
            / largest(self.losses.iter().map(|loss| loss - self.losses[0]))
    }
}

/// By size, with NaN above all.
fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f32::abs).max_by(f32::total_cmp).unwrap()
}

#[test]
#[ignore = "run `cargo xtask reference`"]
fn beside_pytorch_backbones_match_torchvision_in_evaluation_and_in_training() {
    let folder = candor_test_support::pytorch();
    for backbone in Backbone::ALL {
        for stem in [Stem::Imagenet, Stem::Small] {
            let (reference, weights) = Reference::read(&folder, &format!("{backbone:?}-{stem:?}"));
            let network = Network::pretrained(
                backbone,
                stem,
                &weights,
                &mut Random::new(0, "test"),
                &Device::flex(),
            )
            .unwrap()
            .network;
            let logits = reference.logit_error(&network);
            let losses = reference.loss_error(
                reference
                    .train(network.body().clone(), Optimiser::Sgd)
                    .losses(),
            );
            println!(
                "{backbone}, {stem:?}: logits off by {logits:.1e}, a step's gain by {losses:.1e}"
            );
            assert!(logits < 1e-4 && losses < 0.05);
        }
    }
}

#[test]
#[ignore = "run `cargo xtask reference`"]
fn beside_pytorch_optimisers_take_the_reference_implementations_steps() {
    let folder = candor_test_support::pytorch();
    for optimiser in [Optimiser::Sgd, Optimiser::AdamW, Optimiser::AdaBelief] {
        let (reference, weights) = Reference::read(&folder, &format!("{optimiser:?}"));
        let head = Head::new(
            [6, 3],
            &[],
            0.0,
            &mut Random::new(0, "test"),
            &Device::flex(),
        )
        .load(weights)
        .unwrap();
        let fit = reference.train(head, optimiser);
        let (losses, logits) = (
            reference.loss_error(fit.losses()),
            reference.logit_error(&fit.finish()),
        );
        println!("{optimiser:?}: losses off by {losses:.1e}, the last logits by {logits:.1e}");
        assert!(losses < 1e-4 && logits < 1e-4);
    }
}
