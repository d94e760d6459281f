//! Takes what is dropped or pasted anywhere on the page to the view that can use it.

use candor_page_core::address::View;
use candor_page_core::collection::Id;
use candor_page_core::key;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DragEvent, Element, File};

use super::scene::App;
use super::yours;
use crate::browser::picked::{self, Picked};
use crate::teach::Teach;

/// How many folders deep a run's bundle lies, and how deep photos may.
const BUNDLE_DEPTH: usize = 2;
const PHOTO_DEPTH: usize = 20;
const NO_FILE: &str = "What was dropped is not a file. Save the image first, or copy and paste it.";

/// The whole window takes drops, since the browser would leave the page for a near miss.
pub(super) fn accept(app: App) {
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        let Some(data) = event.data_transfer() else {
            return;
        };
        let (teaches, class) = (
            untrack(|| app.navigation.address()).view().teaches(),
            class_under(&event),
        );
        let files = picked::dropped(&data, if teaches { PHOTO_DEPTH } else { BUNDLE_DEPTH });
        spawn_local(async move {
            match files.await {
                Ok(files) if teaches && !files.iter().any(Picked::is_archive) => {
                    teach(app.teach, class, files)
                }
                Ok(files) if files.iter().any(Picked::is_results) => {
                    turn_to(app, View::Yours);
                    yours::open(app, files);
                }
                files => offer(
                    app,
                    files.and_then(|files| Ok(files.first().ok_or(NO_FILE)?.file.clone())),
                ),
            }
        });
    });
    window_event_listener(ev::paste, move |event| {
        if let Some(first) =
            picked::listed(event.clipboard_data().and_then(|data| data.files())).first()
        {
            offer(app, Ok(first.file.clone()));
        }
    });
}

fn class_under(event: &DragEvent) -> Option<Id> {
    let card = event
        .target()?
        .dyn_into::<Element>()
        .ok()?
        .closest("[data-class]")
        .ok()??;
    card.get_attribute("data-class")?.parse().ok()
}

fn teach(teach: Teach, class: Option<Id>, files: Vec<Picked>) {
    match class {
        _ if !files.iter().all(Picked::is_loose) => teach.add_folder(files),
        _ if files.is_empty() => {
            teach.refuse("What was dropped is not a file. Save the image first.".to_owned())
        }
        Some(class) => teach.add_files(class, &files),
        None => teach.refuse("Drop photos on the class that they belong to.".to_owned()),
    }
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
