//! Terms that explain themselves when they are clicked.

pub(super) use candor_page_core::glossary::Term;
use candor_page_core::glossary::pieces;
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

const DIALOG: &str = "definition";

thread_local! {
    static ASKED: ArcRwSignal<Term> = ArcRwSignal::new(Term::Confidence);
}

fn dialog() -> Option<HtmlDialogElement> {
    document().get_element_by_id(DIALOG)?.dyn_into().ok()
}

/// These words, as a button that explains the term.
pub(super) fn term(term: Term, words: &str) -> AnyView {
    let explain = move |_| {
        ASKED.with(|asked| asked.set(term));
        // After the words have been drawn, so that a screen reader gets the new ones.
        request_animation_frame(|| {
            dialog()
                .and_then(|dialog| dialog.show_modal().ok())
                .unwrap_or_default()
        });
    };
    view! { <button class="term" aria-haspopup="dialog" on:click=explain>{words.to_owned()}</button> }.into_any()
}

/// A text in which each term explains itself.
pub(super) fn explained(text: &str) -> AnyView {
    let piece = |(words, own): (&str, Option<Term>)| {
        own.map_or_else(|| words.to_owned().into_any(), |own| term(own, words))
    };
    pieces(text)
        .into_iter()
        .map(piece)
        .collect_view()
        .into_any()
}

pub(super) fn close() {
    dialog().inspect(HtmlDialogElement::close);
}

pub(super) fn definition() -> AnyView {
    let asked = || ASKED.with(ArcRwSignal::get);
    // Only the backdrop is the dialog itself, since the card fills it.
    let on_click = |event: MouseEvent| {
        if event.target() == event.current_target() {
            close();
        }
    };
    view! {
        <dialog id=DIALOG aria-label=move || asked().name() on:click=on_click>
            <div class="card">
                <p><b>{move || asked().name()} ". "</b> {move || asked().meaning()}</p>
                <button class="quiet" on:click=|_| close()>"Close"</button>
            </div>
        </dialog>
    }
    .into_any()
}
