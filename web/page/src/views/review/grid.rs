//! Many doubtful photos that seem to be of one class, to confirm at once. No spot check is among them.

use candor_calibration::text::count;
use candor_page_core::review::Queue;
use candor_review::file::Label;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use super::question::is_deliberate;
use super::{Desk, photo};

const NONE_LEFT: &str = "There is nothing more to confirm here. “One at a time” has the spot checks, the photos that look like none of the classes, and any that you took out.";

pub(super) fn view(desk: Desk) -> AnyView {
    let reviewing = desk.reviewing;
    let (left_out, page) = (RwSignal::new(Vec::<usize>::new()), RwSignal::new(None));
    // A page stays as it is while more photos are sorted, or one could be confirmed unseen.
    let turn = move || {
        page.set(untrack(|| {
            reviewing.queue.read().as_ref()?.grid(&left_out.read())
        }))
    };
    Effect::new(move || {
        desk.tally.track();
        if page.read_untracked().is_none() {
            turn();
        }
    });
    let (can_undo, shown) = (desk.part(Queue::can_undo), Memo::new(move |_| page.get()));
    let ticked = move || {
        Vec::from_iter(
            shown
                .get()
                .into_iter()
                .flat_map(|(_, photos)| photos)
                .filter(|photo| !left_out.read().contains(photo)),
        )
    };
    let confirm = move |click: MouseEvent| {
        if !is_deliberate(&click) {
            return;
        }
        if let (Some((class, _)), photos @ [_, ..]) = (shown.get_untracked(), &untrack(ticked)[..])
        {
            reviewing.label(photos.to_vec(), Label::Class(class));
        }
        turn();
    };
    let undo = move |_| {
        reviewing.undo();
        turn();
    };
    let tile = move |photo: usize| {
        let is_ticked = move || !left_out.read().contains(&photo);
        let toggle = move |_| match untrack(is_ticked) {
            true => left_out.write().push(photo),
            false => left_out.write().retain(|&other| other != photo),
        };
        view! { <li><button data-testid="review-tile" aria-pressed=move || is_ticked().to_string() on:click=toggle>{photo::view(desk, photo)}</button></li> }
    };
    let name = move || shown.get().map(|(class, _)| desk.class_name(class));
    let words = move || match name() {
        Some(name) => format!("Are these all “{name}”? Tap any that is not, to take it out."),
        None => NONE_LEFT.to_owned(),
    };
    let verdict = move || match ticked().len() {
        0 => "Go on".to_owned(),
        photos => format!(
            "Confirm {} as “{}”",
            count(photos),
            name().unwrap_or_default()
        ),
    };
    view! {
        <section class="card" data-testid="review-grid">
            <p class="sentence" role="status">{words}</p>
            <ul class="tiles">{move || shown.get().map(|(_, photos)| photos.into_iter().map(tile).collect_view())}</ul>
            <p class="actions">
                <button class="button" data-testid="review-confirm" hidden=move || shown.read().is_none() on:click=confirm>{verdict}</button>
                <button class="quiet" data-testid="undo" disabled=move || !can_undo.get() on:click=undo>"Undo"</button>
            </p>
        </section>
    }
    .into_any()
}
