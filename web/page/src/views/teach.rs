//! Teach: a calibrated classifier from the visitor's own photos.

mod classes;
mod export;
pub(super) mod outcome;
mod shots;
mod status;
mod webcam;

use leptos::prelude::*;

use super::glossary::{Term, term};
use super::scene::App;
use super::widgets;
use crate::browser::picked::chosen;
use crate::teach::{Stage, Teach};

pub(super) fn view(app: App) -> AnyView {
    let lead = view! { "Give it a few photos of each " {term(Term::Class, "class")} ", or kind of thing, that it should tell apart. It learns here in your browser, and then tests itself." };
    Effect::new(move || {
        if app.teach.outcome.read().is_some() && app.teach.remarks.read_untracked().expects_a_model
        {
            widgets::reveal(".taught");
        }
    });
    let has_figures = Memo::new(move |_| !app.teach.losses.read().training.is_empty());
    view! {
        {widgets::heading("Can it learn from your own photos?", lead.into_any(), ().into_any())}
        {bench(app.teach, outcome::summary(app))}
        {move || has_figures.get().then(|| outcome::charts(app.teach))}
    }
    .into_any()
}

/// The classes, the ways to fill them, and how far training has come.
pub(super) fn bench(teach: Teach, summary: AnyView) -> AnyView {
    let is_restored =
        Memo::new(move |_| !matches!(*teach.stage.read(), Stage::Restoring | Stage::Elsewhere));
    let is_empty = Memo::new(move |_| teach.collection.read().photos.is_empty());
    let is_idle = Memo::new(move |_| *teach.stage.read() == Stage::Idle);
    on_cleanup(move || teach.remarks.write().refusal = None);
    let on_folder = move |event| teach.add_folder(chosen(&event).into());
    let erase = move |_| {
        if widgets::confirms(
            "Erase every class, photo and model that this page has stored in your browser?",
        ) {
            teach.erase();
        }
    };
    view! {
        <div class="sources">
            <label class="drop">
                <input type="file" prop:webkitdirectory=true data-testid="teach-folder" on:change=on_folder />
                <span class="button">"Choose a folder"</span>
                <span class="note">"that holds one folder for each class. Your browser may say “upload”, but the photos stay on this device."</span>
            </label>
            <div class="actions" hidden=move || !is_restored.get()>
                <button class="quiet" data-testid="borrow" hidden=move || !is_empty.get() || !is_idle.get() on:click=move |_| teach.borrow()>"Borrow some pictures"</button>
                <button class="quiet" data-testid="add-class" on:click=move |_| teach.add_class()>"Add a class"</button>
                <button class="quiet" data-testid="erase" on:click=erase>"Erase everything"</button>
            </div>
        </div>
        {status::refusal(teach, None)}
        {classes::view(teach)}
        {summary}
        {status::view(teach)}
        {shots::suspects(teach)}
    }
    .into_any()
}
