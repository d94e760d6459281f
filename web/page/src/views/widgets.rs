//! The parts that several views are made of.

pub(super) mod controls;
pub(super) mod diagram;
pub(super) mod exhibits;
pub(super) mod pictures;

use candor_page_core::failure::Failure;
use leptos::html::Details;
use leptos::prelude::*;

pub(super) fn busy(task: &'static str) -> AnyView {
    view! { <label class="busy">{task} <progress></progress></label> }.into_any()
}

pub(super) fn notice(words: impl Into<String>) -> AnyView {
    view! { <p class="notice" data-testid="notice" role="status">{words.into()}</p> }.into_any()
}

pub(super) fn error(message: String) -> AnyView {
    view! { <p class="error" data-testid="error" role="alert">{message}</p> }.into_any()
}

/// The technical cause is folded away under the plain words.
pub(super) fn failure(lead: &'static str, failure: &Failure, advice: AnyView) -> AnyView {
    let detail = failure.detail().map(|detail| view! {
        <details><summary>"Technical details"</summary><p class="note" data-testid="cause">{detail.to_owned()}</p></details>
    });
    view! { <div class="error" data-testid="error" role="alert"><p><b>{lead}</b> {failure.words.clone()}</p> {advice} {detail}</div> }.into_any()
}

/// A view's question, its first words, and something at its side.
pub(super) fn heading(question: &'static str, lead: AnyView, aside: AnyView) -> AnyView {
    view! {
        <div class="heading">
            <div><h2>{question}</h2><p class="lead">{lead}</p></div>
            {aside}
        </div>
    }
    .into_any()
}

/// For the experts' part of a view. It opens whenever `is_asked_for` becomes true, as by a link that sets something in it.
pub(super) fn more(
    id: &'static str,
    title: &'static str,
    is_asked_for: Memo<bool>,
    contents: AnyView,
) -> AnyView {
    let details = NodeRef::<Details>::new();
    Effect::new(move || {
        if let Some(details) = details.get().filter(|_| is_asked_for.get()) {
            details.set_open(true);
        }
    });
    view! { <details class="card" node_ref=details data-testid=id><summary>{title}</summary> {contents}</details> }.into_any()
}

/// Its contents are not computed until it is opened.
pub(super) fn folded(
    id: &'static str,
    title: &'static str,
    contents: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    let is_open = RwSignal::new(false);
    let on_toggle =
        move |event| is_open.set(event_target::<web_sys::Element>(&event).has_attribute("open"));
    view! {
        <details class="card" data-testid=id on:toggle=on_toggle>
            <summary>{title}</summary>
            {move || is_open.get().then(|| untrack(&contents))}
        </details>
    }
    .into_any()
}

/// Scrolls to it once it is drawn, and no further than it must. On a phone, what a tap changes is often out of sight.
pub(super) fn reveal(selector: &'static str) {
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(selector) {
            let options = web_sys::ScrollIntoViewOptions::new();
            options.set_block(web_sys::ScrollLogicalPosition::Nearest);
            element.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
}

pub(super) fn confirms(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or_default()
}
