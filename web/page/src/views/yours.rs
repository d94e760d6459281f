//! Import: a visitor's own predictions or bundle.

use candor_page_core::address::View;
use candor_page_core::key;
use candor_protocol::predictions::Refusal;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::glossary::explained;
use super::scene::App;
use super::widgets;
use crate::browser::picked::{Picked, chosen};
use crate::import::{Import, Reading};

const EXAMPLE: &str = "true_label,pred_label,confidence\ncat,cat,0.93\ndog,cat,0.61";

pub(super) fn view(app: App) -> AnyView {
    let on_change = move |event| open(app, chosen(&event));
    let outcome = move || match app.import.reading.get() {
        Reading::Idle => None,
        Reading::Busy => Some(widgets::busy("Reading…")),
        Reading::Failed(failure) => Some(widgets::failure("", &failure, ().into_any())),
        Reading::Asks(question) => Some(ask(app, question)),
    };
    Effect::new(move || {
        if !matches!(*app.import.reading.read(), Reading::Idle) {
            widgets::reveal(".outcome");
        }
    });
    on_cleanup(move || app.import.reading.set(Reading::Idle));
    let lead = "Bring a model's answers, or a whole model that Candor trained, and see its record. Drop the files anywhere on this page. They never leave your browser.";
    view! {
        {widgets::heading("Can your own model be trusted?", lead.into_any(), ().into_any())}
        <div class="outcome">{outcome}</div>
        <div class="halves">
            <section class="card">
                <h3>"Any model's answers"</h3>
                <label class="drop">
                    <input type="file" multiple data-testid="results-files" on:change=on_change />
                    <span class="button">"Choose CSV or npz files"</span>
                </label>
                {move || joining(app.import)}
                <p>"A table with a row for each test image: what it really is, what the model said, and how sure it was. A score for each class works too, or for two classes the probability of one."</p>
                <pre>{EXAMPLE}</pre>
                <p class="note">{explained("Several models' answers to the same images can be compared, and make a cascade. Bring them together, or one after another.")}</p>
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
                <p>"Choose the folder that the trainer wrote, or a file that Teach exported. The other views then work with that model."</p>
                <p class="note">"Your browser may speak of uploading. Nothing is sent anywhere."</p>
            </section>
        </div>
    }
    .into_any()
}

fn joining(import: Import) -> Option<AnyView> {
    let names = Vec::from_iter(
        import
            .earlier
            .get()
            .last()?
            .files
            .iter()
            .map(web_sys::File::name),
    );
    let view = view! {
        <p class="note" data-testid="joining">
            "One more file of the same images will join " {names.join(" and ")} "."
            <button class="link" data-testid="start-again" on:click=move |_| import.earlier.set(Vec::new())>"Start again instead"</button>
        </p>
    };
    Some(view.into_any())
}

fn ask(app: App, Refusal { cause, choices }: Refusal) -> AnyView {
    let button = |class: String| {
        let words = format!("It is the probability of “{class}”");
        let on_click = move |_| open_as(app, app.import.latest.get_value(), Some(class.clone()));
        view! { <button class="quiet" data-testid="positive-choice" on:click=on_click>{words}</button> }.into_any()
    };
    view! { {widgets::notice(cause + ".")} <p class="actions">{Vec::from_iter(choices.into_iter().map(button))}</p> }.into_any()
}

pub(super) fn open(app: App, files: Vec<Picked>) {
    open_as(app, files, None);
}

fn open_as(app: App, files: Vec<Picked>, positive: Option<String>) {
    spawn_local(async move {
        if let Some(id) = app.import.add(files, positive).await {
            app.navigation
                .go(|address| address.towards(View::Lab).with(key::RUN, id));
        }
    });
}
