//! Turns the networks' logits into calibrated answers and decisions, and fits what that takes on held-out images.

use candor_calibration::abstention::{self, Abstention, Basis, ErrorBound, Shortfall};
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled, Temperature};
use candor_calibration::cascade::Cascade;
use candor_calibration::combiners::{average, vote};
use candor_calibration::conformal::{Certified, Coverage};
use candor_calibration::metrics::Outcome;
use candor_calibration::novelty;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Fraction, Logits, Probabilities};
use serde::{Deserialize, Serialize};

use crate::method::Method;
use crate::outputs::{HeldOut, Outputs};

/// What one member has learned from the validation images.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// At most one of each kind. A bundle lacks the kinds that were added after it was trained.
    pub calibrators: Vec<Fitted>,
    /// An image whose novelty is above this is none of the classes.
    pub novelty_threshold: f32,
}

/// Decides which member answers, and whether a person must review the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DecisionRule {
    pub cascade: Cascade,
    /// The threshold from which answers are accepted. Without one, every answer goes to review.
    pub abstention: Option<Abstention>,
    /// Where there is no threshold, one that cross-validation estimates. It decides nothing unless a user asks for it.
    pub estimate: Option<Abstention>,
    /// The coverage of conformal sets, unless a user chooses another.
    pub coverage: Coverage,
    /// What conformal sets are drawn from. It is empty where there were no images to certify on.
    pub certified: Certified,
    /// Whether the threshold and the sets are guarantees or estimates.
    pub basis: Basis,
}

/// The held-out images that a threshold is found on. Swapping the two would void its guarantee.
#[derive(Clone, Copy)]
pub struct ThresholdData<'a> {
    /// These list the thresholds to try, and their order.
    pub validation: &'a [HeldOut],
    /// These test the thresholds, and must have had no other use.
    pub certify: &'a [HeldOut],
}

impl Calibration {
    /// Fits on one or more images. `fit` gives the calibrators, among them the temperature and the assessor.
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
}

impl DecisionRule {
    /// A rule that sends every answer to review, and has no conformal sets.
    pub fn new(cascade: Cascade, coverage: Coverage, basis: Basis) -> Self {
        Self {
            cascade,
            abstention: None,
            estimate: None,
            coverage,
            certified: Certified::default(),
            basis,
        }
    }

    /// Adds the estimated threshold, if one keeps to `target_error` on these images.
    pub fn estimate(
        &mut self,
        calibration: &Calibration,
        images: &[HeldOut],
        target_error: Fraction,
    ) {
        let outcomes = Postprocessor::new(calibration, self).screen_all(images);
        self.estimate = abstention::estimate(&outcomes, target_error);
    }

    /// Accepts answers on the estimated threshold, if there is one. All that the rule states is then an estimate.
    pub fn accept_estimate(&mut self) {
        if let Some(estimate) = self.estimate.take() {
            (self.abstention, self.basis) = (Some(estimate), Basis::CrossValidation);
        }
    }

    /// Adds the conformal sets, and a threshold if one keeps to `target_error`.
    pub fn certify(
        &mut self,
        calibration: &Calibration,
        images: ThresholdData,
        target_error: Fraction,
    ) -> Result<ErrorBound, Shortfall> {
        let (certified, bound) =
            Postprocessor::new(calibration, self).certify(images, target_error);
        (self.certified, self.abstention) = (certified, bound.ok().map(Into::into));
        bound
    }
}

/// Answers and decides by a model's calibration and its decision rule.
#[derive(Clone, Copy)]
pub struct Postprocessor<'a> {
    pub(crate) calibrators: &'a [Fitted],
    pub(crate) novelty_threshold: f32,
    pub(crate) cascade: &'a Cascade,
    pub(crate) abstention: Option<Abstention>,
}

impl<'a> Postprocessor<'a> {
    /// `calibration` is the first member's.
    pub fn new(calibration: &'a Calibration, decision: &'a DecisionRule) -> Self {
        Self {
            calibrators: &calibration.calibrators,
            novelty_threshold: calibration.novelty_threshold,
            cascade: &decision.cascade,
            abstention: decision.abstention,
        }
    }

    /// A method's answer with the scores behind it. A vote's scores are the heads' mean.
    ///
    /// # Panics
    /// If the model lacks the method, or the parts that it needs were not run.
    pub fn prediction(self, outputs: &Outputs, method: Method) -> Prediction {
        let heads = || Vec::from_iter(outputs.heads.iter().map(Logits::softmax));
        let logits = match method {
            Method::Base => &outputs.base,
            Method::Head(number) => &outputs.heads[number.get() - 1],
            Method::Metamodel(kind) => &outputs.metamodels[kind as usize],
            Method::Cascade => {
                let members = outputs.member_answers();
                assert_eq!(
                    members.len(),
                    self.cascade.thresholds.len(),
                    "every member was run"
                );
                match self.cascade.route(&members).member() {
                    0 => &outputs.base,
                    member => &outputs.later_members[member - 1],
                }
            }
            Method::McDropout => outputs
                .mc_dropout
                .as_ref()
                .expect("the dropout head was run"),
            Method::Average => return average(&heads()).into(),
            Method::Vote => {
                let heads = heads();
                return Prediction::for_class(vote(&heads).class, average(&heads));
            }
            Method::Calibrated(calibrator) => return self.calibrate(&outputs.base, calibrator),
        };
        logits.clone().into()
    }

    /// The class and the confidence of [`Self::prediction`].
    pub fn answer(self, outputs: &Outputs, method: Method) -> Answer {
        self.prediction(outputs, method).answer
    }

    /// The first member's probabilities after temperature scaling, which conformal sets are drawn from.
    pub fn scaled(self, base: &Logits) -> Probabilities {
        self.temperature().apply(base)
    }

    /// Whether an image with this novelty is so unlike the training images that no calibration applies. It changes no answer.
    pub fn is_none_of_these(self, novelty: f32) -> bool {
        novelty > self.novelty_threshold
    }

    /// Whether `class` may stand as the answer without a person's review. Only the assessor's own answer can.
    pub fn accepts(self, outputs: &Outputs, class: usize) -> bool {
        let assessed = self
            .assess(&outputs.base, outputs.novelty)
            .zip(self.abstention);
        assessed.is_some_and(|(own, rule)| own.class == class && own.confidence >= rule.threshold)
    }

    /// The outcome that a threshold is certified and checked on. An image that is none of the classes has none.
    pub fn screen(self, image: &HeldOut) -> Option<Outcome> {
        let answer = self.assess(&image.base, image.novelty)?;
        Some(Outcome::of(answer, image.label))
    }

    /// [`Self::screen`] for each of some images.
    pub fn screen_all(self, images: &[HeldOut]) -> Vec<Option<Outcome>> {
        images.iter().map(|image| self.screen(image)).collect()
    }

    /// # Panics
    /// If the model lacks this calibrator.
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

    pub(crate) fn certify(
        self,
        ThresholdData {
            validation,
            certify,
        }: ThresholdData,
        target_error: Fraction,
    ) -> (Certified, Result<ErrorBound, Shortfall>) {
        let scaled = |image: &HeldOut| (self.scaled(&image.base), image.label);
        let (scaled, labels): (Vec<_>, Vec<_>) = certify.iter().map(scaled).unzip();
        (
            Certified::new(&scaled, &labels),
            abstention::certify(
                &self.screen_all(validation),
                &self.screen_all(certify),
                target_error,
            ),
        )
    }

    fn calibrate(self, base: &Logits, calibrator: Calibrator) -> Prediction {
        let calibrated = self.fitted(calibrator).apply(&base.clone().into());
        calibrated.expect("the base model scores every class")
    }

    /// The assessor's answer, unless the image is none of the classes.
    fn assess(self, base: &Logits, novelty: f32) -> Option<Answer> {
        (!self.is_none_of_these(novelty)).then(|| self.calibrate(base, Calibrator::Assessor).answer)
    }
}
