//! Chooses among methods, on the rows that they are fitted on and never on test rows.

use crate::method::Method;
use crate::outputs::Outputs;
use crate::postprocessing::Postprocessor;
use candor_calibration::calibrators::CalibrationError;
use candor_calibration::metrics::brier;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::first_largest;

/// Each method's mean Brier score on validation images, if it gives every class a probability.
///
/// The calibrators are fitted on these same images, so their scores are cross-validated.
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
