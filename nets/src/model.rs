//! A bundle's networks, ready to classify.

use burn::tensor::{Device, Tensor};
use candor_shared::manifest::{Architecture, BACKBONE_FILE, BundleError, ENSEMBLE_FILE, Manifest};
use candor_shared::outputs::Outputs;
use candor_shared::preprocessing::Preprocessing;
use candor_shared::probability::{BadLogits, Logits};

use crate::{Ensemble, ResNet, Rows, Weights};

/// Far above the rounding that separates two working back ends, and far below a fault.
const REFERENCE_TOLERANCE: f32 = 0.01;

pub struct Model {
    base: ResNet,
    ensemble: Ensemble,
    classes: usize,
    device: Device,
}

#[derive(Debug, thiserror::Error)]
pub enum InferenceError {
    #[error("the device failed: {0}")]
    Device(String),
    #[error("the network's output is unusable: {0}")]
    Output(#[from] BadLogits),
    #[error("the result for the bundle's reference image is off by {0:.3}")]
    Reference(f32),
}

impl Model {
    /// Reads the contents of a bundle's two weight files.
    pub fn load(
        architecture: &Architecture,
        classes: usize,
        backbone: Vec<u8>,
        ensemble: Vec<u8>,
        device: &Device,
    ) -> Result<Self, BundleError> {
        let base = ResNet::blank(classes, device).load(backbone);
        let ensemble = Ensemble::blank(architecture, classes, device).load(ensemble);
        Ok(Self {
            base: base.map_err(|cause| BundleError::damaged(BACKBONE_FILE, cause))?,
            ensemble: ensemble.map_err(|cause| BundleError::damaged(ENSEMBLE_FILE, cause))?,
            classes,
            device: device.clone(),
        })
    }

    /// Every network's logits, for rows of `Preprocessing::input`.
    pub async fn outputs(&self, inputs: &Rows) -> Result<Vec<Outputs>, InferenceError> {
        self.finish(self.base.features(inputs.tensor(&self.device)))
            .await
    }

    /// The same as `outputs`, for images whose features are known.
    pub async fn outputs_of_features(
        &self,
        features: &Rows,
    ) -> Result<Vec<Outputs>, InferenceError> {
        self.finish(features.tensor(&self.device)).await
    }

    /// The same as `outputs`, for one image.
    pub async fn output(&self, input: Vec<f32>) -> Result<Outputs, InferenceError> {
        Ok(self
            .outputs(&Rows::from_iter([input]))
            .await?
            .swap_remove(0))
    }

    pub async fn reference_output(
        &self,
        preprocessing: &Preprocessing,
    ) -> Result<Outputs, InferenceError> {
        self.output(preprocessing.reference_input()).await
    }

    /// Checks that this device computes what the trainer did.
    pub async fn check(&self, manifest: &Manifest) -> Result<(), InferenceError> {
        let output = self.reference_output(&manifest.preprocessing).await?;
        match output.distance(&manifest.reference_output) {
            ..=REFERENCE_TOLERANCE => Ok(()),
            distance => Err(InferenceError::Reference(distance)),
        }
    }

    async fn finish(&self, features: Tensor<2>) -> Result<Vec<Outputs>, InferenceError> {
        // One tensor, because each read from a GPU is a round trip.
        let ensemble = self.ensemble.forward(&features);
        let logits = Tensor::cat(vec![self.base.last.classify(features), ensemble], 1);
        let data = logits.into_data_async().await;
        let data = data.map_err(|cause| InferenceError::Device(cause.to_string()))?;
        Rows::from_data(&data)
            .iter()
            .map(|row| self.split(row))
            .collect()
    }

    fn split(&self, row: &[f32]) -> Result<Outputs, InferenceError> {
        let networks = row
            .chunks(self.classes)
            .map(|one| Logits::try_from(one.to_vec()));
        let mut networks = networks.collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut next = || networks.next().expect("each network gave its logits");
        Ok(Outputs {
            base: next(),
            heads: self.ensemble.heads.iter().map(|_| next()).collect(),
            metamodels: std::array::from_fn(|_| next()),
            later_members: self.ensemble.later_members.iter().map(|_| next()).collect(),
        })
    }
}
