//! How far the taught model has come, for Teach and for any view that waits for it.

use candor_calibration::text::count;
use candor_protocol::teaching::FOLDS;
use leptos::prelude::*;

use super::widgets;
use crate::teach::{Stage, Teach};

/// In place of another view, while the model is on its way.
pub(super) fn awaited(teach: Teach) -> AnyView {
    match (teach.stage.get(), progress(&teach.stage.read())) {
        (Stage::Elsewhere, _) => elsewhere(teach),
        (_, Some((words, share))) => view! { <label class="busy">"Waiting for your model. " {words} <progress value=share></progress></label> }.into_any(),
        (_, None) => widgets::busy("Waiting for your model…"),
    }
}

pub(super) fn elsewhere(teach: Teach) -> AnyView {
    view! {
        <div class="working">
            <p role="status">"Another tab is changing this work, or has erased it. Its new model will appear here."</p>
            <button class="button" data-testid="restore" on:click=move |_| teach.wake()>"Go on here"</button>
        </div>
    }
    .into_any()
}

pub(super) fn progress(stage: &Stage) -> Option<(String, f64)> {
    Some(match *stage {
        Stage::Downloading { received, total } => (
            format!(
                "Downloading the network that it starts from: {:.0} of {:.0} MB",
                received as f64 / 1e6,
                total as f64 / 1e6
            ),
            received as f64 / total as f64,
        ),
        Stage::Reading { done: 0, .. } => ("Starting…".to_owned(), 0.0),
        Stage::Reading { done, total } => (
            format!("Looking at the photos: {} of {}", count(done), count(total)),
            done as f64 / total as f64,
        ),
        Stage::Training {
            round: FOLDS..,
            share,
        } => ("Training the model on every photo".to_owned(), share),
        Stage::Training { round, share } => (
            format!("Training and testing: round {} of {FOLDS}", round + 1),
            share,
        ),
        Stage::Restoring
        | Stage::Elsewhere
        | Stage::Idle
        | Stage::Renaming
        | Stage::Cancelled
        | Stage::Failed(_) => {
            return None;
        }
    })
}
