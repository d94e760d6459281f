//! Chooses a calibrator, on the rows that it is fitted on and never on test rows.

#[cfg(feature = "any-model")]
mod every_class;

use crate::calibrators::{CalibrationError, Calibrator, FitWarning, Labelled, mistakes};
use crate::metrics::Outcome;
use crate::probability::first_largest;
#[cfg(feature = "any-model")]
pub use every_class::{candidates, for_every_class};

/// The assessor if it is among the `candidates`, or else the one with the lowest cross-validated top-label Brier score.
///
/// With few mistakes it is Platt scaling, since a table would win by being certain of everything, even of a coin toss.
pub fn calibrator(
    candidates: &[Calibrator],
    rows: &[Labelled],
) -> Result<Calibrator, CalibrationError> {
    if candidates.contains(&Calibrator::Assessor) {
        return Ok(Calibrator::Assessor);
    }
    let warning = FitWarning::of_counts(rows.len(), mistakes(rows));
    if candidates.contains(&Calibrator::Platt)
        && matches!(
            warning,
            Some(FitWarning::NoMistakes | FitWarning::FewMistakes)
        )
    {
        return Ok(Calibrator::Platt);
    }
    let mut merits = Vec::new();
    for candidate in candidates {
        let held_out = candidate.cross_validate(rows)?.into_iter().zip(rows);
        let errors = held_out.map(|(row, &(_, label))| Outcome::of(row.answer, label).brier());
        merits.push(-errors.sum::<f64>());
    }
    Ok(candidates[first_largest(merits)])
}
