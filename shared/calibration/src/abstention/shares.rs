//! How many images to hold out for certifying, where strong features need only a few to train on.
//!
//! The choice reads no image and no answer, so the bound that those images give stays valid.

use super::bound::fewest_answers;
use super::search::answers_to_pass;
use crate::probability::Fraction;

/// Half of a few hundred images train a linear classifier nearly as well as all of them.
const LARGEST_SHARE: f64 = 0.55;
/// So many images of each class are kept for training, on average.
const FEWEST_TO_TRAIN: usize = 10;
/// The share of answers that a good model accepts. "None of these" alone holds back one in twenty.
const COVERAGE: f64 = 0.9;
/// With enough images, a threshold whose true error is this share of the target is likely to pass. More would add few accepted answers.
const NEAR_THE_TARGET: f64 = 0.6;

/// The size of a certify split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CertifySize {
    Enough(usize),
    /// No more than so many can be spared, and they could not certify the target even if every answer were right.
    TooFew(usize),
}

impl CertifySize {
    /// For so many independent images of so many classes.
    pub fn choose(images: usize, classes: usize, target: Fraction) -> Self {
        match Self::all_that_can_be_spared(images, classes, target) {
            Self::Enough(spare) => Self::Enough(spare.min(images_to_pass(NEAR_THE_TARGET, target))),
            too_few => too_few,
        }
    }

    /// The same where classes have targets of their own, and each has only its share of the images.
    pub fn all_that_can_be_spared(images: usize, classes: usize, target: Fraction) -> Self {
        let spare = images.saturating_sub(FEWEST_TO_TRAIN * classes);
        let spare = spare.min((images as f64 * LARGEST_SHARE) as usize);
        match spare < SpotChecks::for_target(target).fewest {
            true => Self::TooFew(spare),
            false => Self::Enough(spare),
        }
    }
}

/// How many randomly drawn photos it takes to certify a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpotChecks {
    /// Fewer could not, even if the model made no mistake.
    pub fewest: usize,
    /// So many pass, four times in five, a threshold whose true error is half of the target.
    pub worthwhile: usize,
}

impl SpotChecks {
    /// `target` must be above 0.
    pub fn for_target(target: Fraction) -> Self {
        Self {
            fewest: (fewest_answers(target.get()) / COVERAGE).ceil() as usize,
            worthwhile: images_to_pass(0.5, target),
        }
    }
}

/// For a threshold whose true error is this share of the target.
fn images_to_pass(share: f64, target: Fraction) -> usize {
    (answers_to_pass(share * target.get(), target.get()) / COVERAGE).ceil() as usize
}
