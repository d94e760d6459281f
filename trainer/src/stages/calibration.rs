//! What follows the networks: calibrators and the recommendation from validation images, and the guarantees from certify images.

use anyhow::Result;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::recommend;
use candor_bundle::rules::{HeldOut, Rules};
use candor_calibration::abstention::{ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::calibrators::{Calibrator, Fitted, Labelled};
use candor_calibration::text::count;

use super::Run;
use crate::io::progress::Progress;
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
    let fitted_on = held_out(validation, labels);
    let (cascade, coverage) = (recipe.cascade.at_run_time(), recipe.calibration.coverage);
    let mut rules = Rules::fit(&fitted_on, cascade, coverage, |rows| {
        fit(&Calibrator::ALL, rows)
    })?;
    let certify = held_out(certify, &run.dataset.certify.labels);
    let bound = rules.certify([&fitted_on, &certify], recipe.target_error);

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
            &Vec::from_iter(
                held_out(test, &split.labels)
                    .iter()
                    .map(|image| rules.screen(image)),
            ),
            &split.firsts(),
            rules.abstention,
        );
        if let Some(rule) = &mut rules.abstention {
            rule.broken_on_test = triage.standing == Standing::Broken;
        }
        triage
    }
}

fn held_out(images: &[Outputs], labels: &[usize]) -> Vec<HeldOut> {
    let pairs = images.iter().zip(labels);
    pairs.map(|(image, &label)| image.held_out(label)).collect()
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
        let mistakes = rows
            .iter()
            .filter(|(row, label)| row.answer.class != *label)
            .count();
        eprintln!(
            "warning: {warning} (answers: {}; wrong: {})",
            count(rows.len()),
            count(mistakes)
        );
    }
    Ok(all)
}
