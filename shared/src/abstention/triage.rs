//! How a certified threshold did on other labelled images.

use std::fmt;

use serde::Serialize;

use super::Abstention;
use super::bound::{ErrorBound, upper_bound};
use crate::metrics::Outcome;
use crate::text::{count, percent};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Triage {
    #[serde(skip)]
    images: u64,
    pub accepted: u64,
    pub mistakes: u64,
    /// The share of the images that were accepted.
    pub coverage: f64,
    /// Among those, if there were any.
    pub error: Option<f64>,
    pub standing: Standing,
}

/// What these images alone say of the target, each way at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Confirmed,
    /// Chance could explain a true error on either side of it.
    Undecided,
    Broken,
}

impl Triage {
    /// There must be images. One is `None` if it goes to review at any threshold, and with no rule all do.
    pub fn new(images: &[Option<Outcome>], rule: Option<Abstention>) -> Self {
        let outcomes = Vec::from_iter(images.iter().flatten().copied());
        let bound = rule.map(|rule| ErrorBound::new(&outcomes, rule.threshold, rule.target_error));
        let (accepted, mistakes) = bound.map_or((0, 0), |bound| (bound.accepted, bound.mistakes));
        let lower_bound = 1.0 - upper_bound(accepted - mistakes, accepted);
        Self {
            images: images.len() as u64,
            accepted,
            mistakes,
            coverage: accepted as f64 / images.len() as f64,
            error: (accepted > 0).then(|| mistakes as f64 / accepted as f64),
            standing: match bound {
                Some(bound) if bound.is_met => Standing::Confirmed,
                Some(bound) if lower_bound > bound.target_error.get() => Standing::Broken,
                _ => Standing::Undecided,
            },
        }
    }
}

impl fmt::Display for Triage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [images, accepted, mistakes] = [self.images, self.accepted, self.mistakes].map(count);
        match self.error {
            Some(error) => write!(
                f,
                "{accepted} of {images} accepted ({}), with {mistakes} wrong ({})",
                percent(self.coverage),
                percent(error)
            ),
            None => write!(f, "none of {images} accepted"),
        }
    }
}
