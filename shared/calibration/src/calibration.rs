//! A fitted calibrator for any model's predictions, with its classes and the thresholds that were certified for it.

mod saved;

use serde::{Deserialize, Serialize};

use crate::abstention::{self, ErrorBound, Shortfall};
use crate::calibrators::{AnyFitted, Labelled, MethodError, Temperature};
use crate::conformal::{ConformalError, Coverage, SetKind, Sets};
use crate::files::Columns;
use crate::metrics::Outcome;
use crate::order::shuffled;
use crate::parallel::try_map;
use crate::prediction::{Prediction, Scores};
use crate::probability::{Fraction, Probabilities};
pub use saved::{BadSavedFile, MAX_SAVED_BYTES};

/// The command line and Python both save this, and read each other's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Without scores, these are only the classes that occurred.
    pub classes: Vec<String>,
    /// What it was fitted on.
    pub columns: Columns,
    /// The class that a lone column is for, if the fit was told or shown one.
    pub positive: Option<String>,
    pub purpose: Purpose,
    pub calibrator: AnyFitted,
    pub sets: Option<Sets>,
    pub threshold: Option<ErrorBound>,
}

/// What a calibration corrects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// The answer's confidence. Conformal sets are then made after temperature scaling, where there are scores.
    Answer(Option<Temperature>),
    EveryClass,
}

/// Why no sets or no threshold can be certified.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CertifyError {
    #[error("conformal sets need a logit or a probability for every class")]
    NeedsScores,
    #[error(transparent)]
    Method(#[from] MethodError),
    #[error(transparent)]
    Sets(#[from] ConformalError),
    #[error("{0}")]
    Threshold(Shortfall),
}

impl Calibration {
    /// For every class, each row has all of its probabilities, even from a calibrator that gives only a confidence.
    pub fn apply(&self, rows: &[Prediction]) -> Result<Vec<Prediction>, MethodError> {
        self.apply_with(rows, self.purpose == Purpose::EveryClass)
    }

    /// The same, with every class's probability wherever a row has scores.
    pub fn distributions(&self, rows: &[Prediction]) -> Result<Vec<Prediction>, MethodError> {
        self.apply_with(rows, true)
    }

    fn apply_with(
        &self,
        rows: &[Prediction],
        fills_in: bool,
    ) -> Result<Vec<Prediction>, MethodError> {
        try_map(rows.len(), self.classes.len(), |at| {
            let calibrated = self.calibrator.apply(&rows[at])?;
            let is_whole = matches!(&calibrated.scores, Some(Scores::Probabilities(all)) if all.answer(calibrated.answer.class) == calibrated.answer);
            let logits = (fills_in && !is_whole).then(|| rows[at].logits()).flatten();
            Ok(match logits {
                Some(logits) => {
                    Prediction::for_class(calibrated.answer.class, calibrated.distribution(&logits))
                }
                None => calibrated,
            })
        })
    }

    /// Whether each row's calibrated answer is right.
    pub fn outcomes(&self, rows: &[Labelled]) -> Result<Vec<Option<Outcome>>, MethodError> {
        try_map(rows.len(), self.classes.len(), |at| {
            Ok(Some(Outcome::of(
                self.calibrator.apply(rows[at].0)?.answer,
                rows[at].1,
            )))
        })
    }

    /// Finds the lowest confidence from which at most `target` of the answers are wrong, with 95% confidence.
    ///
    /// `fitting` are the outcomes on the rows that it was fitted on, which choose the thresholds to test. Without them, a quarter of `rows` do.
    pub fn certify_threshold(
        &mut self,
        fitting: Option<&[Option<Outcome>]>,
        rows: &[Labelled],
        target: Fraction,
    ) -> Result<ErrorBound, CertifyError> {
        let outcomes = self.outcomes(&Vec::from_iter(
            shuffled(rows.len(), 0).into_iter().map(|row| rows[row]),
        ))?;
        let (ordering, testing) = fitting.map_or(
            outcomes.split_at(outcomes.len().div_ceil(abstention::ORDERING_PART)),
            |fitting| (fitting, &outcomes),
        );
        let bound =
            abstention::certify(ordering, testing, target).map_err(CertifyError::Threshold)?;
        Ok(*self.threshold.insert(bound))
    }

    /// Whether a calibrated answer may stand without a person. With no threshold, none may.
    pub fn accepts(&self, calibrated: &Prediction) -> bool {
        self.threshold
            .is_some_and(|bound| calibrated.answer.confidence >= bound.threshold)
    }

    /// Makes conformal sets from one or more rows that nothing was fitted or chosen on.
    pub fn certify_sets(
        &mut self,
        rows: &[Prediction],
        labels: &[usize],
        kind: SetKind,
        coverage: Coverage,
    ) -> Result<&Sets, CertifyError> {
        let sets = Sets::certify(kind, coverage, &self.for_sets(rows)?, labels)?;
        Ok(self.sets.insert(sets))
    }

    /// Each row's conformal set, if it has any.
    pub fn sets_of(&self, rows: &[Prediction]) -> Result<Option<Vec<Vec<usize>>>, CertifyError> {
        let Some(sets) = &self.sets else {
            return Ok(None);
        };
        let rows = self.for_sets(rows)?;
        try_map(rows.len(), self.classes.len(), |at| Ok(sets.set(&rows[at]))).map(Some)
    }

    fn for_sets(&self, rows: &[Prediction]) -> Result<Vec<Probabilities>, CertifyError> {
        let all = match self.purpose {
            Purpose::Answer(temperature) => Vec::from_iter(
                rows.iter()
                    .map(|row| Some(temperature?.apply(&*row.logits()?))),
            ),
            Purpose::EveryClass => self
                .apply(rows)?
                .into_iter()
                .map(|row| Some(row.scores?.probabilities().into_owned()))
                .collect(),
        };
        all.into_iter()
            .collect::<Option<_>>()
            .ok_or(CertifyError::NeedsScores)
    }
}
