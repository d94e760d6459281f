//! A card for each class: its name, its photos, and the ways to add more.

use std::sync::Arc;

use candor_calibration::text;
use candor_page_core::collection::{Id, Photo, Shot};
use candor_protocol::teaching::FEWEST_SHOTS;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::shots::{is_repeated, mover, tile};
use super::{status, webcam};
use crate::browser::picked::chosen;
use crate::teach::{Stage, Teach};

/// How many photos a card shows at first, and how many more each time.
const FIRST: usize = 6;
const PAGE: usize = 48;

pub(super) fn view(teach: Teach) -> AnyView {
    let ids = Memo::new(move |_| {
        Vec::from_iter(teach.collection.read().classes.iter().map(|class| class.id))
    });
    let filming = RwSignal::new(None);
    let suspects = Memo::new(move |_| {
        let suspected = teach.collection.read().suspected(&teach.suspects.read());
        Vec::from_iter(suspected.into_iter().map(|(photo, _)| photo))
    });
    let cards = move || {
        ids.get()
            .into_iter()
            .map(|id| untrack(|| card(teach, id, filming, suspects)))
            .collect_view()
    };
    view! { <ul class="taught-classes">{cards}</ul> }.into_any()
}

/// `filming` is the class whose webcam is open.
fn card(
    teach: Teach,
    id: Id,
    filming: RwSignal<Option<Id>>,
    suspects: Memo<Vec<Arc<Photo>>>,
) -> AnyView {
    let name = Memo::new(move |_| {
        teach
            .collection
            .read()
            .class(id)
            .map(|class| class.name.clone())
            .unwrap_or_default()
    });
    let shots = Memo::new(move |_| teach.collection.read().shots(id));
    let rename = move |event| {
        let input: HtmlInputElement = event_target(&event);
        teach.rename(id, &input.value());
        input.set_value(&name.get_untracked());
    };
    let remove = move |click| {
        let is_meant = || {
            shots.read_untracked().is_empty()
                || crate::views::widgets::confirms(&format!(
                    "Remove {} and its photos?",
                    name.get_untracked()
                ))
        };
        if !is_repeated(&click) && is_meant() {
            teach.remove_class(id);
        }
    };
    let is_filming = Memo::new(move |_| filming.get() == Some(id));
    let toggle = move |_| filming.set((!is_filming.get_untracked()).then_some(id));
    view! {
        <li class="card" data-testid="class" data-class=id data-name=name tabindex="-1">
            <div class="name">
                <input type="text" maxlength="80" aria-label="The class's name" data-testid="class-name" prop:value=name on:change=rename />
                <button class="remove" data-testid="remove-class" aria-label=move || format!("Remove the class {}", name.get()) on:click=remove>"×"</button>
            </div>
            {photos(teach, id, shots, suspects)}
            {move || is_filming.get().then(|| untrack(|| webcam::view(teach, id)))}
            {status::refusal(teach, Some(id))}
            <div class="actions">
                <label class="quiet files">
                    <input type="file" accept="image/*" multiple data-testid="class-files" on:change=move |event| teach.add_files(id, &chosen(&event)) />
                    "Add photos"
                </label>
                {window().is_secure_context().then(|| view! {
                    <button class="quiet" data-testid="class-webcam" on:click=toggle>{move || if is_filming.get() { "Close the webcam" } else { "Webcam" }}</button>
                })}
            </div>
        </li>
    }
    .into_any()
}

/// The suspects come first.
fn photos(
    teach: Teach,
    id: Id,
    shots: Memo<Vec<Shot>>,
    suspects: Memo<Vec<Arc<Photo>>>,
) -> AnyView {
    let (limit, chosen) = (RwSignal::new(FIRST), RwSignal::new(None));
    let shown = Memo::new(move |_| {
        let is_suspect = |shot: &Shot| {
            suspects
                .read()
                .iter()
                .any(|photo| photo.is_one_shot_with(&shot.first))
        };
        let (suspected, others): (Vec<_>, _) = shots
            .get()
            .into_iter()
            .map(|shot| (is_suspect(&shot), shot))
            .partition(|(is_suspect, _)| *is_suspect);
        Vec::from_iter(suspected.into_iter().chain(others).take(limit.get()))
    });
    let tiles = move || {
        shown
            .get()
            .into_iter()
            .map(|(is_suspect, shot)| tile(teach, shot, is_suspect, chosen))
            .collect_view()
    };
    let chosen = Memo::new(move |_| {
        shown
            .get()
            .into_iter()
            .map(|(_, shot)| shot.first)
            .find(|first| Some(first.id) == chosen.get())
    });
    let can_undo = Memo::new(move |_| {
        teach
            .undoable
            .read()
            .last()
            .is_some_and(|shot| shot[0].class == id)
    });
    let words = move || match *teach.stage.read() {
        Stage::Downloading { .. } | Stage::Reading { .. } if shots.read().is_empty() => {
            "No photos have been read yet.".to_owned()
        }
        _ => size(&shots.read()),
    };
    view! {
        <ul class="shots" hidden=move || shown.read().is_empty()>{tiles}</ul>
        <p class="note">
            <span data-testid="class-size">{words}</span>
            <button class="link" hidden=move || { shots.read().len() <= limit.get() } on:click=move |_| *limit.write() += PAGE>"Show more"</button>
            <button class="link" hidden=move || limit.get() == FIRST on:click=move |_| limit.set(FIRST)>"Show fewer"</button>
            {move || can_undo.get().then(|| view! { <button class="link" data-testid="undo" on:click=move |_| teach.undo()>"Undo: bring a photo back"</button> })}
        </p>
        {move || chosen.get().map(|photo| mover(teach, photo))}
    }
    .into_any()
}

fn size(shots: &[Shot]) -> String {
    let bursts = shots
        .iter()
        .filter(|shot| shot.first.burst.is_some())
        .count();
    let counted = |(count, thing): (usize, &str)| {
        let ending = if count == 1 { "" } else { "s" };
        (count > 0).then(|| format!("{} {thing}{ending}", text::count(count)))
    };
    let parts = [(shots.len() - bursts, "photo"), (bursts, "clip")];
    let size = Vec::from_iter(parts.into_iter().filter_map(counted)).join(" and ");
    match shots.len() {
        0 => "No photos yet. Drop some here.".to_owned(),
        FEWEST_SHOTS.. => size,
        few => format!("{size}. It needs {} more.", FEWEST_SHOTS - few),
    }
}
