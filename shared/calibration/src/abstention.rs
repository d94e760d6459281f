//! Accepting only the answers that are sure enough, and sending the rest to a person.

mod bound;
mod classes;
mod estimate;
mod search;
mod shares;
mod triage;
mod watch;

use serde::{Deserialize, Serialize};

use crate::probability::Fraction;
pub use bound::{ErrorBound, fewest_answers, lowest_certifiable_error};
pub use classes::{AnsweredAs, ClassTarget, ClassTargets};
pub use estimate::estimate;
pub use search::{Shortfall, certify, forecast};
pub use shares::{CertifySize, SpotChecks};
pub use triage::{Standing, Triage};
pub use watch::{Checked, WatchedBound};

/// Where no other answers can choose the thresholds to test, one in so many of the certify images does.
pub const ORDERING_PART: usize = 4;

/// A threshold on the assessor's confidence, and the error that it was certified for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abstention {
    pub threshold: Fraction,
    pub target_error: Fraction,
    /// A warning to pass on. It decides nothing.
    pub broken_on_test: bool,
}

/// What a threshold and conformal sets were found on, which decides what they promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Images that had no other use. The bound and the coverage are guarantees.
    CertifySplit,
    /// Images that the user gave as new, to a model that could not tell whether it had seen them. The guarantees hold if it had not.
    UncheckedImages,
    /// Other networks' answers to the training images. The bound and the coverage are estimates.
    CrossValidation,
}

impl Basis {
    /// The basis of a model of format 1, which states only whether it had folds.
    pub fn of_folds(folds: Option<usize>) -> Self {
        folds.map_or(Self::CertifySplit, |_| Self::CrossValidation)
    }
}

impl From<ErrorBound> for Abstention {
    fn from(bound: ErrorBound) -> Self {
        Self {
            threshold: bound.threshold,
            target_error: bound.target_error,
            broken_on_test: false,
        }
    }
}
