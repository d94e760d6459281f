//! A bundle's networks, ready to classify.

use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::Architecture;
use candor_bundle::manifest::{BACKBONE_FILE, BundleError, ENSEMBLE_FILE, Manifest};
use candor_bundle::outputs::Outputs;
use candor_calibration::probability::{BadLogits, Logits};
use candor_images::preprocessing::Preprocessing;

use crate::{Ensemble, Frozen, Net, Network, Rows, Weights};

/// Far above the rounding that separates two working back ends, and far below a fault.
/// It is a share of the largest logit, or of 10 if that is more.
const REFERENCE_TOLERANCE: f32 = 0.001;

pub struct Model {
    /// The stages that all of the cascade's members read from.
    shared: Frozen,
    /// The base model's other stages, and its classifier.
    body: Frozen,
    classifier: Network,
    later_members: Vec<Frozen>,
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
        let base = Network::blank(architecture.backbone, architecture.stem, classes, device)
            .load(backbone);
        let base = base.map_err(|cause| BundleError::damaged(BACKBONE_FILE, cause))?;
        let ensemble = Ensemble::read(ensemble, architecture, [base.features(), classes], device);
        let ensemble = ensemble.map_err(|cause| BundleError::damaged(ENSEMBLE_FILE, cause))?;
        Ok(Self::new(
            base,
            architecture.shared_stages,
            ensemble,
            device,
        ))
    }

    /// `base` may have lost its first stages. Of those that it has, `shared_stages` also feed the later members.
    pub fn new(base: Network, shared_stages: usize, ensemble: Ensemble, device: &Device) -> Self {
        let (shared, rest) = base.split(shared_stages);
        let (body, classifier) = rest.split_off_classifier();
        let members = ensemble.later_members.iter();
        Self {
            classes: classifier.classes(),
            shared: shared.frozen(device),
            body: body.frozen(device),
            classifier,
            later_members: members.map(|member| member.frozen(device)).collect(),
            ensemble,
            device: device.clone(),
        }
    }

    /// Every network's logits, for rows of `Preprocessing::input`.
    pub async fn outputs(&self, inputs: Rows) -> Result<Vec<Outputs>, InferenceError> {
        self.finish(self.shared.forward(inputs.into_tensor(&self.device)))
            .await
    }

    /// The same as `outputs`, for images that have been through the shared stages.
    pub async fn outputs_after_shared(&self, shared: Rows) -> Result<Vec<Outputs>, InferenceError> {
        self.finish(shared.into_tensor(&self.device)).await
    }

    pub async fn reference_output(
        &self,
        preprocessing: &Preprocessing,
    ) -> Result<Outputs, InferenceError> {
        let input = Rows::from_iter([preprocessing.reference_input()]);
        Ok(self.outputs(input).await?.swap_remove(0))
    }

    /// Checks that this device computes what the trainer did.
    pub async fn check(&self, manifest: &Manifest) -> Result<(), InferenceError> {
        let output = self.reference_output(&manifest.preprocessing).await?;
        let distance = output.distance(&manifest.reference_output);
        let is_close =
            distance <= REFERENCE_TOLERANCE * manifest.reference_output.magnitude().max(10.0);
        is_close
            .then_some(())
            .ok_or(InferenceError::Reference(distance))
    }

    async fn finish(&self, shared: Tensor<2>) -> Result<Vec<Outputs>, InferenceError> {
        let features = self.body.forward(shared.clone());
        let members = self
            .later_members
            .iter()
            .map(|member| member.forward(shared.clone()));
        let ensemble = self.ensemble.forward(features.clone(), members);
        // One tensor, because each read from a GPU is a round trip.
        let logits = Tensor::cat(vec![self.classifier.forward(features, None), ensemble], 1);
        let data = logits.into_data_async().await;
        let data = data.map_err(|cause| InferenceError::Device(cause.to_string()))?;
        Rows::from_data(data)
            .iter()
            .map(|row| self.split(row))
            .collect()
    }

    fn split(&self, row: &[f32]) -> Result<Outputs, InferenceError> {
        let (row, novelty) = row.split_at(row.len() - 1);
        let novelty = Logits::try_from(novelty.to_vec())?.values()[0];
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
            mc_dropout: next(),
            novelty,
        })
    }
}
