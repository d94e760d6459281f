//! Takes what is dropped or pasted anywhere on the page to the view that can use it.

use candor_page_core::address::View;
use candor_page_core::collection::Id;
use candor_page_core::key::{self, OWN_PHOTO};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, Event, File};

use super::scene::App;
use super::yours;
use crate::browser::picked::{self, Dropped, Picked};
use crate::teach::Teach;

/// How many folders deep a run's bundle lies, and how deep photos may.
const BUNDLE_DEPTH: usize = 2;
const PHOTO_DEPTH: usize = 20;
const NO_FILE: &str = "What was dropped holds no file. Save the image first, or copy and paste it.";
const CARD: &str = "[data-class]";

/// The whole window takes drops, since the browser would leave the page for a near miss.
pub(super) fn accept(app: App) {
    let teaches = move || untrack(|| app.navigation.address()).view().teaches();
    window_event_listener(ev::dragover, |event| event.prevent_default());
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        let Some(data) = event.data_transfer() else {
            return;
        };
        let (teaches, class) = (teaches(), class_of(card_under(&event)));
        let reviews = untrack(|| app.navigation.address()).view() == View::Review;
        let dropped = picked::dropped(
            &data,
            if teaches || reviews {
                PHOTO_DEPTH
            } else {
                BUNDLE_DEPTH
            },
        );
        spawn_local(async move {
            match dropped.await {
                Err(words) if teaches => app.teach.refuse(class, words),
                Err(words) if reviews => app.reviewing.refusal.set(Some(words.to_owned())),
                Ok(dropped) if reviews && !dropped.files.iter().any(Picked::is_archive) => {
                    app.reviewing.choose(dropped.files)
                }
                Err(words) => offer(app, Err(words.to_owned())),
                Ok(dropped) if teaches && !dropped.files.iter().any(Picked::is_archive) => {
                    teach(app.teach, class, dropped)
                }
                Ok(Dropped { files, .. }) if files.iter().any(Picked::is_results) => {
                    app.navigation.go(|_| untrack(|| app.way_to(View::Yours)));
                    yours::open(app, files);
                }
                Ok(Dropped { files, .. }) => offer(
                    app,
                    files
                        .first()
                        .map(|first| first.file.clone())
                        .ok_or(NO_FILE.to_owned()),
                ),
            }
        });
    });
    window_event_listener(ev::paste, move |event| {
        let files = picked::listed(event.clipboard_data().and_then(|data| data.files()));
        match files.first() {
            None => {}
            Some(_) if teaches() => match class_of(card_under(&event).or_else(card_in_use)) {
                Some(class) => app.teach.add_files(class, &files),
                None => app.teach.refuse(
                    None,
                    "Click on the class that the photo belongs to, and paste it again.",
                ),
            },
            Some(first) => offer(app, Ok(first.file.clone())),
        }
    });
}

fn card_under(event: &Event) -> Option<Element> {
    event
        .target()?
        .dyn_into::<Element>()
        .ok()?
        .closest(CARD)
        .ok()?
}

/// The one that has the focus, or else the pointer.
fn card_in_use() -> Option<Element> {
    let focused = document()
        .active_element()
        .and_then(|element| element.closest(CARD).ok()?);
    focused.or_else(|| document().query_selector(&format!("{CARD}:hover")).ok()?)
}

fn class_of(card: Option<Element>) -> Option<Id> {
    card?.get_attribute("data-class")?.parse().ok()
}

fn teach(teach: Teach, class: Option<Id>, dropped: Dropped) {
    match class {
        _ if dropped.files.is_empty() && dropped.empty_folders.is_empty() => {
            teach.refuse(class, NO_FILE)
        }
        Some(class) => teach.drop_on(class, dropped),
        None if dropped.empty_folders.is_empty() && dropped.files.iter().all(Picked::is_loose) => {
            teach.refuse(None, "Drop photos on the class that they belong to.")
        }
        None => teach.add_folder(dropped),
    }
}

/// A new photo is shown clean, whatever was done to the last.
pub(super) fn offer(app: App, photo: Result<File, String>) {
    app.navigation.go(|address| {
        let address = if address.view() == View::Try {
            address
        } else {
            untrack(|| app.way_to(View::Try))
        };
        address.for_a_new_photo().with(key::PHOTO, OWN_PHOTO)
    });
    app.offered.set(Some(photo));
}
