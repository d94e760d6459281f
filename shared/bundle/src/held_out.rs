//! What a model made of held-out images. New images can be compared with this, to see whether they have changed.

use candor_calibration::abstention::AnsweredAs;
use candor_calibration::classes::class_sizes;
use candor_calibration::drift::Brightness;
use candor_calibration::drift::{Observation, ShareModel};
use candor_calibration::metrics::Outcome;
use candor_calibration::order::shuffled;
use candor_calibration::probability::Fraction;
use candor_images::preprocessing::brightness;
use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::files::BundleFiles;
use crate::format::BRIGHTNESS_FILE;
use crate::integrity::BundleError;
use crate::judge::Judge;
use crate::manifest::Manifest;
use crate::outputs::LabelledOutputs;

/// More images would sharpen a comparison little, and every visitor's offline copy holds the file.
const MAX_IMAGES: usize = 5000;
/// Each of these may have to be decoded again.
const MAX_BRIGHTNESSES: usize = 500;

/// The answers to some held-out images, of the assessor that decides for the recommended method.
///
/// The lists after `class_shares` have one entry for each image, in a random order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOutSummary {
    /// Each class's share of the held-out images, which the calibrators take to be its share of new ones.
    pub class_shares: Vec<f64>,
    pub labels: Vec<usize>,
    pub answers: Vec<usize>,
    pub confidences: Vec<f32>,
    pub novelties: Vec<f32>,
    /// Bundles from before monitoring lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share_model: Option<ShareModel>,
}

impl HeldOutSummary {
    /// Of one or more images. A label past the last class stands for none.
    pub fn new(manifest: &Manifest, images: &[LabelledOutputs]) -> Self {
        let (postprocessor, classes) = (manifest.postprocessor(), manifest.classes.len());
        let method = manifest.decision.decider(manifest.recommended_method);
        let known = images
            .iter()
            .map(|&(_, label)| label)
            .filter(|&label| label < classes);
        let share = |size: usize| size as f64 / images.len() as f64;
        let mut summary = Self {
            class_shares: class_sizes(known, classes).into_iter().map(share).collect(),
            ..Self::default()
        };
        for (outputs, label) in sample(images) {
            let answer = postprocessor.answer(outputs, method);
            summary.labels.push(label);
            summary.answers.push(answer.class);
            summary.confidences.push(answer.confidence.get() as f32);
            summary
                .novelties
                .push(postprocessor.novelty(outputs, method));
        }
        summary
    }

    /// As [`Self::new`] for the images that the model was calibrated on, which also give it a share model.
    pub fn of_validation(manifest: &Manifest, images: &[LabelledOutputs]) -> Self {
        let scaled = |(outputs, label)| {
            let all = manifest
                .postprocessor()
                .scaled(outputs, manifest.recommended_method);
            (
                Vec::from_iter(all.values().iter().map(|&value| value as f32)),
                label,
            )
        };
        let (rows, labels): (Vec<_>, Vec<_>) = sample(images).map(scaled).unzip();
        Self {
            share_model: Some(ShareModel::fit(&rows, &labels)),
            ..Self::new(manifest, images)
        }
    }

    /// Reads a bundle's file of this name, and checks that it fits a model of so many classes.
    pub fn from_file(name: &str, bytes: &[u8], classes: usize) -> Result<Self, BundleError> {
        let stored: Self =
            serde_json::from_slice(bytes).map_err(|cause| BundleError::damaged(name, cause))?;
        let images = stored.labels.len();
        let is_usable = |all: &[f64]| all.len() == classes && all.iter().all(|&value| value > 0.0);
        let fits = images > 0
            && [
                stored.answers.len(),
                stored.confidences.len(),
                stored.novelties.len(),
            ] == [images; 3]
            && stored.answers.iter().all(|&class| class < classes)
            && (stored.share_model.iter())
                .all(|model| is_usable(&model.shares) && is_usable(&model.weights));
        fits.then_some(stored)
            .ok_or_else(|| BundleError::damaged(name, "it does not match the manifest"))
    }

    /// What the model made of each image.
    pub fn observations(&self, judge: Judge) -> Vec<Observation> {
        let observation = |image: usize| Observation {
            answer: self.answers[image],
            confidence: self.confidences[image],
            novelty: self.novelties[image],
            is_none_of_these: judge.is_none_of_these(self.novelties[image]),
        };
        (0..self.labels.len()).map(observation).collect()
    }

    /// Each image's answer and outcome, unless it is none of the classes.
    pub fn answered_as(&self, judge: Judge) -> Vec<AnsweredAs> {
        let answered = |(image, &label): (Observation, &usize)| {
            let outcome = Outcome {
                confidence: Fraction::clamped(image.confidence.into()),
                correct: image.answer == label,
            };
            (!image.is_none_of_these).then_some((image.answer, outcome))
        };
        self.observations(judge)
            .into_iter()
            .zip(&self.labels)
            .map(answered)
            .collect()
    }
}

impl BundleFiles {
    /// Adds the brightness of some of the images with these labels, of which there is at least one.
    pub fn add_brightness<E>(
        &mut self,
        labels: &[usize],
        square: impl Fn(usize) -> Result<RgbImage, E>,
    ) -> Result<(), E> {
        let measured = |image: usize| Ok((labels[image], brightness(&square(image)?)));
        let some = shuffled(labels.len(), 0).into_iter().take(MAX_BRIGHTNESSES);
        let all = Brightness {
            images: some.map(measured).collect::<Result<_, E>>()?,
        };
        self.add(
            BRIGHTNESS_FILE,
            serde_json::to_vec(&all).expect("it holds only numbers"),
        );
        Ok(())
    }
}

fn sample<'a>(images: &[LabelledOutputs<'a>]) -> impl Iterator<Item = LabelledOutputs<'a>> {
    let order = shuffled(images.len(), 0).into_iter();
    order.take(MAX_IMAGES).map(|image| images[image])
}
