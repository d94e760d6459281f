//! Chooses among methods, on the rows that they are fitted on and never on test rows.

use crate::calibrators::{CalibrationError, Calibrator, FitWarning, Labelled, mistakes};
use crate::method::Method;
use crate::metrics::{Outcome, brier};
use crate::outputs::Outputs;
use crate::prediction::Prediction;
use crate::probability::first_largest;
use crate::rules::Rules;

/// Each method's mean Brier score on validation images, if it gives every class a probability.
///
/// The calibrators are fitted on these same images, so their scores are cross-validated.
pub fn validation_scores(
    images: &[Outputs],
    labels: &[usize],
    methods: &[Method],
    rules: &Rules,
) -> Result<Vec<(Method, Option<f64>)>, CalibrationError> {
    let predict = |method| Vec::from_iter(images.iter().map(|o| o.prediction(method, rules)));
    let base = predict(Method::Base);
    let base = Vec::from_iter(base.iter().zip(labels.iter().copied()));
    let score = |&method: &Method| {
        let predictions = match method {
            Method::Calibrated(calibrator) => calibrator.cross_validate(&base)?,
            _ => predict(method),
        };
        let score = |(row, &label): (&Prediction, &usize)| {
            Some(brier(&row.scores.as_ref()?.probabilities(), label))
        };
        let total: Option<f64> = predictions.iter().zip(labels).map(score).sum();
        Ok((method, total.map(|total| total / labels.len() as f64)))
    };
    methods.iter().map(score).collect()
}

/// The method with the lowest score. Ties go to the earliest.
pub fn best(scores: &[(Method, Option<f64>)]) -> Method {
    let merits = scores.iter().map(|(_, score)| score.map(|score| -score));
    scores[first_largest(merits)].0
}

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
