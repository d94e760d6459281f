//! Tells images of anything else from those of the model's classes.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor};
use candor_calibration::novelty::REFUSED;
use candor_onnx::Value;

use crate::graph::linear;
use crate::{Net, Random};

/// A linear classifier of two classes: the model's own, and anything else.
#[derive(Module, Debug)]
pub struct Refusal {
    layer: Linear,
}

impl Refusal {
    /// One with random weights, for so many features.
    pub fn new(features: usize, random: &mut Random, device: &Device) -> Self {
        let layer = random.linear(features, 2, device);
        Self { layer }
    }

    /// What it adds to each image's novelty: [`REFUSED`] or 0.
    pub(crate) fn penalty(&self, features: Tensor<2>) -> Tensor<2> {
        let logits = self.layer.forward(features);
        let [own, other] = [0, 1].map(|class| logits.clone().narrow(1, class, 1));
        other.greater(own).float() * REFUSED
    }

    /// The twin of [`Self::penalty`].
    pub(crate) fn graph(&self, features: &Value) -> Value {
        let logits = linear(&self.layer, features);
        logits
            .narrow(1, 1, 1)
            .exceeds(logits.narrow(1, 0, 1))
            .select(f64::from(REFUSED), 0.0)
    }
}

impl Net for Refusal {
    fn forward(&self, features: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        self.layer.forward(features)
    }
}
