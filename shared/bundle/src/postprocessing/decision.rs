//! What a manifest stores of how answers are routed and accepted.

use std::collections::BTreeMap;

use candor_calibration::abstention::{Abstention, Basis};
use candor_calibration::cascade::Cascade;
use candor_calibration::conformal::{Certified, ConformalError, Coverage, SetRule};
use serde::{Deserialize, Serialize};

use crate::judge::Calibration;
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
