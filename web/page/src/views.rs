//! The page's layout. Each card has a file of its own.

mod answer;
mod calibration;
mod cascade;
mod controls;
mod ensemble;
mod picker;
mod status;

use leptos::prelude::*;

use crate::session;
use crate::state::{Lens, State};
use answer::AnswerCard;
use calibration::CalibrationCard;
use cascade::CascadeCard;
use ensemble::EnsembleCards;
use picker::PickerCard;
use status::{Problem, StatusLine};

/// Scrolls no further than it must. On a phone, what a tap changes is often out of sight.
fn reveal(element: &web_sys::Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

#[component]
pub(crate) fn App() -> impl IntoView {
    let state = State::default();
    let inbox = session::start(state);
    let model_cards = move |lens: Lens| {
        view! {
            <AnswerCard state lens />
            <CalibrationCard state lens />
            {move || state.photo().map(|photo| view! {
                <div class="details">
                    <EnsembleCards photo=photo.clone() lens />
                    <CascadeCard photo lens />
                </div>
            })}
        }
    };
    let credit = move || {
        let dataset = state.record.get()?.manifest.dataset.clone();
        let credit = dataset.credit.map(|credit| format!(": {credit}"));
        Some(format!(
            "Trained and tested on {}{}.",
            dataset.name,
            credit.unwrap_or_default()
        ))
    };
    view! {
        <header>
            <div>
                <h1>"Candor"</h1>
                <p>"An image classifier that shows whether its confidence can be trusted."</p>
            </div>
            <StatusLine state />
        </header>
        <Problem state />
        <main>
            <PickerCard state inbox />
            {move || state.record.get().map(Lens::new).map(model_cards)}
        </main>
        <footer class="note">{credit}</footer>
    }
}
