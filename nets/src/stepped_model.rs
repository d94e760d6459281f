//! A bundle's networks, in steps, so that a later member runs only for the images that reach it.

use burn::tensor::Device;
use candor_bundle::architecture::{Asked, Parts};
use candor_bundle::files::BundleFiles;
use candor_bundle::integrity::BundleError;
use candor_bundle::manifest::Manifest;
use candor_bundle::outputs::Outputs;
use candor_images::heat::Heat;
use candor_images::preprocessing::Preprocessing;
use candor_onnx::Value;
use image::RgbImage;

use crate::{InferenceError, Model, OutputValues};

/// Some parts of a model, ready to classify.
pub struct SteppedModel {
    steps: Vec<Model>,
    /// The position of the first step's member.
    skipped_members: usize,
}

impl SteppedModel {
    /// `files` must hold the weight files of these parts.
    pub fn load(
        manifest: &Manifest,
        parts: Parts,
        files: &BundleFiles,
        device: &Device,
    ) -> Result<Self, BundleError> {
        let (classes, mut steps) = (manifest.classes.len(), Vec::<Model>::new());
        for step in manifest.architecture.with_only(parts).steps() {
            let borrowed =
                (steps.iter()).find_map(|earlier| earlier.lend_encoder(&step, classes, files));
            steps.push(borrowed.unwrap_or_else(|| Model::load(&step, classes, files, device))?);
        }
        let skipped_members = match parts.members {
            Asked::Only(position) => position,
            Asked::First | Asked::All => 0,
        };
        Ok(Self {
            steps,
            skipped_members,
        })
    }

    /// Number of steps. Each one after the first is one member.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The outputs of the first step, for one or more pictures of any size.
    pub async fn start(&self, pictures: &[RgbImage]) -> Result<Vec<Outputs>, InferenceError> {
        let mut all = self.steps[0].outputs(pictures).await?;
        all.iter_mut()
            .for_each(|image| image.skipped_members = self.skipped_members);
        Ok(all)
    }

    /// Adds what a later step gives for these pictures, which have passed all the steps before it.
    pub async fn extend(
        &self,
        step: usize,
        pictures: &[RgbImage],
        so_far: &mut [Outputs],
    ) -> Result<(), InferenceError> {
        let own = self.steps[step].outputs(pictures).await?;
        so_far
            .iter_mut()
            .zip(own)
            .for_each(|(image, own)| image.push_member(own));
        Ok(())
    }

    /// Which parts of a picture speak for `class` in the classifier of the member at this position, which must be loaded.
    pub async fn heat(
        &self,
        picture: &RgbImage,
        member: usize,
        class: usize,
    ) -> Result<Heat, InferenceError> {
        match (&self.steps[..], member - self.skipped_members) {
            ([only], member) => only.heat(picture, member, class).await,
            (steps, step) => steps[step].heat(picture, 0, class).await,
        }
    }

    /// One step in ONNX's operators. `input` gives the pictures as an encoder reads them: `[images, 3, side, side]`.
    #[doc(hidden)]
    pub fn graph(&self, step: usize, input: &dyn Fn(Preprocessing) -> Value) -> OutputValues {
        self.steps[step].graph(input)
    }

    /// Checks that this device computes the `reference` output, as the trainer did.
    pub async fn check(&self, reference: &Outputs) -> Result<(), InferenceError> {
        for (position, step) in (self.skipped_members..).zip(&self.steps) {
            match reference.member(position).filter(|_| position > 0) {
                Some((logits, novelty)) => {
                    step.check(&Outputs::new(logits.clone(), novelty)).await?
                }
                None => step.check(reference).await?,
            }
        }
        Ok(())
    }
}
