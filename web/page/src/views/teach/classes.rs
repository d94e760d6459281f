//! A card for each class: its name, its photos, and the ways to add more.

use candor_calibration::text;
use candor_page_core::collection::{Id, Shot};
use candor_protocol::teaching::FEWEST_SHOTS;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::webcam;
use crate::browser;
use crate::browser::object_url::ObjectUrl;
use crate::browser::picked::chosen;
use crate::teach::Teach;

/// How many photos a card shows at first, and how many more each time.
const FIRST: usize = 6;
const PAGE: usize = 48;

pub(super) fn view(teach: Teach) -> AnyView {
    let ids = Memo::new(move |_| {
        Vec::from_iter(teach.collection.read().classes.iter().map(|class| class.id))
    });
    let filming = RwSignal::new(None);
    let cards = move || {
        ids.get()
            .into_iter()
            .map(|id| untrack(|| card(teach, id, filming)))
            .collect_view()
    };
    view! { <ul class="taught-classes">{cards}</ul> }.into_any()
}

/// `filming` is the class whose webcam is open.
fn card(teach: Teach, id: Id, filming: RwSignal<Option<Id>>) -> AnyView {
    let name = Memo::new(move |_| {
        teach
            .collection
            .read()
            .class(id)
            .map(|class| class.name.clone())
            .unwrap_or_default()
    });
    let limit = RwSignal::new(FIRST);
    let shots = Memo::new(move |_| teach.collection.read().shots(id));
    let shown = Memo::new(move |_| Vec::from_iter(shots.read().iter().take(limit.get()).cloned()));
    let rest = move || shots.read().len().saturating_sub(limit.get());
    let rename = move |event| {
        let input: HtmlInputElement = event_target(&event);
        teach.rename(id, &input.value());
        input.set_value(&name.get_untracked());
    };
    let remove = move |_| {
        if shots.read_untracked().is_empty()
            || super::confirms(&format!("Remove {} and its photos?", name.get_untracked()))
        {
            teach.remove_class(id);
        }
    };
    let is_filming = Memo::new(move |_| filming.get() == Some(id));
    let toggle = move |_| filming.set((!is_filming.get_untracked()).then_some(id));
    view! {
        <li class="card" data-testid="class" data-class=id data-name=name>
            <div class="name">
                <input type="text" maxlength="80" aria-label="The class's name" data-testid="class-name" prop:value=name on:change=rename />
                <button class="remove" data-testid="remove-class" aria-label=move || format!("Remove the class {}", name.get()) on:click=remove>"×"</button>
            </div>
            <ul class="shots" hidden=move || shown.read().is_empty()>{move || shown.get().into_iter().map(|shot| tile(teach, shot)).collect_view()}</ul>
            <p class="note">
                <span data-testid="class-size">{move || size(&shots.read())}</span>
                <button class="link" hidden=move || rest() == 0 on:click=move |_| *limit.write() += PAGE>"Show more"</button>
                <button class="link" hidden=move || limit.get() == FIRST on:click=move |_| limit.set(FIRST)>"Show fewer"</button>
            </p>
            {move || is_filming.get().then(|| untrack(|| webcam::view(teach, id)))}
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

fn size(shots: &[Shot]) -> String {
    let bursts = shots
        .iter()
        .filter(|shot| shot.first.burst.is_some())
        .count();
    let counted = |(count, thing): (usize, &str)| {
        let ending = if count == 1 { "" } else { "s" };
        (count > 0).then(|| format!("{} {thing}{ending}", text::count(count)))
    };
    let parts = [(shots.len() - bursts, "photo"), (bursts, "burst")];
    let size = Vec::from_iter(parts.into_iter().filter_map(counted)).join(" and ");
    match shots.len() {
        0 => "No photos yet. Drop some here.".to_owned(),
        FEWEST_SHOTS.. => size,
        few => format!("{size}. It needs {} more.", FEWEST_SHOTS - few),
    }
}

fn tile(teach: Teach, Shot { first, frames }: Shot) -> AnyView {
    let picture = browser::blob(&first.sample.picture, "image/jpeg");
    let kept = picture.and_then(|blob| ObjectUrl::of(&blob)).ok();
    let url = kept.as_ref().map(ObjectUrl::address);
    on_cleanup(move || drop(kept));
    let (name, label) = (first.name.clone(), format!("Remove {}", first.name));
    view! {
        <li title=name>
            <img src=url alt="" />
            {(frames > 1).then(|| view! { <span class="frames">{frames}</span> })}
            <button class="remove" data-testid="remove-photo" aria-label=label on:click=move |_| teach.remove_shot(&first)>"×"</button>
        </li>
    }
    .into_any()
}
