//! Yours: a visitor's own predictions or bundle. Also takes what is dropped or pasted anywhere on the page.

use candor_page_core::address::View;
use candor_page_core::settings::key;
use gloo_timers::future::TimeoutFuture;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, HtmlInputElement};

use super::scene::{App, Reading};
use super::widgets;
use crate::browser::picked::{self, Picked};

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
                <p>"Choose a run's folder, or the " <code>"bundle"</code> " in it. Every view then works with that model."</p>
                <p class="note">"Your browser may speak of uploading. Nothing is sent anywhere."</p>
            </section>
        </div>
    }
    .into_any()
}

/// The files of the input that has just changed.
pub(super) fn chosen(event: &ev::Event) -> Vec<Picked> {
    let input: HtmlInputElement = event_target(event);
    let files = picked::listed(input.files());
    // Otherwise choosing the same file again would do nothing.
    input.set_value("");
    files
}

fn open(app: App, files: Vec<Picked>) {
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

/// The whole window takes drops, since the browser would leave the page for a near miss.
pub(super) fn accept_drops(app: App) {
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        if let Some(files) = event.data_transfer().as_ref().map(picked::dropped) {
            spawn_local(async move {
                match files.await {
                    Ok(files) if files.iter().any(Picked::is_results) => {
                        turn_to(app, View::Yours);
                        open(app, files);
                    }
                    files => {
                        let advice = "What was dropped is not a file. Save the image first, or copy and paste it.";
                        offer(
                            app,
                            files.and_then(|files| Ok(files.first().ok_or(advice)?.file.clone())),
                        );
                    }
                }
            });
        }
    });
    window_event_listener(ev::paste, move |event| {
        if let Some(first) =
            picked::listed(event.clipboard_data().and_then(|data| data.files())).first()
        {
            offer(app, Ok(first.file.clone()));
        }
    });
}

pub(super) fn offer(app: App, photo: Result<File, String>) {
    turn_to(app, View::Try);
    app.navigation.go(|address| address.without(key::EXAMPLE));
    app.offered.set(Some(photo));
}

fn turn_to(app: App, view: View) {
    app.navigation.go(|address| match address.view() == view {
        true => address,
        false => address.towards(view),
    });
}
