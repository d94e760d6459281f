//! The update rules, as PyTorch and AdaBelief's authors compute them.
//!
//! Burn has no AdaBelief, and restores its own optimisers' state to the process's default device,
//! which in a GPU build may not exist.

use burn::module::{Module, ModuleMapper, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Tensor, TensorData};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::device::is_cpu;
use crate::mixed_precision;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;

/// The rule by which a gradient updates the weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// With momentum and no dampening. Weight decay is added to the gradient.
    Sgd,
    AdamW,
    /// AdaBelief with decoupled weight decay, and no rectification.
    AdaBelief,
}

/// On the CPU, a parameter is updated in parts of this size, which stay in the cache and share out among threads.
const PART: usize = 16_384;

/// The running means that an optimiser keeps, in the order in which it meets the parameters and their parts.
#[derive(Default)]
pub(crate) struct Moments(Vec<Tensor<1>>);

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) optimiser: Optimiser,
    /// Counting from 1.
    pub(crate) number: usize,
    pub(crate) rate: f64,
    pub(crate) momentum: f64,
    pub(crate) weight_decay: f64,
}

impl Moments {
    pub(crate) fn step<M: Module>(
        &mut self,
        network: M,
        gradients: GradientsParams,
        step: Step,
    ) -> M {
        let before = std::mem::take(&mut self.0).into_iter();
        network.map(&mut Update {
            step,
            gradients,
            before,
            after: &mut self.0,
        })
    }

    pub(crate) fn save(&self) -> Vec<ByteBuf> {
        let bytes = |moment: &Tensor<1>| ByteBuf::from(moment.to_data().as_bytes());
        self.0.iter().map(bytes).collect()
    }

    pub(crate) fn load(saved: Vec<ByteBuf>, device: &Device) -> Self {
        let tensor = |bytes: ByteBuf| {
            let shape = [bytes.len() / size_of::<f32>()];
            Tensor::from_data(
                TensorData::from_bytes_vec(bytes.into_vec(), shape, DType::F32),
                device,
            )
        };
        Self(saved.into_iter().map(tensor).collect())
    }
}

struct Update<'a> {
    step: Step,
    gradients: GradientsParams,
    before: std::vec::IntoIter<Tensor<1>>,
    after: &'a mut Vec<Tensor<1>>,
}

impl ModuleMapper for Update<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = self.gradients.remove::<D>(parameter.id) else {
            return parameter;
        };
        let (id, weights, mapper) = parameter.consume();
        let shape = weights.dims();
        let [weights, gradient] = [weights.inner(), gradient].map(|all| all.flatten::<1>(0, D - 1));
        let weights = match is_cpu(&weights.device()) {
            true => self.in_parts(&weights, &gradient),
            false => self.whole(weights, mixed_precision::unscaled(gradient)),
        };
        let weights = weights.reshape(shape);
        Param::from_mapped_value(id, Tensor::from_inner(weights).require_grad(), mapper)
    }
}

impl Update<'_> {
    fn in_parts(&mut self, weights: &Tensor<1>, gradient: &Tensor<1>) -> Tensor<1> {
        let (size, step) = (weights.dims()[0], self.step);
        let parts = Vec::from_iter((0..size).step_by(PART).map(|start| {
            let cut = |all: &Tensor<1>| all.clone().narrow(0, start, PART.min(size - start));
            let moments = self.before.by_ref().take(step.moments());
            (cut(weights), cut(gradient), Vec::from_iter(moments))
        }));
        let update = |(weights, gradient, mut moments)| {
            (step.update(weights, gradient, &mut moments), moments)
        };
        let (parts, moments): (Vec<_>, Vec<Vec<_>>) = parts.into_par_iter().map(update).unzip();
        self.after.extend(moments.into_iter().flatten());
        Tensor::cat(parts, 0)
    }

    /// Without cuts, a GPU fuses the update into one kernel.
    fn whole(&mut self, weights: Tensor<1>, gradient: Tensor<1>) -> Tensor<1> {
        let mut moments = Vec::from_iter(self.before.by_ref().take(self.step.moments()));
        let weights = self.step.update(weights, gradient, &mut moments);
        self.after.extend(moments);
        weights
    }
}

impl Step {
    /// How many running means it keeps for each weight.
    fn moments(self) -> usize {
        match self.optimiser {
            Optimiser::Sgd => 1,
            Optimiser::AdamW | Optimiser::AdaBelief => 2,
        }
    }

    /// `moments` is empty before the first step.
    fn update(
        self,
        weights: Tensor<1>,
        gradient: Tensor<1>,
        moments: &mut Vec<Tensor<1>>,
    ) -> Tensor<1> {
        let Self {
            optimiser,
            number,
            rate,
            momentum,
            weight_decay,
        } = self;
        let mut before = std::mem::take(moments).into_iter();
        // Decays the next moment, which starts at zero, and adds to it.
        let mut advance = |decay: f32, addition: Tensor<1>| {
            let moment = match before.next() {
                Some(moment) => moment * decay + addition,
                None => addition,
            };
            moments.push(moment.clone());
            moment
        };
        if optimiser == Optimiser::Sgd {
            let velocity = advance(momentum as f32, weights.clone() * weight_decay + gradient);
            return weights - velocity * rate;
        }
        let [first, second] = BETAS;
        let mean = advance(first, gradient.clone() * (1.0 - first));
        let variance = match optimiser {
            Optimiser::AdaBelief => advance(
                second,
                (gradient - mean.clone()).square() * (1.0 - second) + EPSILON,
            ),
            _ => advance(second, gradient.square() * (1.0 - second)),
        };
        let [mean_bias, variance_bias] =
            BETAS.map(|beta| 1.0 - f64::from(beta).powi(number as i32));
        let deviation = variance.sqrt() * variance_bias.sqrt().recip() + EPSILON;
        weights * (1.0 - rate * weight_decay) - mean * (rate / mean_bias) / deviation
    }
}
