//! From one classifier's logits and novelty to a calibrated answer, and whether it is accepted.

use candor_calibration::abstention::{Abstention, AnsweredAs, ClassTargets};
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, Temperature};
use candor_calibration::conformal::Certified;
use candor_calibration::metrics::Outcome;
use candor_calibration::novelty;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Logits, Probabilities};
use serde::{Deserialize, Serialize};

use crate::outputs::HeldOut;

/// What one member, or a cascade of them, has learned from the validation images.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// At most one of each kind. A bundle lacks the kinds that were added after it was trained.
    pub calibrators: Vec<Fitted>,
    /// An image whose novelty is above this is none of the classes.
    pub novelty_threshold: f32,
}

/// The held-out images that a threshold is found on. Swapping the two would void its guarantee.
pub struct ThresholdData<'a, Image> {
    /// These list the thresholds to try, and their order.
    pub validation: &'a [Image],
    /// These test the thresholds, and must have had no other use.
    pub certify: &'a [Image],
    /// How many more were drawn to certify, but cannot be read. Each counts as an accepted mistake, since the hard ones may be those that are lost.
    pub lost: usize,
}

/// A calibration with its threshold.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub(crate) calibrators: &'a [Fitted],
    pub(crate) novelty_threshold: f32,
    pub(crate) abstention: Option<Abstention>,
    pub(crate) class_targets: Option<&'a ClassTargets>,
}

impl Calibration {
    /// The calibrators that every calibration has.
    pub const REQUIRED: [Calibrator; 2] = [Calibrator::Temperature, Calibrator::Assessor];

    /// Fits on one or more images. `fit` gives the calibrators, with [`Self::REQUIRED`] among them.
    pub fn fit<E>(
        validation: &[HeldOut],
        fit: impl FnOnce(&[Labelled]) -> Result<Vec<Fitted>, E>,
    ) -> Result<Self, E> {
        let base = Vec::from_iter(
            validation
                .iter()
                .map(|image| Prediction::from(image.base.clone())),
        );
        let labels = validation.iter().map(|image| image.label);
        let novelties = validation.iter().map(|image| image.novelty);
        Ok(Self {
            calibrators: fit(&Vec::from_iter(base.iter().zip(labels)))?,
            novelty_threshold: novelty::threshold(novelties.collect()),
        })
    }

    pub(crate) fn judge<'a>(
        &'a self,
        abstention: Option<Abstention>,
        class_targets: Option<&'a ClassTargets>,
    ) -> Judge<'a> {
        Judge {
            calibrators: &self.calibrators,
            novelty_threshold: self.novelty_threshold,
            abstention,
            class_targets,
        }
    }
}

impl<'a> Judge<'a> {
    /// Whether an image with this novelty is so unlike the training images that no calibration applies. It changes no answer.
    pub fn is_none_of_these(self, novelty: f32) -> bool {
        novelty > self.novelty_threshold
    }

    /// The novelty above which an image is none of the classes.
    pub fn novelty_threshold(self) -> f32 {
        self.novelty_threshold
    }

    /// # Panics
    /// If it lacks this calibrator.
    pub fn fitted(self, calibrator: Calibrator) -> &'a Fitted {
        let found = self
            .calibrators
            .iter()
            .find(|fitted| fitted.calibrator() == calibrator);
        found.expect("the model has this calibrator")
    }

    /// The temperature of temperature scaling.
    pub fn temperature(self) -> Temperature {
        let temperature = self.fitted(Calibrator::Temperature).temperature();
        temperature.unwrap_or(Temperature::NEUTRAL)
    }

    /// The probabilities after temperature scaling, which conformal sets are drawn from.
    pub(crate) fn scaled(self, logits: &Logits) -> Probabilities {
        self.temperature().apply(logits)
    }

    /// Whether `class` may stand as the answer without a person's review. Only the assessor's own answer can.
    pub(crate) fn accepts(self, logits: &Logits, novelty: f32, class: usize) -> bool {
        let assessed = self.assess(logits, novelty).zip(self.abstention);
        assessed.is_some_and(|(own, rule)| {
            own.class == class && own.confidence >= rule.threshold && self.suits_its_class(own)
        })
    }

    /// The outcome that the lowest threshold is checked on. An image has none if it is none of the classes, or under its class's own threshold.
    pub(crate) fn screen(self, image: &HeldOut) -> Option<Outcome> {
        let answer = self.assess(&image.base, image.novelty)?;
        self.suits_its_class(answer)
            .then(|| Outcome::of(answer, image.label))
    }

    /// What thresholds are certified on.
    pub(crate) fn answered_as(self, image: &HeldOut) -> AnsweredAs {
        let answer = self.assess(&image.base, image.novelty)?;
        Some((answer.class, Outcome::of(answer, image.label)))
    }

    /// What conformal sets are drawn from. An image whose label is past the last class has no part in that.
    pub(crate) fn sets(self, certify: &[HeldOut]) -> Certified {
        let known = certify
            .iter()
            .filter(|image| image.label < image.base.values().len());
        let (scaled, labels): (Vec<_>, Vec<_>) = known
            .map(|image| (self.scaled(&image.base), image.label))
            .unzip();
        Certified::new(&scaled, &labels)
    }

    fn suits_its_class(self, answer: Answer) -> bool {
        let targets = self.class_targets.filter(|_| self.abstention.is_some());
        targets.is_none_or(|all| {
            all.threshold(answer.class)
                .is_some_and(|own| answer.confidence >= own)
        })
    }

    pub(crate) fn calibrate(self, logits: &Logits, calibrator: Calibrator) -> Prediction {
        let calibrated = self.fitted(calibrator).apply(&logits.clone().into());
        calibrated.expect("logits score every class")
    }

    /// The assessor's answer, unless the image is none of the classes.
    fn assess(self, logits: &Logits, novelty: f32) -> Option<Answer> {
        (!self.is_none_of_these(novelty))
            .then(|| self.calibrate(logits, Calibrator::Assessor).answer)
    }
}
