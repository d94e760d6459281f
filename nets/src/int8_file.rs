//! A safetensors file whose convolutions are int8: each `NAME` has a `NAME.scale`, with one f32 for each filter.

use std::borrow::Cow;

use burn::tensor::f16;
use bytemuck::{cast_slice, pod_collect_to_vec};
use candor_kernels::int8::{expand, quantise};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::WeightsError;

const SCALE: &str = ".scale";

type Entry<'a> = (String, Dtype, Vec<usize>, Cow<'a, [u8]>);

/// Compresses a file in f32. Convolutions become int8, and all else f16.
pub(crate) fn compress(exact: &[u8]) -> Result<Vec<u8>, WeightsError> {
    let mut entries: Vec<Entry> = Vec::new();
    for (name, tensor) in SafeTensors::deserialize(exact)?.iter() {
        let (values, shape) = (
            pod_collect_to_vec::<_, f32>(tensor.data()),
            tensor.shape().to_vec(),
        );
        if let [filters, _, _, _] = shape[..] {
            let (scales, steps) = quantise(&values, filters);
            entries.push((
                format!("{name}{SCALE}"),
                Dtype::F32,
                vec![filters],
                cast_slice(&scales).to_vec().into(),
            ));
            entries.push((
                name.to_owned(),
                Dtype::I8,
                shape,
                cast_slice(&steps).to_vec().into(),
            ));
        } else {
            let halves = Vec::from_iter(values.into_iter().map(f16::from_f32));
            entries.push((
                name.to_owned(),
                Dtype::F16,
                shape,
                cast_slice(&halves).to_vec().into(),
            ));
        }
    }
    write(&entries)
}

/// Expands a file into one that Burn can load. One without int8 is left as it is.
pub(crate) fn decompress(bytes: Vec<u8>) -> Result<Vec<u8>, WeightsError> {
    let file = SafeTensors::deserialize(&bytes)?;
    if file.iter().all(|(_, tensor)| tensor.dtype() != Dtype::I8) {
        return Ok(bytes);
    }
    let mut entries: Vec<Entry> = Vec::new();
    for (name, tensor) in file.iter().filter(|(name, _)| !name.ends_with(SCALE)) {
        let shape = tensor.shape().to_vec();
        if tensor.dtype() != Dtype::I8 {
            entries.push((name.to_owned(), tensor.dtype(), shape, tensor.data().into()));
            continue;
        }
        let scales = file.tensor(&format!("{name}{SCALE}"))?;
        if scales.dtype() != Dtype::F32
            || shape.get(..1) != Some(scales.shape())
            || shape.contains(&0)
        {
            return Err(WeightsError::Mismatch(format!(
                "{name} has not one scale for each filter"
            )));
        }
        let values = expand(
            &pod_collect_to_vec(scales.data()),
            cast_slice(tensor.data()),
        );
        entries.push((
            name.to_owned(),
            Dtype::F32,
            shape,
            cast_slice(&values).to_vec().into(),
        ));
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
