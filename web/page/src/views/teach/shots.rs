//! A class's photos, and those that may be in the wrong one.

use std::sync::Arc;

use candor_calibration::text;
use candor_page_core::collection::{Id, Photo, Shot};
use candor_protocol::teaching::Suspect;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use crate::browser;
use crate::browser::object_url::ObjectUrl;
use crate::teach::Teach;
use crate::views::widgets::controls::select;

/// How many suspects are listed at a time.
const LISTED: usize = 12;

/// The second click of a double click would land on whatever has moved into the place.
pub(super) fn is_repeated(click: &MouseEvent) -> bool {
    click.detail() > 1
}

fn picture(photo: &Photo) -> AnyView {
    let blob = browser::blob(&photo.sample.picture, "image/jpeg");
    let kept = blob.and_then(|blob| ObjectUrl::of(&blob)).ok();
    let url = kept.as_ref().map(ObjectUrl::address);
    on_cleanup(move || drop(kept));
    view! { <img src=url alt="" /> }.into_any()
}

/// A click on it makes it the `chosen` one.
pub(super) fn tile(
    teach: Teach,
    Shot { first, frames }: Shot,
    is_suspect: bool,
    chosen: RwSignal<Option<Id>>,
) -> AnyView {
    let (id, name, picture) = (first.id, first.name.clone(), picture(&first));
    let is_chosen = move || chosen.get() == Some(id);
    let remove = move |click| {
        if !is_repeated(&click) {
            teach.remove_shot(&first);
        }
    };
    view! {
        <li title=name.clone() class:suspect=is_suspect>
            <button data-testid="choose-photo" aria-label=format!("Move {name}") aria-pressed=move || is_chosen().to_string()
                on:click=move |_| chosen.set((!untrack(is_chosen)).then_some(id))>{picture}</button>
            {(frames > 1).then(|| view! { <span class="frames">{frames}</span> })}
            <button class="remove" data-testid="remove-photo" aria-label=format!("Remove {name}") on:click=remove>"×"</button>
        </li>
    }
    .into_any()
}

/// The menu that moves a photo to another class.
pub(super) fn mover(teach: Teach, photo: Arc<Photo>) -> AnyView {
    let classes = Vec::from_iter(
        teach
            .collection
            .read()
            .classes
            .iter()
            .map(|class| (class.id.to_string(), class.name.clone())),
    );
    let own = Signal::stored(photo.class.to_string());
    select(
        "move-photo",
        "This photo belongs in",
        classes,
        own,
        move |class| {
            class
                .parse()
                .map(|class| teach.move_shot(&photo, class))
                .unwrap_or_default()
        },
    )
}

pub(super) fn suspects(teach: Teach) -> AnyView {
    let all = Memo::new(move |_| teach.collection.read().suspected(&teach.suspects.read()));
    let list = move || {
        let all = all.get();
        (!all.is_empty()).then(|| view! {
            <section class="card" data-testid="suspects">
                <h3>"In the wrong class? " {text::count(all.len())} " to check"</h3>
                <p class="note">"In its test, the model put these in another class. It may be wrong itself, so look before you move one. Each is marked with a ? in its class."</p>
                <ul class="suspects">{all.into_iter().take(LISTED).filter_map(|(photo, suspect)| row(teach, photo, suspect)).collect_view()}</ul>
            </section>
        })
    };
    list.into_any()
}

fn row(
    teach: Teach,
    photo: Arc<Photo>,
    Suspect {
        looks_like,
        confidence,
        ..
    }: Suspect,
) -> Option<AnyView> {
    let all = teach.collection.read();
    let (own, other) = (
        &all.class(photo.class)?.name,
        all.class_named(&looks_like)?.id,
    );
    let words = format!(
        "It is in {own}, but the model is {} sure of {looks_like}.",
        text::confidence(confidence)
    );
    let (name, picture) = (photo.name.clone(), picture(&photo));
    let move_it = move |click| {
        if !is_repeated(&click) {
            teach.move_shot(&photo, other);
        }
    };
    let view = view! {
        <li data-testid="suspect" data-name=name.clone() title=name>
            {picture}
            <div><p class="note">{words}</p> <button class="quiet" data-testid="move-suspect" on:click=move_it>"Move it to " {looks_like}</button></div>
        </li>
    };
    Some(view.into_any())
}
