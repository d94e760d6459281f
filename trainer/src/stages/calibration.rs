//! What follows the networks: calibrators and the recommendation from validation images, and the guarantees from certify images.

use anyhow::Result;
use candor_shared::abstention::{self, ErrorBound, Shortfall, Standing, Triage};
use candor_shared::calibrators::{Calibrator, Fitted, Labelled};
use candor_shared::conformal::Certified;
use candor_shared::method::Method;
use candor_shared::metrics::Outcome;
use candor_shared::outputs::{Outputs, Rules};
use candor_shared::prediction::Prediction;
use candor_shared::{novelty, recommend};

use super::Run;
use crate::data::Split;
use crate::data::audit::FEW_TO_FIT;
use crate::progress::Progress;
use crate::recipe::Recommend;

pub(crate) struct Calibration {
    pub(crate) rules: Rules,
    /// Each method's Brier score, where it has one.
    pub(crate) validation_scores: Vec<(Method, Option<f64>)>,
    pub(crate) recommended: Method,
    pub(crate) bound: Result<ErrorBound, Shortfall>,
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
        abstention: None,
    };
    let scaled = Vec::from_iter(certify.iter().map(|image| image.scaled(&rules)));
    rules.certified = Certified::new(&scaled, &run.dataset.certify.labels);
    let bound = abstention::certify(
        &screened(validation, &run.dataset.validation, &rules),
        &screened(certify, &run.dataset.certify, &rules),
        recipe.target_error,
    );
    rules.abstention = bound.ok().map(Into::into);

    let methods = Method::all(run.architecture.heads);
    let validation_scores = recommend::validation_scores(validation, labels, &methods, &rules)?;
    Ok(Calibration {
        recommended: match recipe.calibration.recommend {
            Recommend::Method(method) => method,
            Recommend::BestOnValidation => recommend::best(&validation_scores),
        },
        rules,
        validation_scores,
        bound,
    })
}

impl Calibration {
    /// It changes no decision. If the test images break the bound, the bundle says so wherever it states it.
    pub(crate) fn check_on_test(&mut self, run: &Run, test: &[Outputs]) -> Triage {
        let (split, rules) = (&run.dataset.test, &mut self.rules);
        let triage = Triage::new(
            &screened(test, split, rules),
            &split.firsts(),
            rules.abstention,
        );
        if let Some(rule) = &mut rules.abstention {
            rule.broken_on_test = triage.standing == Standing::Broken;
        }
        triage
    }
}

fn screened(images: &[Outputs], split: &Split, rules: &Rules) -> Vec<Option<Outcome>> {
    let screen = |(image, &label): (&Outputs, _)| image.screened(label, rules);
    images.iter().zip(&split.labels).map(screen).collect()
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
    if rows.len() < FEW_TO_FIT {
        eprintln!(
            "note: a calibrator that is fitted on only {} answers may do harm",
            rows.len()
        );
    }
    Ok(all)
}
