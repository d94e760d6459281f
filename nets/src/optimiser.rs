//! The update rules, as PyTorch and AdaBelief's authors compute them.
//!
//! Burn has no AdaBelief, and restores its own optimisers' state to the process's default device,
//! which in a GPU build may not exist.

use burn::module::{Module, ModuleMapper, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// With momentum and no dampening. Weight decay is added to the gradient.
    Sgd,
    AdamW,
    /// With decoupled weight decay, and no rectification.
    AdaBelief,
}

/// The running means that an optimiser keeps, in the order in which it meets the parameters.
#[derive(Default)]
pub(crate) struct Moments(Vec<Tensor<1>>);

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
        let flat = |tensor: Tensor<D>| tensor.flatten(0, D - 1);
        let weights = self
            .updated(flat(weights.inner()), flat(gradient))
            .reshape(shape);
        Param::from_mapped_value(id, Tensor::from_inner(weights).require_grad(), mapper)
    }
}

impl Update<'_> {
    fn updated(&mut self, weights: Tensor<1>, gradient: Tensor<1>) -> Tensor<1> {
        let Step {
            optimiser,
            number,
            rate,
            momentum,
            weight_decay,
        } = self.step;
        if optimiser == Optimiser::Sgd {
            let velocity = self.advance(momentum as f32, weights.clone() * weight_decay + gradient);
            return weights - velocity * rate;
        }
        let [first, second] = BETAS;
        let mean = self.advance(first, gradient.clone() * (1.0 - first));
        let variance = match optimiser {
            Optimiser::AdaBelief => self.advance(
                second,
                (gradient - mean.clone()).square() * (1.0 - second) + EPSILON,
            ),
            _ => self.advance(second, gradient.square() * (1.0 - second)),
        };
        let unbiased = |moment: Tensor<1>, beta: f32| moment / (1.0 - beta.powi(number as i32));
        let direction = unbiased(mean, first) / (unbiased(variance, second).sqrt() + EPSILON);
        weights * (1.0 - rate * weight_decay) - direction * rate
    }

    /// Decays the next moment, which starts at zero, and adds to it.
    fn advance(&mut self, decay: f32, addition: Tensor<1>) -> Tensor<1> {
        let moment = match self.before.next() {
            Some(moment) => moment * decay + addition,
            None => addition,
        };
        self.after.push(moment.clone());
        moment
    }
}
