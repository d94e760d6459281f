//! Chooses among methods, on the rows that they are fitted on and never on test rows.

use crate::method::Method;
use crate::outputs::Outputs;
use crate::postprocessing::Postprocessor;
use candor_calibration::calibrators::{CalibrationError, Calibrator};
use candor_calibration::metrics::brier;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::first_largest;

/// Each method's mean Brier score on validation images, if it gives every class a probability.
///
/// The calibrators are fitted on these same images, so their scores are cross-validated.
/// A cascade of independent members gets no score, since its rules were chosen to suit these images.
pub fn validation_scores(
    images: &[&Outputs],
    labels: &[usize],
    methods: &[Method],
    postprocessor: Postprocessor,
) -> Result<Vec<(Method, Option<f64>)>, CalibrationError> {
    let predict = |method| {
        Vec::from_iter(
            images
                .iter()
                .map(|image| postprocessor.prediction(image, method)),
        )
    };
    let base = predict(Method::Base);
    let cross_validated = |calibrator: Calibrator, rows: &[Prediction]| {
        calibrator.cross_validate(&Vec::from_iter(rows.iter().zip(labels.iter().copied())))
    };
    let score = |&method: &Method| {
        let predictions = match method {
            Method::Calibrated(calibrator) => cross_validated(calibrator, &base)?,
            Method::Cascade if postprocessor.has_own_judge(method) => return Ok((method, None)),
            Method::Member(_) => {
                let raw = |image: &&Outputs| postprocessor.evidence(image, method).0.into();
                cross_validated(
                    Calibrator::Temperature,
                    &Vec::from_iter(images.iter().map(raw)),
                )?
            }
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
pub fn best<M: Copy>(scores: &[(M, Option<f64>)]) -> M {
    let merits = scores.iter().map(|(_, score)| score.map(|score| -score));
    scores[first_largest(merits)].0
}
