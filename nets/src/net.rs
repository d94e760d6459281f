//! What all networks have in common.

use burn::module::Module;
use burn::tensor::{Device, Tensor};

use crate::device::is_cpu;
use crate::{InferenceError, Random, Rows, Targets};

/// A network from one row of numbers for each image to another, such as its logits.
pub trait Net: Module + 'static {
    /// `training` supplies dropout's masks. Without it, nothing is dropped.
    fn forward(&self, rows: Tensor<2>, training: Option<&mut Random>) -> Tensor<2>;

    /// What fitting lowers.
    fn loss(&self, rows: Tensor<2>, targets: &Targets, training: Option<&mut Random>) -> Tensor<1> {
        targets.loss(self.forward(rows, training))
    }

    /// Made ready to evaluate many batches, with the weights that it has now.
    fn frozen(&self, device: &Device) -> Frozen {
        let network = self.clone();
        Frozen::new(device, move |rows| network.forward(rows, None))
    }

    /// Evaluates a single batch.
    fn apply(&self, rows: Rows, device: &Device) -> Rows {
        self.frozen(device).apply(rows)
    }
}

/// A network that has been made ready to evaluate many batches.
pub struct Frozen {
    forward: Box<dyn Fn(Tensor<2>) -> Tensor<2>>,
    device: Device,
}

impl Frozen {
    pub(crate) fn new(device: &Device, forward: impl Fn(Tensor<2>) -> Tensor<2> + 'static) -> Self {
        Self {
            forward: Box::new(forward),
            device: device.clone(),
        }
    }

    /// Evaluates one batch, and waits for the result.
    pub fn apply(&self, rows: Rows) -> Rows {
        let images = rows.iter().count();
        // A GPU would tune other kernels for a short batch, which takes long and has not been checked.
        if images < Rows::BATCH && !is_cpu(&self.device) {
            return self.apply(rows.cycled(Rows::BATCH)).cycled(images);
        }
        Rows::read(self.forward(rows.into_tensor(&self.device)))
    }

    /// As [`Self::apply`], without blocking, which a browser's GPU does not allow.
    pub async fn apply_async(&self, rows: Rows) -> Result<Rows, InferenceError> {
        Rows::read_async(self.forward(rows.into_tensor(&self.device))).await
    }

    pub(crate) fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        (self.forward)(rows)
    }
}
