//! A convolutional backbone as an encoder.

use burn::tensor::Device;
use candor_bundle::architecture::{Backbone, EncoderKind, Stem};
use candor_onnx::Value;

use super::Encoder;
use crate::backbone::Maps;
use crate::{Frozen, Net, Network, Precision, Stages, Weights, WeightsError};

/// An encoder of four stages, of which the last few can be tuned.
pub struct Cnn {
    backbone: Backbone,
    stem: Stem,
    network: Network,
}

impl Cnn {
    /// `network` must be a whole network of this backbone and stem. Its classifier is not used.
    pub fn new(backbone: Backbone, stem: Stem, network: Network) -> Self {
        Self {
            backbone,
            stem,
            network,
        }
    }

    pub(super) fn load(
        backbone: Backbone,
        stem: Stem,
        weights: Vec<u8>,
        device: &Device,
    ) -> Result<Self, WeightsError> {
        let (stages, classifier) = Network::blank(backbone, stem, 1, device).split_off_classifier();
        Ok(Self::new(
            backbone,
            stem,
            classifier.after(stages.load(weights)?),
        ))
    }

    /// Its first stages, and the others with a classifier, which is what tuning fits.
    pub fn split(&self, stages: usize) -> (Stages, Network) {
        self.network.clone().split(stages)
    }

    /// The same kind of CNN, from two parts such as [`Self::split`] gives.
    pub fn rejoined(&self, first: Stages, rest: Network) -> Self {
        Self::new(self.backbone, self.stem, rest.after(first))
    }

    /// Reads the stages that follow the first `shared`, for a member that shares those with this CNN.
    pub(crate) fn load_last_stages(
        &self,
        shared: usize,
        weights: Vec<u8>,
        device: &Device,
    ) -> Result<Stages, WeightsError> {
        let (_, rest) = Network::blank(self.backbone, self.stem, 1, device).split(shared);
        rest.split_off_classifier().0.load(weights)
    }
}

impl Encoder for Cnn {
    fn kind(&self) -> EncoderKind {
        let (backbone, stem) = (self.backbone, self.stem);
        EncoderKind::Cnn { backbone, stem }
    }

    fn features(&self) -> usize {
        self.network.features()
    }

    fn parameters(&self) -> usize {
        self.network.body().parameters()
    }

    fn multiply_adds(&self, side: u32) -> u64 {
        self.network.body().multiply_adds(side as usize)
    }

    fn save(&self, precision: Precision) -> Result<Vec<u8>, WeightsError> {
        self.network.body().save(precision)
    }

    fn frozen(&self, device: &Device) -> Frozen {
        self.network.body().frozen(device)
    }

    fn unpooled(&self, device: &Device) -> Frozen {
        self.network.body().unpooled().frozen(device)
    }

    fn graph(&self, pictures: &Value, side: u32) -> Value {
        let (values, side) = (pictures.clone(), side as usize);
        self.network.body().graph(Maps { values, side }).flattened()
    }

    /// The backbone's own, since GoogLeNet's has dropout.
    fn classifier(&self, _: &Device) -> Network {
        self.network.clone().split_off_classifier().1
    }

    fn as_cnn(&self) -> Option<&Cnn> {
        Some(self)
    }
}
