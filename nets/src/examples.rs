//! What a fit reads: rows that may come from memory, from disk, or from other networks.

use burn::tensor::{Device, Tensor, TensorData};

use crate::{Net, Random, Rows};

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
        batch: &[usize],
        mut training: Option<&mut Random>,
        device: &Device,
    ) -> Result<Tensor<1>, ReadError> {
        let labels = batch
            .iter()
            .map(|&image| self.labels[image] as i32)
            .collect();
        let labels = Tensor::from_data(TensorData::new::<i32, _>(labels, [batch.len()]), device);
        let rows = self.examples.rows(batch, training.as_deref_mut())?;
        Ok(network.loss(rows.into_tensor(device), labels, training))
    }

    /// The network's loss on all of them, in evaluation mode.
    pub fn mean_loss(&self, network: &impl Net, device: &Device) -> Result<f32, ReadError> {
        let mut total = 0.0;
        for batch in Rows::batches(self.labels.len()) {
            total += self
                .loss(network, &batch, None, device)?
                .into_scalar::<f32>()
                * batch.len() as f32;
        }
        Ok(total / self.labels.len() as f32)
    }
}
