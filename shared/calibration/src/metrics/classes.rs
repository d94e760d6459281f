//! Whether the classes' own probabilities can be trusted. A model's answers may be calibrated while these are not.

use serde::Serialize;

use super::{
    BinCount, ClassGap, Distributions, Headline, NoiseFloor, Outcome, Reliability, RowError,
    Verdict,
};
use crate::interval::Interval;
use crate::prediction::Prediction;

/// What goes beside a `Scorecard`, where rows have a score for every class.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ClassFigures {
    /// It exists where there are two classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub positive: Option<PositiveClass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub miscalibrated_classes: Option<Vec<ClassGap>>,
}

/// How well one of two classes' probability foretells that class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PositiveClass {
    pub class: String,
    /// The share of rows that are of this class.
    pub share: f64,
    pub share_interval: Interval,
    pub mean_probability: f64,
    pub ece: f64,
    pub ece_interval: Interval,
    pub noise_floor: NoiseFloor,
    pub verdict: ClassVerdict,
    /// The mean squared gap between the probability and the row's being of the class: half of the sum over both classes.
    pub brier: f64,
    /// In its bins, a row counts as right if it is of the class.
    #[serde(skip)]
    pub headline: Headline,
}

/// Whether a class's probability is further off than chance would put it, and on which side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassVerdict {
    TooHigh,
    TooLow,
    Mixed,
    NotDistinguishable,
}

impl ClassFigures {
    /// `positive` is a position among two `classes`.
    pub fn new(
        rows: &[Prediction],
        labels: &[usize],
        classes: &[String],
        positive: Option<usize>,
        bins: BinCount,
    ) -> Result<Self, RowError> {
        RowError::check_shape(rows.len(), labels.len())?;
        let scores: Option<Vec<_>> = rows.iter().map(|row| row.scores.as_ref()).collect();
        let sums = scores
            .map(|scores| Distributions::of(&scores, labels, bins))
            .transpose()?;
        let of_class = |class: usize| {
            let outcome = |(row, &label): (&Prediction, &usize)| Outcome {
                confidence: row.one_of_two(class),
                correct: label == class,
            };
            PositiveClass::new(
                &classes[class],
                &Vec::from_iter(rows.iter().zip(labels).map(outcome)),
                bins,
            )
        };
        Ok(Self {
            positive: positive.map(of_class).transpose()?,
            miscalibrated_classes: sums.map(|sums| sums.class_gaps(classes)),
        })
    }
}

impl PositiveClass {
    /// Each outcome is the class's probability, and whether the row is of that class.
    pub(crate) fn new(class: &str, outcomes: &[Outcome], bins: BinCount) -> Result<Self, RowError> {
        let headline = Headline::from(Reliability::new(outcomes.iter().copied(), bins)?);
        Ok(Self {
            class: class.to_owned(),
            share: headline.accuracy,
            share_interval: headline.accuracy_interval,
            mean_probability: headline.reliability.mean_confidence(),
            ece: headline.equal_width.ece,
            ece_interval: headline.ece_interval,
            noise_floor: headline.noise_floor.clone(),
            verdict: match headline.verdict {
                Verdict::Overconfident => ClassVerdict::TooHigh,
                Verdict::Underconfident => ClassVerdict::TooLow,
                Verdict::Mixed => ClassVerdict::Mixed,
                Verdict::NotDistinguishable => ClassVerdict::NotDistinguishable,
            },
            brier: outcomes.iter().map(|outcome| outcome.brier()).sum::<f64>()
                / outcomes.len() as f64,
            headline,
        })
    }
}

impl ClassVerdict {
    /// The verdict in a word or two, for a table's cell.
    pub fn brief(self) -> &'static str {
        match self {
            Self::TooHigh => "too high",
            Self::TooLow => "too low",
            Self::Mixed => Verdict::Mixed.brief(),
            Self::NotDistinguishable => Verdict::NotDistinguishable.brief(),
        }
    }
}
