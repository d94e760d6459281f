//! Networks that run together: a model's, or those of one of its steps.

use std::rc::Rc;

use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::{Architecture, EncoderKind, EncoderSpec};
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::BundleError;
use candor_bundle::outputs::Outputs;
use candor_images::preprocessing::Preprocessing;
use image::RgbImage;
use rayon::prelude::*;

use crate::weight_files::read;
use crate::{Classifiers, Frozen, InferenceError, Net, Rows, load_encoder};

/// Far above the rounding that separates two working back ends, and far below a fault.
/// It is a share of the largest logit, or of 10 if that is more.
const REFERENCE_TOLERANCE: f32 = 0.001;

/// A model's encoders, and the networks that read their features.
pub struct Model {
    /// The first stages of a CNN that several encoders have in common, so that they run once.
    shared_stages: Option<(Preprocessing, Frozen)>,
    encoders: Vec<(Input, Rc<Frozen>)>,
    /// The first encoder, and its number of features.
    first: (EncoderSpec, usize),
    /// The position of each member's encoder.
    members: Vec<usize>,
    classifiers: Classifiers,
    device: Device,
}

/// What an encoder reads.
#[derive(Clone, Copy)]
enum Input {
    Pictures(Preprocessing),
    SharedStages,
}

impl Model {
    /// Builds every network that `architecture` describes. It must have no independent members: [`SteppedModel`](crate::SteppedModel) runs those.
    pub fn load(
        architecture: &Architecture,
        classes: usize,
        files: &BundleFiles,
        device: &Device,
    ) -> Result<Self, BundleError> {
        let specs = &architecture.encoders;
        let first = read(files, &specs[0].weights, |weights| {
            load_encoder(specs[0].kind, weights, device)
        })?;
        let shared = specs
            .iter()
            .map(|spec| spec.shared_stages)
            .find(|&stages| stages > 0);
        let (mut shared_stages, mut widths) = (None, vec![first.features()]);
        let mut encoders = vec![match first.as_cnn().zip(shared) {
            Some((cnn, stages)) => {
                let (early, rest) = cnn.split(stages);
                shared_stages = Some((specs[0].preprocessing, early.frozen(device)));
                (Input::SharedStages, rest.body().frozen(device).into())
            }
            None => (
                Input::Pictures(specs[0].preprocessing),
                first.frozen(device).into(),
            ),
        }];
        for spec in &specs[1..] {
            let (encoder, width) = read(files, &spec.weights, |weights| {
                Ok(match first.as_cnn().filter(|_| spec.shared_stages > 0) {
                    Some(cnn) => {
                        let own = cnn.load_last_stages(spec.shared_stages, weights, device)?;
                        (
                            (Input::SharedStages, own.frozen(device).into()),
                            first.features(),
                        )
                    }
                    None => {
                        let own = load_encoder(spec.kind, weights, device)?;
                        (
                            (
                                Input::Pictures(spec.preprocessing),
                                own.frozen(device).into(),
                            ),
                            own.features(),
                        )
                    }
                })
            })?;
            encoders.push(encoder);
            widths.push(width);
        }
        Ok(Self {
            shared_stages,
            encoders,
            first: (specs[0].clone(), widths[0]),
            members: architecture
                .members
                .iter()
                .map(|member| member.encoder)
                .collect(),
            classifiers: Classifiers::load(architecture, &widths, classes, files, device)?,
            device: device.clone(),
        })
    }

    /// Builds a model of one member on this one's encoder, if that has its weights and reads pictures of any size.
    pub(crate) fn lend_encoder(
        &self,
        architecture: &Architecture,
        classes: usize,
        files: &BundleFiles,
    ) -> Option<Result<Self, BundleError>> {
        let ((own, width), spec) = (&self.first, &architecture.encoders[0]);
        let is_same =
            [own.kind, spec.kind] == [EncoderKind::Dinov2; 2] && own.weights == spec.weights;
        is_same.then(|| {
            Ok(Self {
                shared_stages: None,
                encoders: vec![(
                    Input::Pictures(spec.preprocessing),
                    self.encoders[0].1.clone(),
                )],
                first: (spec.clone(), *width),
                members: vec![0],
                classifiers: Classifiers::load(
                    architecture,
                    &[*width],
                    classes,
                    files,
                    &self.device,
                )?,
                device: self.device.clone(),
            })
        })
    }

    /// The networks that follow its encoders, for features that are known already.
    pub fn into_classifiers(self) -> Classifiers {
        self.classifiers
    }

    /// The outputs for one or more pictures of any size.
    pub async fn outputs(&self, pictures: &[RgbImage]) -> Result<Vec<Outputs>, InferenceError> {
        self.run(|preprocessing| {
            let input = |picture| preprocessing.input(&preprocessing.view(picture));
            Rows::from_iter(pictures.par_iter().map(input).collect::<Vec<_>>())
        })
        .await
    }

    /// The outputs for a fixed synthetic picture.
    pub async fn reference_output(&self) -> Result<Outputs, InferenceError> {
        let input =
            |preprocessing: Preprocessing| Rows::from_iter([preprocessing.reference_input()]);
        Ok(self.run(input).await?.swap_remove(0))
    }

    /// Checks that this device computes the `reference` output, as the trainer did.
    pub async fn check(&self, reference: &Outputs) -> Result<(), InferenceError> {
        let distance = self.reference_output().await?.distance(reference);
        (distance <= REFERENCE_TOLERANCE * reference.magnitude().max(10.0))
            .then_some(())
            .ok_or(InferenceError::Reference(distance))
    }

    async fn run(
        &self,
        input: impl Fn(Preprocessing) -> Rows,
    ) -> Result<Vec<Outputs>, InferenceError> {
        let pixels = |preprocessing| input(preprocessing).into_tensor(&self.device);
        let shared = (self.shared_stages.as_ref())
            .map(|(preprocessing, stages)| stages.forward(pixels(*preprocessing)));
        let encode = |(input, encoder): &(Input, Rc<Frozen>)| -> Tensor<2> {
            encoder.forward(match *input {
                Input::Pictures(preprocessing) => pixels(preprocessing),
                Input::SharedStages => shared.clone().expect("the shared stages were loaded"),
            })
        };
        let features = Vec::from_iter(self.encoders.iter().map(encode));
        let of_members = self
            .members
            .iter()
            .map(|&encoder| features[encoder].clone());
        self.classifiers
            .outputs_of_tensors(of_members.collect())
            .await
    }
}
