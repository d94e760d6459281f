//! Holds a GPU's outputs and gradients against the CPU's. Autotune has chosen wrong kernels without any error.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Gradients, Tensor};
use candor_bundle::architecture::{EncoderKind, STAGES};

use super::Gpu;
use crate::mixed_precision;
use crate::rows::values_of;
use crate::{
    Encoder, Loss, Net, Network, Precision, Random, Rows, Stages, WeightsError, load_encoder,
};

/// The CPU computes so many pictures. The GPU gets copies of them, since autotune chooses by the size of the batch.
const PICTURES: usize = 8;
const OUTPUT_TOLERANCE: f64 = 0.01;
const GRADIENT_TOLERANCE: f64 = 0.1;

/// How a run uses its encoder.
#[derive(Clone, Copy)]
pub struct Workload {
    /// The side of its input.
    pub side: u32,
    pub frozen_stages: usize,
    pub classes: usize,
    /// The usual size of a training batch, and that of an epoch's last.
    pub batch_sizes: [usize; 2],
}

/// An encoder, some pictures, and what the CPU makes of them.
pub struct Trial {
    kind: EncoderKind,
    weights: Vec<u8>,
    workload: Workload,
    pictures: Rows,
    features: Rows,
    after_frozen: Rows,
    gradients: Vec<Vec<f32>>,
}

/// How far a GPU is from the CPU: the length of each difference, relative to that of the CPU's result.
#[derive(Debug, PartialEq)]
pub struct Agreement {
    pub outputs: f64,
    /// For the layer that differs most.
    pub gradients: f64,
    /// Whether it trains its convolutions in f16.
    pub is_mixed: bool,
    /// How far the gradients were in f16, if that was tried and given up.
    pub given_up: Option<f64>,
}

impl Agreement {
    /// Whether rounding explains both differences.
    pub fn holds(&self) -> bool {
        self.outputs <= OUTPUT_TOLERANCE && self.gradients <= GRADIENT_TOLERANCE
    }

    /// Takes f16 if that is offered and agrees, and otherwise f32. `gradients` is told which to try.
    fn find(outputs: f64, offers_f16: bool, mut gradients: impl FnMut(bool) -> f64) -> Self {
        let in_f16 = offers_f16.then(|| gradients(true));
        let agreed = in_f16.filter(|&distance| distance <= GRADIENT_TOLERANCE);
        Self {
            outputs,
            gradients: agreed.unwrap_or_else(|| gradients(false)),
            is_mixed: agreed.is_some(),
            given_up: in_f16.filter(|_| agreed.is_none()),
        }
    }
}

impl Trial {
    pub fn new(encoder: &dyn Encoder, workload: Workload) -> Result<Self, WeightsError> {
        let (kind, weights, cpu) = (
            encoder.kind(),
            encoder.save(Precision::F16)?,
            &Device::flex(),
        );
        let encoder = load_encoder(kind, weights.clone(), cpu)?;
        let random = &mut Random::new(0, "the pictures of a trial");
        let values = 3 * workload.side.pow(2);
        let picture = |_| Vec::from_iter((0..values).map(|_| 4.0 * random.uniform() as f32 - 2.0));
        let pictures: Rows = (0..PICTURES).map(picture).collect();
        let features = encoder.frozen(cpu).apply(pictures.clone());
        let mut trial = Self {
            after_frozen: match parts(&*encoder, workload, cpu).0 {
                Some(first) => first.apply(pictures.clone(), cpu),
                None => features.clone(),
            },
            gradients: Vec::new(),
            kind,
            weights,
            workload,
            pictures,
            features,
        };
        trial.gradients = trial.step(&*encoder, PICTURES, cpu);
        Ok(trial)
    }

    /// Compares the GPU, and leaves it with the fastest arithmetic that agrees.
    pub fn run(&self, gpu: &Gpu) -> Result<Agreement, WeightsError> {
        let device = &gpu.device;
        let encoder = &*load_encoder(self.kind, self.weights.clone(), device)?;
        let outputs = unless_it_fails(|| {
            let found = (encoder.frozen(device)).apply(self.pictures.cycled(Rows::BATCH));
            distance(found.values(), self.features.cycled(Rows::BATCH).values())
        });
        let offers_f16 = gpu.has_matrix_units && self.workload.frozen_stages < STAGES;
        Ok(Agreement::find(outputs, offers_f16, |in_f16| {
            mixed_precision::switch(in_f16);
            unless_it_fails(|| {
                let worst = |batch| {
                    let found = self.step(encoder, batch, device);
                    let each = found.iter().zip(&self.gradients);
                    each.map(|(found, expected)| distance(found, expected))
                        .fold(0.0, f64::max)
                };
                let [usual, last] = self.workload.batch_sizes.map(worst);
                usual.max(last)
            })
        }))
    }

    /// The gradients of one training step. Copies of the pictures change neither the mean loss nor a norm's statistics.
    fn step(&self, encoder: &dyn Encoder, batch: usize, device: &Device) -> Vec<Vec<f32>> {
        let random = &mut Random::new(0, "the classifier of a trial");
        let (rest, classes) = (
            parts(encoder, self.workload, device).1,
            self.workload.classes,
        );
        let network = rest.with_classes(classes, random, device);
        let network = network.without_kinks().train();
        let batch = batch.next_multiple_of(PICTURES);
        let labels = (0..batch).map(|image| image % PICTURES % classes);
        let (rows, targets) = Loss::CROSS_ENTROPY.prepare(
            self.after_frozen.cycled(batch),
            labels.collect(),
            None,
            &device.clone().autodiff(),
        );
        let loss = mixed_precision::scaled(network.loss(rows, &targets, None));
        let mut found = Collect(loss.backward(), vec![Vec::new()]);
        network.visit(&mut found);
        found.1
    }
}

/// A CNN's frozen stages, and what is trained after them. Any other encoder is frozen whole.
fn parts(encoder: &dyn Encoder, workload: Workload, device: &Device) -> (Option<Stages>, Network) {
    match encoder
        .as_cnn()
        .map(|cnn| cnn.split(workload.frozen_stages))
    {
        Some((first, rest)) => (Some(first), rest),
        None => (None, encoder.classifier(device)),
    }
}

/// Burn panics where a driver refuses a kernel.
fn unless_it_fails(distance: impl FnOnce() -> f64) -> f64 {
    catch_unwind(AssertUnwindSafe(distance)).unwrap_or(f64::INFINITY)
}

/// It is infinite if either holds a NaN.
pub(crate) fn distance(found: &[f32], expected: &[f32]) -> f64 {
    let square = |value: &f32| f64::from(*value).powi(2);
    let differences = found.iter().zip(expected).map(|(a, b)| square(&(a - b)));
    let length = expected.iter().map(square).sum::<f64>();
    match (differences.sum::<f64>() / length.max(f64::MIN_POSITIVE)).sqrt() {
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    }
}

/// The gradients of all biases and norms together, since some of those are nearly 0, and then each layer's own.
struct Collect(Gradients, Vec<Vec<f32>>);

impl ModuleVisitor for Collect {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let values = parameter.val();
        let gradient = values.is_require_grad().then(|| values.grad(&self.0));
        let gradient = gradient.flatten().map(mixed_precision::unscaled);
        match gradient.map(values_of) {
            Some(values) if D == 1 => self.1[0].extend(values),
            values => self.1.extend(values),
        }
    }
}

#[cfg(test)]
mod tests {
    use candor_bundle::architecture::{Backbone, Stem};

    use super::*;
    use crate::Cnn;

    /// The CPU stands in for the GPU, so the trial's own results are spoiled in place of the GPU's.
    fn agreement(spoil: impl FnOnce(&mut Trial)) -> Result<Agreement, WeightsError> {
        let (backbone, stem, device) = (Backbone::Resnet18, Stem::Imagenet, Device::flex());
        let network = Network::untrained(backbone, stem, 1, &mut Random::new(0, "test"), &device);
        let workload = Workload {
            side: 48,
            frozen_stages: 2,
            classes: 3,
            batch_sizes: [20, 3],
        };
        let mut trial = Trial::new(&Cnn::new(backbone, stem, network), workload)?;
        spoil(&mut trial);
        trial.run(&Gpu {
            device,
            name: String::new(),
            is_software: true,
            has_matrix_units: false,
        })
    }

    #[test]
    fn a_device_that_is_right_agrees_on_a_larger_batch() -> Result<(), WeightsError> {
        let found = agreement(|_| ())?;
        assert!(found.outputs < 1e-5 && found.gradients < 1e-3, "{found:?}");
        Ok(())
    }

    #[test]
    fn one_wrong_layer_or_picture_or_a_nan_is_found() -> Result<(), WeightsError> {
        let spoilers: [fn(&mut Trial); 3] = [
            |trial| (trial.gradients[4].iter_mut().step_by(9)).for_each(|tap| *tap = 0.0),
            |trial| trial.gradients[0][0] = f32::NAN,
            |trial| trial.features = trial.features.select(&[0, 1, 2, 3, 4, 5, 6, 6]),
        ];
        for spoil in spoilers {
            let found = agreement(spoil)?;
            assert!(!found.holds(), "{found:?}");
        }
        Ok(())
    }

    #[test]
    fn f16_gives_way_to_f32_where_it_disagrees_or_fails() {
        let find = |offers_f16, in_f16: fn() -> f64| {
            let gradients = |is_f16| if is_f16 { unless_it_fails(in_f16) } else { 0.0 };
            let found = Agreement::find(0.0, offers_f16, gradients);
            (found.holds(), found.is_mixed, found.given_up)
        };
        assert_eq!(find(true, || 0.01), (true, true, None));
        assert_eq!(find(true, || 0.5), (true, false, Some(0.5)));
        let failed = find(true, || panic!("no such kernel"));
        assert_eq!(failed, (true, false, Some(f64::INFINITY)));
        assert_eq!(find(false, || 0.01), (true, false, None));
    }
}
