//! Findings that the terminal and the report both state.

use candor_bundle::method::Method;
use candor_bundle::recommend;
use candor_calibration::abstention::Basis;
use candor_calibration::comparison::{Gain, could_be_guessing};
use candor_calibration::text::{self, percent};
use candor_report::sentences;

use super::results::{MethodResult, Results};
use crate::experiments::sweep::Sweep;
use crate::io::wording::joined;

pub(super) fn disagreement(results: &Results) -> Option<String> {
    let share = percent(results.head_disagreement?);
    Some(format!(
        "Two heads choose different classes for {share} of the tested images, on average."
    ))
}

pub(super) fn recommendation(results: &Results) -> String {
    let scores = results
        .methods
        .iter()
        .map(|result| (result.method, result.validation_brier));
    let best = recommend::best(&Vec::from_iter(scores));
    let title = results.recommended_method.title();
    // The assessor is scored by its scaled probabilities, so the two always tie.
    let ties = [Method::TEMPERATURE, Method::ASSESSOR];
    match results.recommended_method {
        _ if results.audit.folds.is_some() => format!("Recommended: {title}."),
        Method::Cascade if results.cascade.is_some() => format!("Recommended: {title}."),
        method if method == best || [best, method] == ties => {
            format!(
                "Recommended: {title}. No method had a lower multi-class Brier score on validation."
            )
        }
        _ => format!(
            "Recommended: {title}. With calibration.recommend=validation it would be {}, for the lowest multi-class Brier score there.",
            best.title()
        ),
    }
}

pub(super) fn fitted_on_validation(
    results: &Results,
    name: fn(&MethodResult) -> &String,
) -> String {
    let fitted = results
        .methods
        .iter()
        .filter(|result| result.fits_on_validation);
    if results.audit.folds.is_some() {
        return format!(
            "Fitted on the folds' held-out answers: {}.",
            joined(fitted.map(name), ", ")
        );
    }
    format!(
        "Fitted on validation labels: {}. The others use them at most to stop training.",
        joined(fitted.map(name), ", ")
    )
}

pub(super) fn none_of_these(results: &Results) -> String {
    format!(
        "\"None of these\" flags images that are unlike the training images, and also {} of the tested images.",
        text::percent(results.none_of_these)
    )
}

pub(super) fn conformal_sets(results: &Results) -> String {
    match &results.conformal {
        Ok(figures) if results.basis == Basis::CrossValidation => format!(
            "{} They were fitted by cross-validation, so their coverage is an estimate, not a guarantee.",
            sentences::conformal_sets(figures)
        ),
        Ok(figures) => sentences::conformal_sets(figures),
        Err(cause) => format!(
            "There are no conformal sets ({cause}). Where the data has no certify split, data.certify_share makes one."
        ),
    }
}

/// Names the methods that may only guess, whose ECE may well be the best.
pub(super) fn guessers(results: &Results) -> Option<String> {
    let figures = results.figures().into_iter();
    let guessers = figures.filter(|figures| {
        could_be_guessing(
            figures.headline().accuracy,
            results.tested(),
            results.classes.len(),
        )
    });
    let names = joined(guessers.map(|figures| &figures.title), ", ");
    (!names.is_empty())
        .then(|| format!("Not clearly better than a guess, whatever the ECE: {names}."))
}

pub(super) fn chosen_route(sweep: &Sweep) -> String {
    let route = &sweep.routes[sweep.chosen];
    let gain @ Gain { difference, margin } = route.accuracy_gain;
    let verdict = if difference.abs() <= margin {
        "cannot be told from"
    } else if difference > 0.0 {
        "is above"
    } else {
        "is below"
    };
    format!(
        "The best cascade on validation was {}. Its test accuracy {verdict} the base model's ({gain} points, a 95% interval).",
        route.figures.title.to_lowercase()
    )
}
