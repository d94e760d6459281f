//! Networks that run together: a model's, or those of one of its steps.

mod body;

use std::rc::Rc;

use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::{Architecture, EncoderKind, EncoderSpec};
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::BundleError;
use candor_bundle::outputs::Outputs;
use candor_images::heat::Heat;
use candor_images::preprocessing::Preprocessing;
use candor_onnx::Value;
use image::RgbImage;
use rayon::prelude::*;

use crate::backbone::Maps;
use crate::weight_files::read;
use crate::{Classifiers, Frozen, InferenceError, Net, OutputValues, Rows, Stages, load_encoder};
use body::{Body, Layers};

/// Far above the rounding that separates two working back ends, and far below a fault.
/// It is a share of the largest logit, or of 10 if that is more.
const REFERENCE_TOLERANCE: f32 = 0.001;
const SHARED: &str = "the shared stages were loaded";

/// A model's encoders, and the networks that read their features.
pub struct Model {
    /// The first stages of a CNN that several encoders have in common, so that they run once.
    shared_stages: Option<(Stages, Frozen)>,
    encoders: Vec<(EncoderSpec, Rc<Body>)>,
    /// The position of each member's encoder.
    members: Vec<usize>,
    classifiers: Classifiers,
    device: Device,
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
        let (mut shared_stages, features) = (None, first.features());
        let mut bodies = vec![match first.as_cnn().zip(shared) {
            Some((cnn, stages)) => {
                let (early, rest) = cnn.split(stages);
                shared_stages = Some((early.clone(), early.frozen(device)));
                Body::last(rest.body().clone(), features, device)
            }
            None => Body::whole(first.clone(), device),
        }];
        for spec in &specs[1..] {
            bodies.push(read(files, &spec.weights, |weights| {
                Ok(match first.as_cnn().filter(|_| spec.shared_stages > 0) {
                    Some(cnn) => Body::last(
                        cnn.load_last_stages(spec.shared_stages, weights, device)?,
                        features,
                        device,
                    ),
                    None => Body::whole(load_encoder(spec.kind, weights, device)?, device),
                })
            })?);
        }
        let widths = Vec::from_iter(bodies.iter().map(|body| body.features));
        Ok(Self {
            shared_stages,
            encoders: specs.iter().cloned().zip(bodies).collect(),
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
        let ((own, body), spec) = (&self.encoders[0], &architecture.encoders[0]);
        let is_same =
            [own.kind, spec.kind] == [EncoderKind::Dinov2; 2] && own.weights == spec.weights;
        is_same.then(|| {
            Ok(Self {
                shared_stages: None,
                encoders: vec![(spec.clone(), body.clone())],
                members: vec![0],
                classifiers: Classifiers::load(
                    architecture,
                    &[body.features],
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

    /// How much each place of a picture speaks for `class` in this member's classifier, beside the average class (Zhou et al. 2016).
    pub(crate) async fn heat(
        &self,
        picture: &RgbImage,
        member: usize,
        class: usize,
    ) -> Result<Heat, InferenceError> {
        let (spec, body) = &self.encoders[self.members[member]];
        let pixels = |preprocessing: Preprocessing| {
            Rows::from_iter([preprocessing.input(&preprocessing.view(picture))])
                .into_tensor(&self.device)
        };
        let input = match (&body.layers, &self.shared_stages) {
            (Layers::Last(_), Some((_, shared))) => {
                shared.forward(pixels(self.encoders[0].0.preprocessing))
            }
            _ => pixels(spec.preprocessing),
        };
        let places = body
            .unpooled(&self.device)
            .forward(input)
            .reshape([body.features as i64, -1]);
        let weights = self.classifiers.members[member].weight.val();
        let contrast = weights.clone().narrow(1, class, 1) - weights.mean_dim(1);
        let support = Rows::read_async(contrast.transpose().matmul(places)).await?;
        Ok(Heat::new(support.row(0)))
    }

    /// The twin of [`Self::outputs`]. `input` gives the pictures as an encoder reads them.
    pub(crate) fn graph(&self, input: &dyn Fn(Preprocessing) -> Value) -> OutputValues {
        let first = self.encoders[0].0.preprocessing;
        let shared = self.shared_stages.as_ref().map(|(stages, _)| {
            stages.graph(Maps {
                values: input(first),
                side: first.input_size as usize,
            })
        });
        let encode = |(spec, body): &(EncoderSpec, Rc<Body>)| match &body.layers {
            Layers::Whole(encoder) => {
                encoder.graph(&input(spec.preprocessing), spec.preprocessing.input_size)
            }
            Layers::Last(stages) => stages.graph(shared.clone().expect(SHARED)).flattened(),
        };
        let features = Vec::from_iter(self.encoders.iter().map(encode));
        self.classifiers.graph(&Vec::from_iter(
            self.members
                .iter()
                .map(|&encoder| features[encoder].clone()),
        ))
    }

    async fn run(
        &self,
        input: impl Fn(Preprocessing) -> Rows,
    ) -> Result<Vec<Outputs>, InferenceError> {
        let pixels = |spec: &EncoderSpec| input(spec.preprocessing).into_tensor(&self.device);
        let shared = (self.shared_stages.as_ref())
            .map(|(_, stages)| stages.forward(pixels(&self.encoders[0].0)));
        let encode = |(spec, body): &(EncoderSpec, Rc<Body>)| -> Tensor<2> {
            body.frozen.forward(match body.layers {
                Layers::Whole(_) => pixels(spec),
                Layers::Last(_) => shared.clone().expect(SHARED),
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
