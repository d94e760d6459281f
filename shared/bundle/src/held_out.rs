//! What a model made of held-out images. New images can be compared with this, to see whether they have changed.

use candor_calibration::classes::class_sizes;
use candor_calibration::metrics::Outcome;
use candor_calibration::order::shuffled;
use candor_calibration::probability::{Answer, Fraction};
use serde::{Deserialize, Serialize};

use crate::judge::Judge;

/// More images would sharpen a comparison little, and every visitor's offline copy holds the file.
const MAX_IMAGES: usize = 5000;

/// The answers to the validation images, or to the folds' held-out images, of the assessor that decides for the recommended method.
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
}

impl HeldOutSummary {
    /// `images` holds the true class, the answer and the novelty of one or more images.
    pub fn new(images: &[(usize, Answer, f32)], classes: usize) -> Self {
        let sizes = class_sizes(images.iter().map(|&(label, ..)| label), classes);
        let share = |size: usize| size as f64 / images.len() as f64;
        let mut summary = Self {
            class_shares: sizes.into_iter().map(share).collect(),
            ..Self::default()
        };
        for image in shuffled(images.len(), 0).into_iter().take(MAX_IMAGES) {
            let (label, answer, novelty) = images[image];
            summary.labels.push(label);
            summary.answers.push(answer.class);
            summary.confidences.push(answer.confidence.get() as f32);
            summary.novelties.push(novelty);
        }
        summary
    }

    /// Each image's outcome, unless it is none of the classes.
    pub fn outcomes(&self, judge: Judge) -> Vec<Option<Outcome>> {
        let answers = self.answers.iter().zip(&self.confidences);
        let images = answers.zip(self.labels.iter().zip(&self.novelties));
        let outcomes = images.map(|((answer, &confidence), (label, &novelty))| {
            (!judge.is_none_of_these(novelty)).then(|| Outcome {
                confidence: Fraction::clamped(confidence.into()),
                correct: answer == label,
            })
        });
        outcomes.collect()
    }
}
