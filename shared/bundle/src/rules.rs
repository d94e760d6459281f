//! What turns logits into calibrated answers and decisions, and fitting it on held-out images.

use serde::{Deserialize, Serialize};

use candor_calibration::abstention::{self, Abstention, ErrorBound, Shortfall};
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, Temperature};
use candor_calibration::cascade::Cascade;
use candor_calibration::conformal::{Certified, Coverage};
use candor_calibration::metrics::Outcome;
use candor_calibration::novelty;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Fraction, Logits};

/// What methods need besides logits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// No kind twice. A bundle lacks those that were added after it was trained.
    pub calibrators: Vec<Fitted>,
    pub cascade: Cascade,
    /// The conformal sets' own, unless a user chooses another.
    pub coverage: Coverage,
    /// From `Outputs::scaled`. It is empty where the data has no certify split.
    pub certified: Certified,
    /// An image whose novelty is above this is none of the classes.
    pub novelty_threshold: f32,
    /// Without one, every answer goes to review.
    pub abstention: Option<Abstention>,
}

/// What rules are fitted on: the base model's view of an image that it was not trained on.
#[derive(Clone, Debug)]
pub struct HeldOut {
    pub base: Logits,
    pub novelty: f32,
    pub label: usize,
}

impl Rules {
    /// All but the guarantees, from one or more images. `fit` gives each of `Calibrator::ALL`.
    pub fn fit<E>(
        validation: &[HeldOut],
        cascade: Cascade,
        coverage: Coverage,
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
            cascade,
            coverage,
            certified: Certified::default(),
            novelty_threshold: novelty::threshold(novelties.collect()),
            abstention: None,
        })
    }

    /// Adds the conformal sets, and an abstention threshold if one can be certified.
    pub fn certify(
        &mut self,
        [validation, certify]: [&[HeldOut]; 2],
        target_error: Fraction,
    ) -> Result<ErrorBound, Shortfall> {
        let scaled = |image: &HeldOut| (self.temperature().apply(&image.base), image.label);
        let (scaled, labels): (Vec<_>, Vec<_>) = certify.iter().map(scaled).unzip();
        self.certified = Certified::new(&scaled, &labels);
        let screen =
            |images: &[HeldOut]| Vec::from_iter(images.iter().map(|image| self.screen(image)));
        let bound = abstention::certify(&screen(validation), &screen(certify), target_error);
        self.abstention = bound.ok().map(Into::into);
        bound
    }

    /// What an abstention threshold is certified and checked on. "None of these" gives `None`.
    pub fn screen(&self, image: &HeldOut) -> Option<Outcome> {
        Some(Outcome::of(
            self.assess(&image.base, image.novelty)?,
            image.label,
        ))
    }

    pub(crate) fn flags(&self, novelty: f32) -> bool {
        novelty > self.novelty_threshold
    }

    pub(crate) fn calibrate(&self, base: &Logits, calibrator: Calibrator) -> Prediction {
        let calibrated = self.fitted(calibrator).apply(&base.clone().into());
        calibrated.expect("the base model scores every class")
    }

    /// The assessor's answer, unless the image is none of the classes.
    pub(crate) fn assess(&self, base: &Logits, novelty: f32) -> Option<Answer> {
        (!self.flags(novelty)).then(|| self.calibrate(base, Calibrator::Assessor).answer)
    }

    pub(crate) fn has(&self, calibrator: Calibrator) -> bool {
        self.find(calibrator).is_some()
    }

    fn find(&self, calibrator: Calibrator) -> Option<&Fitted> {
        let mut all = self.calibrators.iter();
        all.find(|fitted| fitted.calibrator() == calibrator)
    }

    /// `calibrator` must be one of this run's.
    pub fn fitted(&self, calibrator: Calibrator) -> &Fitted {
        self.find(calibrator).expect("the run has this calibrator")
    }

    pub fn temperature(&self) -> Temperature {
        let temperature = self.fitted(Calibrator::Temperature).temperature();
        temperature.unwrap_or(Temperature::NEUTRAL)
    }
}
