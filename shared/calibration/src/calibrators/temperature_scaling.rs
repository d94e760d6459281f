//! A temperature alone, as a calibrator. Several others start from the same one.

use super::kind::{About, Kind, Training};
use super::temperature::Temperature;
use crate::prediction::Prediction;

impl Kind for Temperature {
    fn about() -> About {
        About {
            title: "Temperature scaling",
            description: "Divides all of the model's scores by one number.",
            needs_scores: true,
        }
    }

    fn fit(training: &Training) -> Self {
        training.temperature
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        row.rescaled(|logits| self.apply(logits))
    }

    fn parameters(&self) -> usize {
        1
    }

    fn temperature(&self) -> Option<Temperature> {
        Some(*self)
    }
}
