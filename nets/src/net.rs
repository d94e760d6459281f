//! What all networks have in common.

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::tensor::{Device, Int, Tensor};

use crate::{Random, Rows};

/// A network from one row of numbers for each image to another, such as its logits.
pub trait Net: Module {
    /// `training` supplies dropout's masks. Without it, nothing is dropped.
    fn forward(&self, rows: Tensor<2>, training: Option<&mut Random>) -> Tensor<2>;

    /// What fitting lowers.
    fn loss(
        &self,
        rows: Tensor<2>,
        labels: Tensor<1, Int>,
        training: Option<&mut Random>,
    ) -> Tensor<1> {
        cross_entropy(self.forward(rows, training), labels)
    }

    /// Evaluates one batch.
    fn apply(&self, rows: Rows, device: &Device) -> Rows {
        Rows::read(self.forward(rows.into_tensor(device), None))
    }
}

pub(crate) fn cross_entropy(logits: Tensor<2>, labels: Tensor<1, Int>) -> Tensor<1> {
    CrossEntropyLossConfig::new()
        .init(&logits.device())
        .forward(logits, labels)
}
