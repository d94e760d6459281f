//! Format 1's outputs, and the rules that turn them into answers.

use candor_calibration::abstention::{self, Abstention, ErrorBound, Shortfall};
use candor_calibration::calibrators::{
    CalibrationError, Calibrator, Fitted, Labelled, Temperature,
};
use candor_calibration::cascade::Cascade;
use candor_calibration::conformal::{Certified, Coverage};
use candor_calibration::metrics::Outcome;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Fraction, Logits, Probabilities};
use serde::{Deserialize, Serialize};

use super::method::Method;
use crate::method::Metamodel;
use crate::outputs::{self, HeldOut};
use crate::postprocessing::{Calibration, Judge, Postprocessor};
use crate::recommend;

/// Every network's output for one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// The base model, which is also the cascade's first member.
    pub base: Logits,
    pub heads: Vec<Logits>,
    pub metamodels: [Logits; Metamodel::ALL.len()],
    /// The cascade's members after the first.
    pub later_members: Vec<Logits>,
    /// The logarithms of the dropout head's probabilities, averaged over its passes.
    pub mc_dropout: Logits,
    /// How far the base model's features are from those of the training images.
    pub novelty: f32,
}

/// What the methods need besides logits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub calibrators: Vec<Fitted>,
    pub cascade: Cascade,
    /// The coverage of conformal sets, unless a user chooses another.
    pub coverage: Coverage,
    /// What conformal sets are drawn from.
    pub certified: Certified,
    /// An image whose novelty is above this is none of the classes.
    pub novelty_threshold: f32,
    /// Without a threshold, every answer goes to review.
    pub abstention: Option<Abstention>,
}

impl Outputs {
    /// The answer of `method`, which must be one of this run's.
    pub fn answer(&self, method: Method, rules: &Rules) -> Answer {
        self.prediction(method, rules).answer
    }

    /// A method's answer with the scores behind it.
    pub fn prediction(&self, method: Method, rules: &Rules) -> Prediction {
        rules
            .postprocessor()
            .prediction(&self.migrate(), method.migrate())
    }

    /// The base model's probabilities after temperature scaling.
    pub fn scaled(&self, rules: &Rules) -> Probabilities {
        rules.judge().scaled(&self.base)
    }

    /// Whether the image is so unlike the training images that no calibration applies.
    pub fn is_none_of_these(&self, rules: &Rules) -> bool {
        rules.judge().is_none_of_these(self.novelty)
    }

    /// Whether `class` may stand as the answer without a person's review.
    pub fn accepts(&self, class: usize, rules: &Rules) -> bool {
        rules.judge().accepts(&self.base, self.novelty, class)
    }

    /// What calibration reads of this image, whose true class is `label`.
    pub fn held_out(&self, label: usize) -> HeldOut {
        self.migrate().held_out(label)
    }

    /// What each member of the cascade would answer.
    pub fn member_answers(&self) -> Vec<Answer> {
        self.migrate().raw_answers()
    }

    /// The largest difference between two matching numbers, or infinity if the shapes differ.
    pub fn distance(&self, other: &Self) -> f32 {
        let (ours, theirs) = (self.migrate(), other.migrate());
        ours.distance(&theirs).max(theirs.distance(&ours))
    }

    /// The size of the largest logit.
    pub fn magnitude(&self) -> f32 {
        self.migrate().magnitude()
    }

    pub(super) fn migrate(&self) -> outputs::Outputs {
        outputs::Outputs {
            base: self.base.clone(),
            novelty: self.novelty,
            heads: self.heads.clone(),
            metamodels: self.metamodels.to_vec(),
            later_members: self.later_members.clone(),
            later_novelties: Vec::new(),
            mc_dropout: Some(self.mc_dropout.clone()),
            skipped_members: 0,
        }
    }

    pub(super) fn migrate_all(images: &[Self]) -> Vec<outputs::Outputs> {
        images.iter().map(Self::migrate).collect()
    }
}

impl Rules {
    /// Fits all but the guarantees, on one or more images. `fit` gives each of `Calibrator::ALL`.
    pub fn fit<E>(
        validation: &[HeldOut],
        cascade: Cascade,
        coverage: Coverage,
        fit: impl FnOnce(&[Labelled]) -> Result<Vec<Fitted>, E>,
    ) -> Result<Self, E> {
        let calibration = Calibration::fit(validation, fit)?;
        Ok(Self {
            calibrators: calibration.calibrators,
            cascade,
            coverage,
            certified: Certified::default(),
            novelty_threshold: calibration.novelty_threshold,
            abstention: None,
        })
    }

    /// Adds the conformal sets, and an abstention threshold if one can be certified.
    pub fn certify(
        &mut self,
        [validation, certify]: [&[HeldOut]; 2],
        target_error: Fraction,
    ) -> Result<ErrorBound, Shortfall> {
        let screen =
            |images: &[HeldOut]| Vec::from_iter(images.iter().map(|image| self.screen(image)));
        let bound = abstention::certify(&screen(validation), &screen(certify), target_error);
        (self.certified, self.abstention) =
            (self.judge().sets(certify), bound.ok().map(Into::into));
        bound
    }

    /// The outcome that a threshold is certified and checked on. "None of these" gives `None`.
    pub fn screen(&self, image: &HeldOut) -> Option<Outcome> {
        self.judge().screen(image)
    }

    /// `calibrator` must be one of this run's.
    pub fn fitted(&self, calibrator: Calibrator) -> &Fitted {
        self.judge().fitted(calibrator)
    }

    /// The temperature of temperature scaling.
    pub fn temperature(&self) -> Temperature {
        self.judge().temperature()
    }

    pub(super) fn postprocessor(&self) -> Postprocessor<'_> {
        Postprocessor::of_first_member(self.judge(), &self.cascade)
    }

    fn judge(&self) -> Judge<'_> {
        Judge {
            calibrators: &self.calibrators,
            novelty_threshold: self.novelty_threshold,
            abstention: self.abstention,
            class_targets: None,
        }
    }
}

/// Each method's mean Brier score on validation images, if it gives every class a probability.
pub fn validation_scores(
    images: &[Outputs],
    labels: &[usize],
    methods: &[Method],
    rules: &Rules,
) -> Result<Vec<(Method, Option<f64>)>, CalibrationError> {
    let images = Outputs::migrate_all(images);
    let (images, new) = (Vec::from_iter(&images), Method::migrate_all(methods));
    let scores = recommend::validation_scores(&images, labels, &new, rules.postprocessor())?;
    let scores = methods.iter().zip(scores);
    Ok(scores
        .map(|(&method, (_, score))| (method, score))
        .collect())
}

/// The method with the lowest score. Ties go to the earliest.
pub fn best(scores: &[(Method, Option<f64>)]) -> Method {
    recommend::best(scores)
}
