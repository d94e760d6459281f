//! What follows the networks: calibrators and the recommendation from validation images, and conformal sets from certify images.

use anyhow::Result;
use candor_shared::calibrators::{Calibrator, Fitted, Labelled};
use candor_shared::conformal::Certified;
use candor_shared::method::Method;
use candor_shared::outputs::{Outputs, Rules};
use candor_shared::prediction::Prediction;
use candor_shared::{novelty, recommend};

use super::Run;
use crate::progress::Progress;
use crate::recipe::Recommend;

/// With fewer, the error of the fit is about as large as a typical miscalibration.
const FEW_ROWS: usize = 100;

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
    let (recipe, labels) = (run.recipe, &run.dataset.validation.labels);
    let base = Vec::from_iter(
        validation
            .iter()
            .map(|image| Prediction::from(image.base.clone())),
    );
    let rows = Vec::from_iter(base.iter().zip(labels.iter().copied()));
    let mut rules = Rules {
        calibrators: fit(&Calibrator::ALL, &rows)?,
        cascade: recipe.cascade.at_run_time(),
        coverage: recipe.calibration.coverage,
        certified: Certified::default(),
        novelty_threshold: novelty::threshold(
            validation.iter().map(|image| image.novelty).collect(),
        ),
    };
    let scaled = Vec::from_iter(certify.iter().map(|image| image.scaled(&rules)));
    rules.certified = Certified::new(&scaled, &run.dataset.certify.labels);

    let methods = Method::all(run.architecture.heads);
    let validation_scores = recommend::validation_scores(validation, labels, &methods, &rules)?;
    Ok(Calibration {
        recommended: match recipe.calibration.recommend {
            Recommend::Method(method) => method,
            Recommend::BestOnValidation => recommend::best(&validation_scores),
        },
        rules,
        validation_scores,
    })
}

pub(crate) fn fit(calibrators: &[Calibrator], rows: &[Labelled]) -> Result<Vec<Fitted>> {
    let mut progress = Progress::new("Fitting the calibrators", calibrators.len());
    let (mut all, mut first_warning) = (Vec::new(), None);
    for calibrator in calibrators {
        let (fitted, warning) = calibrator.fit(rows)?;
        all.push(fitted);
        first_warning = first_warning.or(warning);
        progress.advance(1);
    }
    progress.finish();
    if let Some(warning) = first_warning {
        eprintln!("warning: {warning}");
    }
    if rows.len() < FEW_ROWS {
        eprintln!(
            "note: a calibrator that is fitted on only {} answers may do harm",
            rows.len()
        );
    }
    Ok(all)
}
