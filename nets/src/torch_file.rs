//! A PyTorch network's safetensors file, which must fit the network that is built from it exactly.

use std::collections::BTreeMap;

use burn::tensor::TensorData;
use safetensors::SafeTensors;
use safetensors::tensor::TensorView;

use crate::{WeightsError, int8_file};

pub(crate) struct TorchFile<'a> {
    file: SafeTensors<'a>,
    unused: BTreeMap<String, TensorView<'a>>,
    first_fault: Option<WeightsError>,
}

impl<'a> TorchFile<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self, WeightsError> {
        let file = SafeTensors::deserialize(bytes)?;
        let tensors = int8_file::tensors(&file).into_iter();
        let unused = tensors
            .filter(|(name, _)| !name.ends_with(".num_batches_tracked"))
            .collect();
        Ok(Self {
            file,
            unused,
            first_fault: None,
        })
    }

    /// A file without a classifier is found out when that is taken.
    pub(crate) fn classes(&self) -> usize {
        let bias = ["fc.bias", "classifier.bias"]
            .iter()
            .find_map(|&name| self.unused.get(name));
        bias.map_or(1, |bias| bias.shape().iter().product::<usize>().max(1))
    }

    pub(crate) fn has(&self, name: &str, shape: &[usize]) -> bool {
        self.unused
            .get(name)
            .is_some_and(|tensor| tensor.shape() == shape)
    }

    /// A fault gives nothing now, and an error from `finish`.
    pub(crate) fn take(&mut self, name: &str, shape: &[usize]) -> Option<TensorData> {
        Some(TensorData::new(
            self.take_values(name, shape)?,
            shape.to_vec(),
        ))
    }

    /// As [`Self::take`], in ordinary memory.
    pub(crate) fn take_values(&mut self, name: &str, shape: &[usize]) -> Option<Vec<f32>> {
        let values = match self.unused.remove(name) {
            None => Err(WeightsError::Missing(name.to_owned())),
            Some(tensor) if tensor.shape() != shape => Err(WeightsError::Mismatch(format!(
                "{name} has the shape {:?}, not {shape:?}",
                tensor.shape()
            ))),
            Some(_) => int8_file::values(&self.file, name),
        };
        values
            .map_err(|fault| self.first_fault.get_or_insert(fault))
            .ok()
    }

    pub(crate) fn ignore(&mut self, layer: &str) {
        self.unused
            .retain(|name, _| !name.starts_with(&format!("{layer}.")));
    }

    /// Tensors to spare are a fault too: a ResNet-34's file holds all of a ResNet-18's.
    pub(crate) fn finish(mut self) -> Result<(), WeightsError> {
        let extra = self
            .unused
            .pop_first()
            .map(|(name, _)| WeightsError::Extra(name));
        self.first_fault.or(extra).map_or(Ok(()), Err)
    }
}
