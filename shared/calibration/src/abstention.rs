//! Accepting only the answers that are sure enough, and sending the rest to a person.

mod bound;
mod search;
mod triage;

use serde::{Deserialize, Serialize};

use crate::probability::Fraction;
pub use bound::{ErrorBound, lowest_certifiable_error};
pub use search::{Shortfall, certify};
pub use triage::{Standing, Triage};

/// A threshold on the assessor's confidence, and the error that it was certified for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abstention {
    pub threshold: Fraction,
    pub target_error: Fraction,
    /// A warning to pass on. It decides nothing.
    pub broken_on_test: bool,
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
