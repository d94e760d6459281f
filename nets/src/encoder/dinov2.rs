//! DINOv2 ViT-S/14 as an encoder (Oquab et al. 2023).
//!
//! A picture is cut into patches of 14 px, and each becomes a token. Those and a class token pass twelve blocks and a last
//! layer norm. The features are the class token, and then the mean of the patches' tokens.

mod cpu;
mod graph;
mod layers;
mod positions;
mod tensors;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::rc::Rc;

use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::EncoderKind;
use candor_kernels::transformer::Dense;
use candor_onnx::Value;

use super::Encoder;
use crate::device::is_cpu;
use crate::int8_file::{self, Quantised};
use crate::{Frozen, Precision, Rows, WeightsError};
use layers::{Layers, Linear, PATCH, WIDTH};
use tensors::Places;

/// The pretrained transformer. It reads pictures whose side is any multiple of 14 px, and is never trained.
pub struct Dinov2 {
    /// It stays as it is stored, which in int8 is a quarter of the size, until it is run.
    file: Rc<[u8]>,
    parameters: usize,
}

impl Dinov2 {
    /// Reads a safetensors file with the names that `transformers` gives its tensors. [`Encoder::save`] keeps those.
    pub fn load(file: Vec<u8>) -> Result<Self, WeightsError> {
        Ok(Self {
            parameters: Layers::read(&file, drop)?.parameters,
            file: file.into(),
        })
    }

    /// `dense` builds one linear layer, and `run` gets the layers, a batch and its number of patches across.
    fn frozen_with<D: 'static>(
        &self,
        device: &Device,
        dense: impl Fn(Vec<f32>, Vec<f32>) -> D + 'static,
        run: impl Fn(&Layers<D>, Tensor<2>, usize) -> Tensor<2> + 'static,
    ) -> Frozen {
        // A run whose features are all cached never needs the layers.
        let (file, layers) = (self.file.clone(), OnceCell::new());
        Frozen::new(device, move |rows| {
            let read =
                || checked_layers(&file, |linear| dense(linear.folded_weights(), linear.bias));
            let width = rows.dims()[1];
            let across = (width / 3).isqrt() / PATCH;
            assert!(
                width == 3 * (across * PATCH).pow(2),
                "rows of {width} numbers are no square pictures of whole patches"
            );
            run(layers.get_or_init(read), rows, across)
        })
    }

    /// By Burn's own operations, which run on any device.
    fn on_tensors(&self, device: &Device, places: Places) -> Frozen {
        let own = device.clone();
        let dense = move |weights: Vec<f32>, bias| tensors::Dense::new(&weights, bias, &own);
        self.frozen_with(device, dense, move |layers, rows, across| {
            tensors::features(layers, rows, across, places)
        })
    }
}

fn checked_layers<D>(file: &[u8], dense: impl Fn(Linear) -> D) -> Layers<D> {
    Layers::read(file, dense).expect("the file was checked")
}

impl Encoder for Dinov2 {
    fn kind(&self) -> EncoderKind {
        EncoderKind::Dinov2
    }

    fn features(&self) -> usize {
        2 * WIDTH
    }

    fn parameters(&self) -> usize {
        self.parameters
    }

    fn multiply_adds(&self, side: u32) -> u64 {
        layers::multiply_adds(side as usize / PATCH)
    }

    fn save(&self, precision: Precision) -> Result<Vec<u8>, WeightsError> {
        let quantised = match precision {
            Precision::F16 => Quantised::Nothing,
            Precision::Int8 if int8_file::has_int8(&self.file)? => return Ok(self.file.to_vec()),
            Precision::Int8 => Quantised::ConvolutionsAndMatrices,
        };
        int8_file::compress(&self.file, quantised)
    }

    fn unpooled(&self, device: &Device) -> Frozen {
        self.on_tensors(device, Places::Each)
    }

    fn graph(&self, pictures: &Value, side: u32) -> Value {
        let layers = checked_layers(&self.file, |linear| graph::Dense::new(&linear));
        graph::features(&layers, pictures, side as usize / PATCH)
    }

    fn frozen(&self, device: &Device) -> Frozen {
        if !is_cpu(device) {
            return self.on_tensors(device, Places::Pooled);
        }
        self.frozen_with(
            device,
            |weights, bias| Dense::new(&weights, bias),
            |layers, rows, across| {
                cpu::features(layers, &Rows::read(rows), across).into_tensor(&Device::flex())
            },
        )
    }
}
