//! What a manifest stores of how answers are routed and accepted.

use std::collections::BTreeMap;

use candor_calibration::abstention::{
    self, Abstention, AnsweredAs, Basis, ClassTargets, ErrorBound, Shortfall,
};
use candor_calibration::cascade::Cascade;
use candor_calibration::conformal::{Certified, ConformalError, Coverage, SetRule};
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use serde::{Deserialize, Serialize};

use crate::judge::{Calibration, ThresholdData};
use crate::method::Method;

/// Decides which member answers, and whether a person must review the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DecisionRule {
    pub cascade: Cascade,
    /// A cascade of independent members is calibrated as a whole, too.
    pub cascade_calibration: Option<Calibration>,
    /// It is for the first member's assessor, which decides for every method that is not among `others`.
    #[serde(flatten)]
    pub first: Acceptance,
    /// Each independent member decides for itself, and so does their cascade.
    #[serde(default)]
    pub others: BTreeMap<Method, Acceptance>,
}

/// Which of one assessor's answers are accepted, and what its conformal sets hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Acceptance {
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
    /// Where classes have targets of their own, an answer must reach its class's threshold too. That of `abstention` is the lowest of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_targets: Option<ClassTargets>,
}

impl DecisionRule {
    /// A rule that sends every answer to review, and has no conformal sets.
    pub fn new(cascade: Cascade, coverage: Coverage, basis: Basis) -> Self {
        Self {
            cascade,
            cascade_calibration: None,
            first: Acceptance {
                abstention: None,
                estimate: None,
                coverage,
                certified: Certified::default(),
                basis,
                class_targets: None,
            },
            others: BTreeMap::new(),
        }
    }

    /// The methods that have a threshold of their own.
    pub fn deciders(&self) -> Vec<Method> {
        let others = self.others.keys().copied();
        [Method::ASSESSOR].into_iter().chain(others).collect()
    }

    /// The one among [`Self::deciders`] that decides for `method`.
    pub fn decider(&self, method: Method) -> Method {
        match self.others.contains_key(&method) {
            true => method,
            false => Method::ASSESSOR,
        }
    }

    /// What applies to the answers of `method`.
    pub fn of(&self, method: Method) -> &Acceptance {
        self.others.get(&method).unwrap_or(&self.first)
    }

    /// As [`Self::of`], to change it.
    pub fn of_mut(&mut self, method: Method) -> &mut Acceptance {
        self.others.get_mut(&method).unwrap_or(&mut self.first)
    }
}

impl Acceptance {
    /// Replaces its thresholds by those that these answers certify, for a model of so many classes.
    pub fn certify(
        &mut self,
        images: &ThresholdData<AnsweredAs>,
        target_error: Fraction,
        classes: usize,
    ) -> Result<ErrorBound, Shortfall> {
        let outcomes =
            |all: &[AnsweredAs]| Vec::from_iter(all.iter().map(|image| Some((*image)?.1)));
        // A lost image could have had any answer, so it counts against every class's own target too.
        let answers = (self.class_targets.as_ref())
            .map_or(vec![0], |targets| targets.one_of_each_group(classes));
        let mistake = Outcome {
            confidence: Fraction::clamped(1.0),
            correct: false,
        };
        let lost = answers
            .into_iter()
            .flat_map(|class| vec![Some((class, mistake)); images.lost]);
        let certify = &Vec::from_iter(images.certify.iter().copied().chain(lost));
        let bound = match &mut self.class_targets {
            Some(targets) => targets.certify(images.validation, certify, target_error, classes),
            None => abstention::certify(
                &outcomes(images.validation),
                &outcomes(certify),
                target_error,
            ),
        };
        self.abstention = bound.ok().map(Into::into);
        bound
    }

    /// The confidence from which an answer that names this class is accepted.
    pub fn threshold(&self, class: usize) -> Option<Fraction> {
        let lowest = self.abstention?.threshold;
        (self.class_targets.as_ref()).map_or(Some(lowest), |targets| targets.threshold(class))
    }

    /// The threshold of `abstention`, and those of any classes.
    pub fn thresholds_mut(&mut self) -> impl Iterator<Item = &mut Fraction> {
        let of_classes = self.class_targets.iter_mut().flat_map(|targets| {
            let own = targets.own.iter_mut().flat_map(|own| &mut own.threshold);
            own.chain(&mut targets.other_threshold)
        });
        let lowest = self.abstention.iter_mut().map(|rule| &mut rule.threshold);
        lowest.chain(of_classes)
    }

    /// Accepts answers on the estimated threshold, if there is one. All that it states is then an estimate.
    pub fn accept_estimate(&mut self) {
        if let Some(estimate) = self.estimate.take() {
            (self.abstention, self.basis) = (Some(estimate), Basis::CrossValidation);
        }
    }

    /// The rule for conformal sets at its own coverage, if it had enough images for that.
    pub fn sets(&self) -> Result<SetRule, ConformalError> {
        self.certified.at(self.coverage)
    }
}
