//! A safetensors file whose large tensors are int8: each such `NAME` has a `NAME.scale`, with one f32 for each filter or row.

use std::borrow::Cow;

use burn::tensor::{DType, TensorData, f16};
use bytemuck::{cast_slice, pod_collect_to_vec};
use candor_kernels::int8::{expand, quantise};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::WeightsError;

const SCALE: &str = ".scale";

type Entry<'a> = (String, Dtype, Vec<usize>, Cow<'a, [u8]>);

/// Which tensors become int8. All others become f16.
#[derive(Clone, Copy)]
pub(crate) enum Quantised {
    Nothing,
    Convolutions,
    /// For matrices that have a row for each output, as PyTorch's do.
    ConvolutionsAndMatrices,
}

/// A file's tensors, without their scales.
pub(crate) fn tensors<'a>(file: &SafeTensors<'a>) -> Vec<(String, TensorView<'a>)> {
    let mut tensors = file.tensors();
    tensors.retain(|(name, _)| !name.ends_with(SCALE));
    tensors
}

/// One tensor's values, whatever it is stored as.
pub(crate) fn values(file: &SafeTensors, name: &str) -> Result<Vec<f32>, WeightsError> {
    let mismatch = |cause: &str| WeightsError::Mismatch(format!("{name} {cause}"));
    let tensor = file.tensor(name)?;
    let (shape, bytes) = (tensor.shape(), tensor.data());
    let dtype = match tensor.dtype() {
        Dtype::F32 => return Ok(pod_collect_to_vec(bytes)),
        Dtype::I8 => {
            let scales = file.tensor(&format!("{name}{SCALE}")).ok();
            let scales = scales.filter(|scales| {
                scales.dtype() == Dtype::F32
                    && shape.get(..1) == Some(scales.shape())
                    && !shape.contains(&0)
            });
            let scales = scales.ok_or_else(|| mismatch("has not one scale for each filter"))?;
            return Ok(expand(
                &pod_collect_to_vec(scales.data()),
                cast_slice(bytes),
            ));
        }
        Dtype::F64 => DType::F64,
        Dtype::F16 => DType::F16,
        Dtype::BF16 => DType::BF16,
        other => {
            return Err(mismatch(&format!(
                "holds {other}, not floating-point numbers"
            )));
        }
    };
    let data = TensorData::from_bytes_vec(bytes.to_vec(), shape.to_vec(), dtype).convert::<f32>();
    Ok(data.try_into_vec().expect("it was converted to f32"))
}

pub(crate) fn compress(file: &[u8], quantised: Quantised) -> Result<Vec<u8>, WeightsError> {
    let (file, mut entries) = (SafeTensors::deserialize(file)?, Vec::<Entry>::new());
    for (name, tensor) in tensors(&file) {
        let (values, shape) = (values(&file, &name)?, tensor.shape().to_vec());
        let largest = f16::MAX.to_f32();
        if !values.iter().all(|value| value.abs() <= largest) {
            return Err(WeightsError::TooLarge);
        }
        match (quantised, shape.len()) {
            (Quantised::Convolutions, 4) | (Quantised::ConvolutionsAndMatrices, 2 | 4) => {
                let (scales, steps) = quantise(&values, shape[0]);
                let scales = cast_slice(&scales).to_vec().into();
                entries.push((format!("{name}{SCALE}"), Dtype::F32, vec![shape[0]], scales));
                entries.push((name, Dtype::I8, shape, cast_slice(&steps).to_vec().into()));
            }
            _ => {
                let halves = Vec::from_iter(values.into_iter().map(f16::from_f32));
                entries.push((name, Dtype::F16, shape, cast_slice(&halves).to_vec().into()));
            }
        }
    }
    write(&entries)
}

pub(crate) fn has_int8(file: &[u8]) -> Result<bool, WeightsError> {
    let file = SafeTensors::deserialize(file)?;
    Ok(file.iter().any(|(_, tensor)| tensor.dtype() == Dtype::I8))
}

/// Expands a file into one that Burn can load. One without int8 is left as it is.
pub(crate) fn decompress(bytes: Vec<u8>) -> Result<Vec<u8>, WeightsError> {
    if !has_int8(&bytes)? {
        return Ok(bytes);
    }
    let file = SafeTensors::deserialize(&bytes)?;
    let mut entries: Vec<Entry> = Vec::new();
    for (name, tensor) in tensors(&file) {
        let (dtype, bytes) = match tensor.dtype() {
            Dtype::I8 => (
                Dtype::F32,
                cast_slice(&values(&file, &name)?).to_vec().into(),
            ),
            dtype => (dtype, tensor.data().into()),
        };
        entries.push((name, dtype, tensor.shape().to_vec(), bytes));
    }
    write(&entries)
}

fn write(entries: &[Entry]) -> Result<Vec<u8>, WeightsError> {
    let views = entries.iter().map(|(name, dtype, shape, bytes)| {
        Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?))
    });
    Ok(safetensors::serialize(
        views.collect::<Result<Vec<_>, SafeTensorError>>()?,
        None,
    )?)
}
