//! Findings that the terminal and the report both state.

use candor_shared::comparison::Gain;
use candor_shared::text::percent;

use super::results::Results;
use crate::stages::sweep::Sweep;

pub(super) fn disagreement(results: &Results) -> Option<String> {
    let share = percent(results.head_disagreement?);
    Some(format!(
        "Two heads choose different classes for {share} of the test images, on average."
    ))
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
        "The best cascade on validation was {}. Its test accuracy {verdict} the base model's ({gain} points).",
        route.figures.title.to_lowercase()
    )
}
