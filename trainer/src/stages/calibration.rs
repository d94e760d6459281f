//! What follows the networks: calibrators and the recommendation from validation images, and conformal sets from certify images.

use anyhow::Result;
use candor_shared::calibrators::Calibrator;
use candor_shared::conformal::Certified;
use candor_shared::method::Method;
use candor_shared::outputs::{Outputs, Rules};
use candor_shared::prediction::Prediction;
use candor_shared::recommend;

use super::Run;
use crate::progress::Progress;
use crate::recipe::Recommend;

pub(crate) struct Calibration {
    pub(crate) rules: Rules,
    /// Each method's Brier score, where it has one.
    pub(crate) validation_scores: Vec<(Method, Option<f64>)>,
    pub(crate) recommended: Method,
}

pub(crate) fn calibrate(
    run: &Run,
    validation: &[Outputs],
    certify: &[Outputs],
) -> Result<Calibration> {
    let progress = Progress::new("Fitting the calibrators", 1);
    let (recipe, labels) = (run.recipe, &run.dataset.validation.labels);
    let base = Vec::from_iter(
        validation
            .iter()
            .map(|image| Prediction::from(image.base.clone())),
    );
    let rows = Vec::from_iter(base.iter().zip(labels.iter().copied()));
    let (calibrators, warning) = Calibrator::fit_each(&Calibrator::ALL, &rows)?;
    let mut rules = Rules {
        calibrators,
        cascade: recipe.cascade.at_run_time(),
        coverage: recipe.calibration.coverage,
        certified: Certified::default(),
    };
    let scaled = Vec::from_iter(certify.iter().map(|image| image.scaled(&rules)));
    rules.certified = Certified::new(&scaled, &run.dataset.certify.labels);

    let methods = Method::all(run.architecture.heads);
    let validation_scores = recommend::validation_scores(validation, labels, &methods, &rules)?;
    progress.finish();
    if let Some(warning) = warning {
        eprintln!("warning: {warning}");
    }
    Ok(Calibration {
        recommended: match recipe.calibration.recommend {
            Recommend::Method(method) => method,
            Recommend::BestOnValidation => recommend::best(&validation_scores),
        },
        rules,
        validation_scores,
    })
}
