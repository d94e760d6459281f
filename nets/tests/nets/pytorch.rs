//! Against what `tests/reference/networks.py` wrote.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::sync::LazyLock;

use candor_bundle::architecture::{Backbone, Stem};
use candor_nets::{
    Device, Fit, FitSettings, Head, LabelledExamples, Loss, Net, Network, Optimiser, Random, Rows,
    Schedule, Weights,
};
use flate2::read::GzDecoder;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Deserialize;

use crate::fit::run_to_end;

static REFERENCES: LazyLock<HashMap<String, Reference>> = LazyLock::new(|| {
    let file = File::open(candor_test_support::reference("networks.json.gz")).unwrap();
    serde_json::from_reader(BufReader::new(GzDecoder::new(file))).unwrap()
});

#[derive(Deserialize)]
struct Reference {
    /// Each tensor's name, shape and range. The first has the seed 1.
    tensors: Vec<(String, Vec<usize>, f64, f64)>,
    input_shape: [usize; 2],
    learning_rate: f64,
    weight_decay: f64,
    /// The loss before each step on the whole batch.
    losses: Vec<f32>,
    logits: Vec<f32>,
}

/// SplitMix64 of each position, as the script has it.
fn uniform(seed: u64, count: usize, low: f64, high: f64) -> Vec<f32> {
    let value = |position: u64| {
        let bits = position + (seed << 32);
        let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (low + (high - low) * (bits >> 40) as f64 / f64::from(1 << 24)) as f32
    };
    (0..count as u64).map(value).collect()
}

impl Reference {
    fn weights(&self) -> Vec<u8> {
        let values = (1..).zip(&self.tensors);
        let values = Vec::from_iter(values.map(|(seed, (_, shape, low, high))| {
            uniform(seed, shape.iter().product(), *low, *high)
        }));
        let tensors = self
            .tensors
            .iter()
            .zip(&values)
            .map(|((name, shape, ..), values)| {
                (
                    name,
                    TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))
                        .unwrap(),
                )
            });
        safetensors::serialize(tensors, None).unwrap()
    }

    fn inputs(&self) -> Rows {
        let [images, width] = self.input_shape;
        uniform(0, images * width, -2.0, 2.0)
            .chunks(width)
            .collect()
    }

    fn train<M: Net>(&self, network: M, optimiser: Optimiser) -> Fit<M> {
        let labels = Vec::from_iter((0..self.input_shape[0]).map(|image| image % 3));
        let settings = FitSettings {
            loss: Loss::CROSS_ENTROPY,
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
            batch_size: labels.len(),
            min_steps: 0,
        };
        let fit = Fit::new(
            network,
            &Vec::from_iter(0..labels.len()),
            settings,
            Random::new(0, "test"),
            &Device::flex(),
        );
        run_to_end(
            fit,
            [LabelledExamples {
                examples: &self.inputs(),
                labels: &labels,
            }; 2],
        )
        .unwrap()
    }

    /// The largest difference, as a share of the largest logit.
    fn logit_error(&self, network: &impl Net) -> f32 {
        let ours = Vec::from_iter(
            network
                .apply(self.inputs(), &Device::flex())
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
fn backbones_match_timm_and_torchvision_in_evaluation_and_in_training() {
    let small = [
        Backbone::Resnet18,
        Backbone::Densenet121,
        Backbone::Googlenet,
    ]
    .map(|backbone| (backbone, Stem::Small));
    for (backbone, stem) in Backbone::ALL
        .map(|backbone| (backbone, Stem::Imagenet))
        .into_iter()
        .chain(small)
    {
        let reference = &REFERENCES[&format!("{backbone:?}-{stem:?}").to_lowercase()];
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let network = Network::pretrained(backbone, stem, &reference.weights(), random, device)
            .unwrap()
            .network;
        let logits = reference.logit_error(&network);
        let losses = reference.loss_error(
            reference
                .train(network.body().clone(), Optimiser::Sgd)
                .losses(),
        );
        println!("{backbone}, {stem:?}: logits off by {logits:.1e}, a step's gain by {losses:.1e}");
        assert!(
            logits < 1e-4 && losses < 5e-3,
            "{backbone}, {stem:?}: {logits}, {losses}"
        );
    }
}

#[test]
fn optimisers_take_the_reference_implementations_steps() {
    for optimiser in [Optimiser::Sgd, Optimiser::AdamW, Optimiser::AdaBelief] {
        let reference = &REFERENCES[&format!("{optimiser:?}").to_lowercase()];
        let head = Head::new(
            [6, 3],
            &[],
            0.0,
            &mut Random::new(0, "test"),
            &Device::flex(),
        )
        .load(reference.weights())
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
