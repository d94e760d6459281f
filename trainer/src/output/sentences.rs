//! Findings that the terminal and the report both state.

use candor_shared::comparison::Gain;
use candor_shared::text::percent;

use super::results::Results;
use crate::stages::sweep::Sweep;
use crate::wording::joined;

pub(super) fn disagreement(results: &Results) -> Option<String> {
    let share = percent(results.head_disagreement?);
    Some(format!(
        "Two heads choose different classes for {share} of the test images, on average."
    ))
}

/// Names the methods within two standard errors of a blind guess, whose ECE may well be the best.
pub(super) fn guessers(results: &Results) -> Option<String> {
    let chance = 1.0 / results.classes.len() as f64;
    let error = (chance * (1.0 - chance) / results.images.test as f64).sqrt();
    let figures = results.methods.iter().map(|result| &result.figures);
    let guessers = figures.filter(|figures| figures.accuracy < chance + 2.0 * error);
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
