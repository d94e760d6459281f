//! Histogram binning (Zadrozny and Elkan 2001).
//!
//! The rows are sorted by confidence into bins of equal size. A confidence becomes the share of right answers in its bin.

use serde::{Deserialize, Serialize};

use super::kind::{About, Kind, Training};
use super::knots::Knots;
use crate::metrics::{Bin, BinCount, Outcome, Ranking};
use crate::prediction::Prediction;
use crate::probability::Fraction;

/// The fitted accuracy of each bin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram(pub(super) Knots);

impl Kind for Histogram {
    fn about() -> About {
        About {
            title: "Histogram binning",
            description: "Replaces the confidence by the accuracy of its bin.",
            needs_scores: false,
        }
    }

    /// The highest confidence and the accuracy of each of 15 bins of equal size.
    fn fit(training: &Training) -> Self {
        let knot = |bin: &[Outcome]| {
            let accuracy = Fraction::clamped(Bin::of(bin).accuracy());
            (bin[bin.len() - 1].confidence, accuracy)
        };
        let ranking = Ranking::new(training.outcomes());
        let bins = ranking.equal_mass_bins(BinCount::default());
        let lowest = bins[0][0].confidence;
        Self(Knots::fitted(bins.into_iter().map(knot).collect(), lowest))
    }

    fn calibrate(&self, row: &Prediction) -> Option<Prediction> {
        Some(row.only_confidence(self.0.step(row.answer.confidence)))
    }

    fn parameters(&self) -> usize {
        self.0.parameters()
    }
}
