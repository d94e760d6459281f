//! Review: a person settles the photos that the model doubts, and spot-checks its other answers.

mod findings;
mod grid;
mod photo;
mod question;

use candor_calibration::text::count;
use candor_page_core::address::View;
use candor_page_core::key::TAUGHT;
use candor_page_core::review::{Queue, Tally, advice};
use candor_review::file::Label;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::scene::{App, Scene};
use super::{status, widgets};
use crate::browser::picked::chosen;
use crate::model::LiveModel;
use crate::review::{Reviewing, identity};

const LEAD: &str = "Choose a folder of new photos. The model sorts it, and asks you about those that it is unsure of. The photos never leave this device.";
const OTHER_MODEL: &str = "This review was begun with another model, so no more of it will be sorted. Save its labels, and then choose a folder to begin a new one.";
const NOT_STORED: &str = "Your browser would not store this review, so a reload would lose it. Save the labels before you leave.";

/// What every part of this view is given.
#[derive(Clone, Copy)]
struct Desk {
    app: App,
    reviewing: Reviewing,
    model: LiveModel,
    tally: Memo<Tally>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    One,
    Many,
    Findings,
}

impl Desk {
    /// Follows one thing about the review, so that changes to the rest cost it nothing.
    fn part<T: Default + PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&Queue) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| {
            self.reviewing
                .queue
                .read()
                .as_ref()
                .map(&part)
                .unwrap_or_default()
        })
    }

    fn class_name(self, class: usize) -> String {
        let queue = self.reviewing.queue.read_untracked();
        queue
            .as_ref()
            .and_then(|queue| queue.review.plan.classes.get(class).cloned())
            .unwrap_or_default()
    }
}

pub(super) fn view(scene: Scene) -> AnyView {
    let (app, reviewing) = (scene.app, scene.app.reviewing);
    let Some(model) = scene.run.live.map(|live| live.model) else {
        return scene.lacking("This model came without its weights, so it cannot sort photos.");
    };
    reviewing.wake();
    let tally = Memo::new(move |_| {
        reviewing
            .queue
            .read()
            .as_ref()
            .map(Queue::tally)
            .unwrap_or_default()
    });
    let desk = Desk {
        app,
        reviewing,
        model,
        tally,
    };
    let has_review = desk.part(|_| true);
    let body = move || match (reviewing.is_restored.get(), has_review.get()) {
        (false, _) => ().into_any(),
        (true, false) => invitation(reviewing),
        (true, true) => untrack(|| work(desk)),
    };
    view! {
        {widgets::heading("Which photos need a person?", LEAD.into_any(), app.run_picker())}
        {move || reviewing.refusal.get().map(widgets::error)}
        {move || reviewing.storage.store.has_failed.get().then(|| widgets::notice(NOT_STORED))}
        {body}
        {status::model(model, app.library)}
        {status::second(model)}
    }
    .into_any()
}

fn chooser(reviewing: Reviewing, words: String) -> AnyView {
    let on_change = move |event| reviewing.choose(chosen(&event));
    view! {
        <div class="sources">
            <label class="drop">
                <input type="file" prop:webkitdirectory=true data-testid="review-folder" on:change=on_change />
                <span class="button">"Choose a folder"</span>
                <span class="note">{words}</span>
            </label>
            <label class="quiet files">
                <input type="file" multiple data-testid="review-files" on:change=on_change /> "Choose photos instead"
            </label>
        </div>
    }
    .into_any()
}

fn invitation(reviewing: Reviewing) -> AnyView {
    let steps = [
        (
            "Doubtful photos",
            "You see each one beside the model's best guesses. One key or tap gives its class.",
        ),
        (
            "Spot checks",
            "Some photos are drawn at random, and shown with no guess. They test the model, but only if you give it all of the new photos, and pick none by hand.",
        ),
        (
            "One file",
            "You save your labels, and pass them to whoever trains the model. A reload loses nothing.",
        ),
    ];
    let step =
        |(title, words)| view! { <section class="card"><h3>{title}</h3><p>{words}</p></section> };
    view! {
        {chooser(reviewing, "or drop one here. Your browser may say “upload”, but nothing is sent.".to_owned())}
        <div class="thirds">{steps.map(step)}</div>
    }
    .into_any()
}

fn work(desk: Desk) -> AnyView {
    let Desk {
        reviewing, tally, ..
    } = desk;
    let (tab, own) = (RwSignal::new(Tab::One), identity(desk.model));
    let is_stale = desk.part(move |queue| queue.review.plan.manifest != own);
    let (folder, unreadable) = (
        desk.part(|queue| queue.review.plan.folder.clone()),
        desk.part(Queue::unreadable),
    );
    let has_files = Memo::new(move |_| !reviewing.files.read().is_empty());
    let button = move |(own, id, title): (Tab, &'static str, &'static str)| {
        let is_off = move || own == Tab::Findings && is_stale.get();
        view! { <button class="quiet" data-testid=id aria-pressed=move || (tab.get() == own).to_string() disabled=is_off on:click=move |_| tab.set(own)>{title}</button> }
    };
    let tabs = [
        (Tab::One, "review-one", "One at a time"),
        (Tab::Many, "review-many", "Many at once"),
        (Tab::Findings, "review-monitor", "Has anything changed?"),
    ];
    let panel = move || match (has_files.get(), tab.get()) {
        (_, Tab::Findings) => untrack(|| findings::view(desk)),
        (false, _) if is_stale.get() => chooser(reviewing, "or drop one here.".to_owned()),
        (false, _) => chooser(
            reviewing,
            format!(
                "Your labels are still here. To go on, choose {} again.",
                match folder.get().as_str() {
                    "" => "the same photos".to_owned(),
                    name => format!("“{name}”"),
                }
            ),
        ),
        (true, Tab::One) => untrack(|| question::view(desk)),
        (true, Tab::Many) => untrack(|| grid::view(desk)),
    };
    let lines = move |lines: Vec<String>| {
        lines
            .into_iter()
            .map(|line| view! { <li>{line}</li> })
            .collect_view()
    };
    let target = desk.model.bundle().manifest.target_error();
    view! {
        {move || is_stale.get().then(|| widgets::notice(OTHER_MODEL))}
        <div class="desk">
            <p class="actions">{tabs.map(button)}</p>
            {progress(tally)}
        </div>
        {panel}
        {saving(desk, has_files, is_stale)}
        <p class="note" data-testid="review-advice">"Spot checks are drawn at random, and test the model. " {move || advice(tally.get().spot_checks[1], target)}</p>
        <ul class="note items">{move || lines(reviewing.notes.get())}</ul>
        <div class="error faults" data-testid="review-unreadable" tabindex="0" hidden=move || unreadable.read().is_empty()>
            <b>{move || format!("Files that cannot be read, and are left out: {}", count(unreadable.read().len()))}</b>
            <ul class="items">{move || lines(unreadable.read().iter().take(100).cloned().collect())}</ul>
        </div>
    }
    .into_any()
}

fn progress(tally: Memo<Tally>) -> AnyView {
    let meter = move |id: &'static str, title: &'static str, of: fn(Tally) -> [usize; 2]| {
        let (done, all) = (move || of(tally.get())[0], move || of(tally.get())[1]);
        view! {
            <label class="busy" data-testid=id data-done=done data-all=all>
                <span>{title} <b>{move || format!("{} of {}", count(done()), count(all()))}</b></span>
                <progress value=done max=move || all().max(1)></progress>
            </label>
        }
    };
    let meters = [
        meter("review-sorted", "Sorted ", |all| {
            [all.photos - all.unsorted, all.photos]
        }),
        meter("review-doubtful", "Doubtful ", |all| all.doubtful),
        meter("review-spot-checks", "Spot checks ", |all| all.spot_checks),
    ];
    view! { <div class="meters">{meters}</div> }.into_any()
}

fn saving(desk: Desk, has_files: Memo<bool>, is_stale: Memo<bool>) -> AnyView {
    let Desk {
        app,
        reviewing,
        tally,
        ..
    } = desk;
    let has_none = move || tally.with(|all| all.doubtful[0] + all.spot_checks[0] == 0);
    let discard = move |_| {
        spawn_local(async move {
            reviewing.catch_up().await;
            if reviewing.is_saved.get_untracked()
                || widgets::confirms("Discard the labels that you have not saved?")
            {
                reviewing.discard();
            }
        });
    };
    let photos = move || match reviewing.packed.get() {
        Some(done) => format!(
            "Saving photo {} of {}…",
            count(done + 1),
            count(tally.get().photos)
        ),
        None => "Save the sorted photos".to_owned(),
    };
    let is_taught = *app.library.chosen.read_untracked() == TAUGHT;
    view! {
        <p class="actions">
            <button class="button" data-testid="review-teach" hidden=move || !is_taught || is_stale.get() disabled=move || has_none() || !has_files.get() on:click=move |_| teach(desk)>"Teach it these labels"</button>
            <button class=if is_taught { "quiet" } else { "button" } data-testid="review-save" disabled=has_none on:click=move |_| reviewing.save_labels()>"Save the labels"</button>
            <button class="quiet" data-testid="review-save-photos" disabled=move || !has_files.get() || reviewing.packed.read().is_some() on:click=move |_| reviewing.save_photos()>{photos}</button>
            <button class="quiet" data-testid="review-discard" on:click=discard>"Begin another review"</button>
        </p>
    }
    .into_any()
}

/// Hands the photos that have a class to Teach, which then trains again.
fn teach(desk: Desk) {
    let Desk { app, reviewing, .. } = desk;
    let labelled = |queue: &Queue, photo: usize| match queue.review.labels[photo]? {
        Label::Class(class) => Some((
            reviewing.files.read_untracked()[photo].clone()?,
            queue.review.plan.classes[class].clone(),
            !queue.is_spot_check(photo),
        )),
        _ => None,
    };
    let photos = reviewing.queue.with_untracked(|queue| {
        Vec::from_iter(queue.iter().flat_map(|queue| {
            (0..queue.review.labels.len()).filter_map(|photo| labelled(queue, photo))
        }))
    });
    app.navigation.go(|address| address.towards(View::Teach));
    // Teach takes no "none of these", and no photo that is gone, so only a file can save those labels.
    let labels = reviewing.queue.with_untracked(|queue| {
        let all = queue
            .iter()
            .flat_map(|queue| queue.review.labels.iter().flatten());
        all.filter(|&&label| label != Label::Skipped).count()
    });
    if app.teach.add_reviewed(&photos) && photos.len() == labels {
        reviewing.mark_saved();
    }
}
