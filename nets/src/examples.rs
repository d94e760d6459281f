//! What a fit reads: rows that may come from memory, from disk, or from other networks.

use burn::tensor::{Device, Tensor};

use crate::{Loss, Net, Random, Rows};

/// Why examples could not be read.
pub type ReadError = Box<dyn std::error::Error + Send + Sync>;

/// One row for each image of a split.
pub trait Examples {
    /// `training` supplies augmentation's draws. Without it, the images are left as they are.
    fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows, ReadError>;
}

impl Examples for Rows {
    fn rows(&self, images: &[usize], _: Option<&mut Random>) -> Result<Rows, ReadError> {
        Ok(self.select(images))
    }
}

/// Examples with their true classes.
#[derive(Clone, Copy)]
pub struct LabelledExamples<'a> {
    pub examples: &'a dyn Examples,
    /// Each image's true class.
    pub labels: &'a [usize],
}

impl LabelledExamples<'_> {
    pub(crate) fn loss(
        &self,
        network: &impl Net,
        (batch, loss): (&[usize], Loss),
        mut training: Option<&mut Random>,
        device: &Device,
    ) -> Result<Tensor<1>, ReadError> {
        let labels = batch.iter().map(|&image| self.labels[image]).collect();
        let rows = self.examples.rows(batch, training.as_deref_mut())?;
        let (rows, targets) = loss.prepare(rows, labels, training.as_deref_mut(), device);
        Ok(network.loss(rows, &targets, training))
    }

    /// The network's cross-entropy on all of them, in evaluation mode.
    pub fn mean_loss(&self, network: &impl Net, device: &Device) -> Result<f32, ReadError> {
        let mut total = 0.0;
        for batch in Rows::batches(self.labels.len()) {
            total += self
                .loss(network, (&batch, Loss::CROSS_ENTROPY), None, device)?
                .into_scalar::<f32>()
                * batch.len() as f32;
        }
        Ok(total / self.labels.len() as f32)
    }
}
