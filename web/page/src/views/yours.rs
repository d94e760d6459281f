//! Yours: a visitor's own predictions or bundle.

use candor_page_core::address::View;
use candor_page_core::key;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::scene::{App, Reading};
use super::widgets;
use crate::browser::picked::{Picked, chosen};

const EXAMPLE: &str = "true_label,pred_label,confidence\ncat,cat,0.93\ndog,cat,0.61";

pub(super) fn view(app: App) -> AnyView {
    let on_change = move |event| open(app, chosen(&event));
    let outcome = move || match app.reading.get() {
        Reading::Idle => None,
        Reading::Busy => Some(widgets::busy("Reading…")),
        Reading::Failed(cause) => Some(widgets::error(format!("{cause}."))),
    };
    let lead =
        "Drop its predictions or its bundle anywhere on this page. They never leave your browser.";
    view! {
        {widgets::heading("Can your own model be trusted?", lead.into_any(), ().into_any())}
        {outcome}
        <div class="halves">
            <section class="card">
                <h3>"Any model's predictions"</h3>
                <label class="drop">
                    <input type="file" multiple data-testid="results-files" on:change=on_change />
                    <span class="button">"Choose CSV or npz files"</span>
                </label>
                <p>"One row for each test image, with its true label, and a confidence or a score for each class:"</p>
                <pre>{EXAMPLE}</pre>
                <p class="note">"Several files of the same rows can be compared in Lab, and make a cascade in the order of their names, as in 1-small.csv and 2-large.csv."</p>
            </section>
            <section class="card">
                <h3>"A model that Candor trained"</h3>
                <label class="drop">
                    <input type="file" prop:webkitdirectory=true data-testid="results-folder" on:change=on_change />
                    <span class="button">"Choose its folder"</span>
                </label>
                <label class="drop">
                    <input type="file" accept=".zip" data-testid="results-archive" on:change=on_change />
                    <span class="button">"Choose its zip file"</span>
                </label>
                <p>"Choose a run's folder, the " <code>"bundle"</code> " in it, or a file that Teach exported. The other views then work with that model."</p>
                <p class="note">"Your browser may speak of uploading. Nothing is sent anywhere."</p>
            </section>
        </div>
    }
    .into_any()
}

pub(super) fn open(app: App, files: Vec<Picked>) {
    if files.is_empty() {
        return;
    }
    app.reading.set(Reading::Busy);
    spawn_local(async move {
        // Reading holds the page up, so it first gets a moment to say so.
        TimeoutFuture::new(50).await;
        let added = app.library.add(files).await;
        if let Ok(id) = &added {
            app.navigation
                .go(|address| address.towards(View::Lab).with(key::RUN, id));
        }
        app.reading
            .set(added.map_or_else(Reading::Failed, |_| Reading::Idle));
    });
}
