//! A PyTorch network's safetensors file, which must fit the network that is built from it exactly.

use std::collections::BTreeMap;

use burn::tensor::{DType, TensorData};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::WeightsError;

pub(super) struct TorchFile<'a> {
    unused: BTreeMap<String, TensorView<'a>>,
    first_fault: Option<WeightsError>,
}

impl<'a> TorchFile<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, WeightsError> {
        let file = SafeTensors::deserialize(bytes)?;
        let tensors = file.tensors().into_iter();
        let unused = tensors
            .filter(|(name, _)| !name.ends_with(".num_batches_tracked"))
            .collect();
        Ok(Self {
            unused,
            first_fault: None,
        })
    }

    /// A file without a classifier is found out when that is taken.
    pub(super) fn classes(&self) -> usize {
        let bias = ["fc.bias", "classifier.bias"]
            .iter()
            .find_map(|&name| self.unused.get(name));
        bias.map_or(1, |bias| bias.shape().iter().product::<usize>().max(1))
    }

    pub(super) fn has(&self, name: &str, shape: &[usize]) -> bool {
        self.unused
            .get(name)
            .is_some_and(|tensor| tensor.shape() == shape)
    }

    /// A fault gives nothing now, and an error from `finish`.
    pub(super) fn take(&mut self, name: &str, shape: &[usize]) -> Option<TensorData> {
        let data = self
            .unused
            .remove(name)
            .ok_or_else(|| WeightsError::Missing(name.to_owned()));
        let data = data.and_then(|tensor| as_f32(name, &tensor, shape));
        data.map_err(|fault| self.first_fault.get_or_insert(fault))
            .ok()
    }

    pub(super) fn ignore(&mut self, layer: &str) {
        self.unused
            .retain(|name, _| !name.starts_with(&format!("{layer}.")));
    }

    /// Tensors to spare are a fault too: a ResNet-34's file holds all of a ResNet-18's.
    pub(super) fn finish(mut self) -> Result<(), WeightsError> {
        let extra = self
            .unused
            .pop_first()
            .map(|(name, _)| WeightsError::Extra(name));
        self.first_fault.or(extra).map_or(Ok(()), Err)
    }
}

fn as_f32(name: &str, tensor: &TensorView, shape: &[usize]) -> Result<TensorData, WeightsError> {
    let mismatch = |cause: String| Err(WeightsError::Mismatch(format!("{name} {cause}")));
    if tensor.shape() != shape {
        return mismatch(format!("has the shape {:?}, not {shape:?}", tensor.shape()));
    }
    let dtype = match tensor.dtype() {
        Dtype::F64 => DType::F64,
        Dtype::F32 => DType::F32,
        Dtype::F16 => DType::F16,
        Dtype::BF16 => DType::BF16,
        other => return mismatch(format!("holds {other}, not floating-point numbers")),
    };
    Ok(TensorData::from_bytes_vec(tensor.data().to_vec(), shape.to_vec(), dtype).convert::<f32>())
}
