//! Every figure for one set of predictions.

use serde::Serialize;

use super::ece_interval::ece_interval;
use super::smooth::smooth_ece;
use super::{
    Bin, BinCount, BinnedErrors, DistributionErrors, Distributions, NoiseFloor, Outcome, Ranking,
    Reliability, RiskPoint, RowError, Verdict,
};
use crate::interval::Interval;
use crate::prediction::Prediction;

/// The figures that follow from the bins alone. They cost the same for any number of rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Headline {
    pub rows: u64,
    pub accuracy: f64,
    pub accuracy_interval: Interval,
    #[serde(flatten)]
    pub equal_width: BinnedErrors,
    pub ece_interval: Interval,
    pub noise_floor: NoiseFloor,
    pub verdict: Verdict,
    #[serde(skip)]
    pub reliability: Reliability,
}

impl From<Reliability> for Headline {
    fn from(reliability: Reliability) -> Self {
        let noise_floor = NoiseFloor::of(&reliability);
        Self {
            rows: reliability.rows(),
            accuracy: reliability.accuracy(),
            accuracy_interval: Interval::of_share(reliability.correct(), reliability.rows()),
            equal_width: reliability.errors(),
            ece_interval: ece_interval(&reliability),
            verdict: noise_floor.verdict(&reliability),
            noise_floor,
            reliability,
        }
    }
}

/// Every figure of one method on some labelled rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scorecard {
    #[serde(flatten)]
    pub headline: Headline,
    pub bins: usize,
    pub equal_mass: BinnedErrors,
    pub smooth_ece: f64,
    /// The mean squared gap between an answer's confidence and its being right.
    pub top_label_brier: f64,
    /// These figures exist only where every row has a score for each class.
    #[serde(flatten)]
    pub distribution: Option<DistributionErrors>,
    /// The chance that a right answer is surer than a wrong one. It exists only where there are both.
    pub auroc: Option<f64>,
    pub auroc_interval: Option<Interval>,
    /// The area under the risk–coverage curve.
    pub aurc: f64,
    pub risk_coverage: Vec<RiskPoint>,
}

impl Scorecard {
    /// `labels` holds each row's true class.
    pub fn new(rows: &[Prediction], labels: &[usize], bins: BinCount) -> Result<Self, RowError> {
        RowError::check_shape(rows.len(), labels.len())?;
        let scores: Option<Vec<_>> = rows.iter().map(|row| row.scores.as_ref()).collect();
        let distribution = scores.map(|scores| Distributions::of(&scores, labels, bins));
        let outcomes = Outcome::of_answers(&Prediction::answers(rows), labels);
        let headline = Reliability::new(outcomes.iter().copied(), bins)?.into();
        let smooth_ece = smooth_ece(&outcomes);
        let squares: f64 = outcomes.iter().map(|outcome| outcome.brier()).sum();

        let ranking = Ranking::new(outcomes);
        let equal_mass = ranking.equal_mass_bins(bins).into_iter().map(Bin::of);
        let (auroc, auroc_interval) = ranking.auroc().unzip();
        let (risk_coverage, aurc) = ranking.risk_coverage();
        Ok(Self {
            headline,
            bins: bins.get(),
            equal_mass: BinnedErrors::of(&Vec::from_iter(equal_mass)),
            smooth_ece,
            top_label_brier: squares / rows.len() as f64,
            distribution: distribution.transpose()?.map(|sums| sums.errors()),
            auroc,
            auroc_interval,
            aurc,
            risk_coverage,
        })
    }
}
