//! The ways to hand in a photo: pick, drop, paste, or click an example.

use candor_shared::manifest::{Example, Manifest};
use leptos::ev;
use leptos::prelude::*;
use web_sys::{FileList, HtmlInputElement};

use crate::download;
use crate::session::{Inbox, Photo};
use crate::state::State;

#[component]
pub(super) fn PickerCard(state: State, inbox: Inbox) -> impl IntoView {
    let is_dragging = RwSignal::new(false);
    let submit_first = move |files: Option<FileList>| {
        let file = files.and_then(|files| files.get(0));
        file.map(|file| inbox.submit(Photo::File(file))).is_some()
    };

    // The whole window takes drops, since the browser would leave the page for a near miss.
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        is_dragging.set(true);
    });
    window_event_listener(ev::dragleave, move |_| is_dragging.set(false));
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        is_dragging.set(false);
        if !submit_first(event.data_transfer().and_then(|data| data.files())) {
            let advice =
                "What was dropped is not a file. Save the image first, or copy and paste it.";
            state.outcome.set(Some(Err(advice.to_owned())));
        }
    });
    window_event_listener(ev::paste, move |event| {
        submit_first(event.clipboard_data().and_then(|data| data.files()));
    });
    let on_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        submit_first(input.files());
        // Otherwise choosing the same file again would do nothing.
        input.set_value("");
    };

    view! {
        <section class="card picker">
            <label class="drop" class:dragging=is_dragging>
                <input type="file" accept="image/*" data-testid="upload" on:change=on_change />
                <span class="button">"Choose a photo"</span>
                <span class="note">"or drop or paste one. It never leaves your browser."</span>
            </label>
            {move || state.record.get().map(|record| known_classes(&record.manifest, inbox))}
        </section>
    }
}

fn known_classes(manifest: &Manifest, inbox: Inbox) -> impl IntoView + use<> {
    let button = |example: &Example| {
        let (source, label) = (download::url(&example.file), example.label.clone());
        let example = example.clone();
        view! {
            <li>
                <button title=label.clone() on:click=move |_| inbox.submit(Photo::Example(example.clone()))>
                    <img src=source alt="" width="32" height="32" />
                    <span>{label.clone()}</span>
                </button>
            </li>
        }
    };
    view! {
        <p>
            <b>{format!("It knows only these {} classes", manifest.classes.len())}</b>
            ", and will call anything else one of them. Try an example:"
        </p>
        <ul class="examples">{manifest.examples.iter().map(button).collect_view()}</ul>
        {(manifest.examples.len() < manifest.classes.len()).then(|| view! {
            <details class="classes">
                <summary>"All its classes"</summary>
                <p class="note">{manifest.classes.join(", ")}</p>
            </details>
        })}
    }
}
