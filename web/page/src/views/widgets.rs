//! The parts that several views are made of.

pub(super) mod controls;
pub(super) mod diagram;
pub(super) mod exhibits;
pub(super) mod pictures;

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
