//! Encoders turn pictures into features. Nothing that reads features knows which kind of network gave them.

mod cnn;
mod dinov2;

use std::rc::Rc;

use burn::tensor::Device;
use candor_bundle::architecture::EncoderKind;
use candor_onnx::Value;

use crate::{Frozen, Network, Precision, WeightsError};
pub use cnn::Cnn;
pub use dinov2::Dinov2;

/// A network from a preprocessed picture to its features.
pub trait Encoder {
    /// What a manifest calls it. [`load_encoder`] builds the same network from this.
    fn kind(&self) -> EncoderKind;

    /// How many features it gives for each image.
    fn features(&self) -> usize;

    fn parameters(&self) -> usize;

    /// The multiply-adds of its convolutions and matrix products, for one picture with this side.
    fn multiply_adds(&self, side: u32) -> u64;

    /// Its weights, as a safetensors file.
    fn save(&self, precision: Precision) -> Result<Vec<u8>, WeightsError>;

    /// Makes it ready to evaluate many batches.
    ///
    /// # Shapes
    /// `[images, 3 × side × side]`, as `Preprocessing::input` gives them, to `[images, features]`.
    fn frozen(&self, device: &Device) -> Frozen;

    /// As [`Self::frozen`], but before the mean over places. It gives `[images, features × places]`, and the places form a square.
    fn unpooled(&self, device: &Device) -> Frozen;

    /// The same function as [`Self::frozen`], in ONNX's operators. `pictures` is `[images, 3, side, side]`.
    fn graph(&self, pictures: &Value, side: u32) -> Value;

    /// A linear classifier for its features. [`Network::with_classes`] makes that ready to train.
    fn classifier(&self, device: &Device) -> Network {
        Network::linear(self.features(), device)
    }

    /// Only a CNN can have its last stages tuned. Any other encoder stays frozen.
    fn as_cnn(&self) -> Option<&Cnn> {
        None
    }
}

/// Builds an encoder from what [`Encoder::save`] gave.
pub fn load_encoder(
    kind: EncoderKind,
    weights: Vec<u8>,
    device: &Device,
) -> Result<Rc<dyn Encoder>, WeightsError> {
    Ok(match kind {
        EncoderKind::Cnn { backbone, stem } => Rc::new(Cnn::load(backbone, stem, weights, device)?),
        EncoderKind::Dinov2 => Rc::new(Dinov2::load(weights)?),
    })
}
