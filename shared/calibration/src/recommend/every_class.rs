//! Chooses a calibrator for every class's probability, by its cross-validated log loss.

use crate::calibrators::{
    AnyCalibrator, Calibrator, Curve, FitWarning, Labelled, MAX_MATRIX_CLASSES, MethodError,
    Structure, held_out, mistakes, scored_classes,
};
use crate::order::FOLDS;
use crate::parallel::try_map;
use crate::probability::{finite_log, first_largest};

/// With more rows times classes than this, one fold tells the methods apart, and five would be slow.
const MANY_SCORES: usize = 5_000_000;
/// A matrix is tried only up to so many multiplications in a pass over the rows.
const MAX_MATRIX_WORK: usize = 2_000_000_000;

/// The methods for every class's probability that suit this size, from the least flexible.
pub fn candidates(rows: usize, classes: usize) -> Vec<AnyCalibrator> {
    if classes == 2 {
        return Curve::ALL.map(AnyCalibrator::TwoClasses).to_vec();
    }
    let suits_a_matrix =
        classes <= MAX_MATRIX_CLASSES && rows.saturating_mul(classes * classes) <= MAX_MATRIX_WORK;
    let structures: &[_] = if suits_a_matrix {
        &Structure::ALL
    } else {
        &[Structure::Svs]
    };
    let temperatures = [
        Calibrator::Temperature,
        Calibrator::ParameterisedTemperature,
    ]
    .map(AnyCalibrator::Answer);
    temperatures
        .into_iter()
        .chain(structures.iter().copied().map(AnyCalibrator::EachClass))
        .collect()
}

/// The best of the `candidates`. With few mistakes or few rows it is the first, since the folds would reward certainty or luck.
pub fn for_every_class(rows: &[Labelled]) -> Result<AnyCalibrator, MethodError> {
    let classes = scored_classes(rows)?.ok_or(MethodError::NeedsEveryScore)?;
    let candidates = candidates(rows.len(), classes);
    if FitWarning::of_counts(rows.len(), mistakes(rows)).is_some() {
        return Ok(candidates[0]);
    }
    let mut merits = vec![0.0; candidates.len()];
    for (others, own) in held_out(rows).take(if rows.len() * classes > MANY_SCORES {
        1
    } else {
        FOLDS
    }) {
        for (fitted, merit) in AnyCalibrator::fit_all(&candidates, &others)?
            .fitted
            .iter()
            .zip(&mut merits)
        {
            let likelihoods = try_map(own.len(), classes, |at| {
                let (row, label) = rows[own[at]];
                let scores = fitted.apply(row)?.scores;
                Ok::<_, MethodError>(
                    scores.map_or(0.0, |scores| scores.probabilities().values()[label]),
                )
            })?;
            *merit += likelihoods.into_iter().map(finite_log).sum::<f64>();
        }
    }
    Ok(candidates[first_largest(merits)])
}
