//! What `candor monitor` would find in the folder.

use candor_calibration::order::sort;
use candor_calibration::text::count;
use candor_protocol::reviewing::Findings;
use candor_review::monitor::Monitoring;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::{Desk, photo};
use crate::browser::{picked, save};
use crate::views::widgets;

pub(super) fn view(desk: Desk) -> AnyView {
    let (earlier, findings) = (RwSignal::new_local(Vec::<File>::new()), RwSignal::new(None));
    let (is_whole, turn) = (
        Memo::new(move |_| desk.tally.get().unsorted == 0),
        StoredValue::new(0),
    );
    let so_far = RwSignal::new(None);
    Effect::new(move || {
        let (files, own) = (earlier.get(), turn.get_value() + 1);
        desk.reviewing.is_saved.track();
        let tally = desk.tally.get_untracked();
        so_far.set((!is_whole.get()).then(|| format!("These findings are for the {} photos that had been sorted, which are a random part of the folder.", count(tally.photos - tally.unsorted))));
        turn.set_value(own);
        findings.set(None);
        spawn_local(async move {
            let found = match picked::read_tables(&files).await {
                Ok(reviews) => desk.reviewing.watch(&desk.model.bundle(), reviews).await,
                Err(cause) => Err(cause),
            };
            if turn.try_get_value() == Some(own) {
                findings.set(Some(found));
            }
        });
    });
    let on_change = move |event| {
        let mut files =
            Vec::from_iter(picked::chosen(&event).into_iter().map(|picked| picked.file));
        sort(&mut files, |a, b| a.name().cmp(&b.name()));
        earlier.set(files);
    };
    let body = move || match findings.get() {
        None => widgets::busy("Comparing the photos…"),
        Some(Err(cause)) => widgets::error(format!("{cause}.")),
        Some(Ok(findings)) => shown(desk, findings),
    };
    view! {
        {move || so_far.get().map(widgets::notice)}
        {body}
        <label class="drop">
            <input type="file" multiple accept=".csv" data-testid="review-earlier" on:change=on_change />
            <span class="quiet">"Add earlier reviews"</span>
            <span class="note">"Choose every file that was saved for this model. Their spot checks add up."</span>
        </label>
    }
    .into_any()
}

fn shown(
    desk: Desk,
    Findings {
        drift,
        html,
        strangest,
        corrected,
    }: Findings,
) -> AnyView {
    let figure = |(own, caption): (usize, String)| view! { <li>{photo::view(desk, own)} <p>{caption}</p></li> };
    let correction = corrected.map(|file| {
        let save = move |_| save::csv("corrected-probabilities", &file).unwrap_or_default();
        view! {
            <section class="card">
                <h2>"Correct for the new shares"</h2>
                <p>"You can save probabilities that allow for how common each class now is. " {Monitoring::AFTER_CORRECTING}</p>
                <button class="quiet" data-testid="review-corrected" on:click=save>"Save corrected probabilities"</button>
            </section>
        }
    });
    view! {
        <div class="watched" data-testid="review-findings" data-drift=drift.to_string() inner_html=html></div>
        {correction}
        <section class="card">
            <h2>{Monitoring::STRANGEST[0]}</h2>
            <p>{Monitoring::STRANGEST[1]}</p>
            <ul class="tiles note">{strangest.into_iter().map(figure).collect_view()}</ul>
        </section>
    }
    .into_any()
}
