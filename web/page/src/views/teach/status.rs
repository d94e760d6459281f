//! How far reading and training have come, and what stands in their way.

use candor_calibration::text::{count, some_of};
use candor_page_core::collection::Id;
use candor_page_core::first_look::FirstLook;
use candor_protocol::teaching::FEWEST_SHOTS;
use leptos::prelude::*;

use crate::teach::{Remarks, Stage, Teach};
use crate::views::teaching_progress::{elsewhere, progress};
use crate::views::widgets::{self, error, notice};

const NOT_STORED: &str = "This browser's storage is full or switched off. You can go on, but a reload may lose your work, so export the model.";

pub(super) fn view(teach: Teach) -> AnyView {
    let progress = Memo::new(move |_| progress(&teach.stage.read()));
    let is_busy = Memo::new(move |_| progress.read().is_some());
    let bar = move || {
        view! {
            <div class="working" data-testid="teach-progress" data-training=move || matches!(*teach.stage.read(), Stage::Training { .. }).to_string()>
                <label class="busy">
                    {move || progress.get().map(|(words, _)| words)}
                    <progress value=move || progress.get().map(|(_, share)| share)></progress>
                </label>
                <button class="quiet" data-testid="cancel" on:click=move |_| teach.cancel()>"Cancel"</button>
            </div>
            {move || teach.first_look.get().map(first_look)}
        }
    };
    Effect::new(move || {
        if is_busy.get() && teach.remarks.read_untracked().expects_a_model {
            widgets::reveal(".working");
        }
    });
    let empty = Memo::new(move |_| {
        let all = teach.collection.read();
        let names = all.empty_classes();
        (!names.is_empty() && teach.outcome.read().is_some()).then(|| {
            format!(
                "The model leaves out each class that has no photos: {}.",
                names.join(", ")
            )
        })
    });
    let remarks = Memo::new(move |_| teach.remarks.get());
    view! {
        {move || teach.storage.store.has_failed.get().then(|| view! { <p class="notice" data-testid="not-stored" role="status">{NOT_STORED}</p> })}
        {move || said(remarks.get())}
        {move || empty.get().map(notice)}
        {move || match is_busy.get() {
            true => Some(untrack(bar).into_any()),
            false => at_rest(teach),
        }}
    }
    .into_any()
}

/// Why the last change to this class was not made, or the last that was to no class.
pub(super) fn refusal(teach: Teach, class: Option<Id>) -> AnyView {
    let own = Memo::new(move |_| {
        teach
            .remarks
            .read()
            .refusal
            .clone()
            .filter(|refusal| refusal.class == class)
    });
    let shown = move || {
        let words = own.get()?.words;
        widgets::reveal(".refusal");
        Some(view! { <div class="refusal">{error(words)}</div> })
    };
    shown.into_any()
}

fn first_look(FirstLook { right, shots }: FirstLook) -> impl IntoView {
    let words = format!(
        "A first look: a rough classifier gets {right} of {shots} photos right. The model's own result follows."
    );
    view! { <p class="note" data-testid="first-look">{words}</p> }
}

fn said(
    Remarks {
        mut notes,
        unreadable,
        copies,
        ..
    }: Remarks,
) -> AnyView {
    notes.extend(
        (copies > 0).then(|| format!("In their class already, so left out: {}.", count(copies))),
    );
    let unreadable = (!unreadable.is_empty()).then(|| {
        let item = |fault: &String| view! { <li>{fault.clone()}</li> };
        view! {
            <div class="error" data-testid="error" role="alert">
                <p>"Files that could not be read, and are left out: " {count(unreadable.len())}</p>
                <ul class="faults" tabindex="0">{unreadable.iter().map(item).collect_view()}</ul>
            </div>
        }
    });
    let notes = (!notes.is_empty()).then(|| notice(notes.join(" ")));
    (unreadable, notes).into_any()
}

fn at_rest(teach: Teach) -> Option<AnyView> {
    let again = move |words| view! { <button class="button" data-testid="train" on:click=move |_| teach.train_anew()>{words}</button> };
    let (shortfall, has_model) = (
        teach.collection.read().shortfall(),
        teach.outcome.read().is_some(),
    );
    match (teach.stage.get(), shortfall) {
        (Stage::Restoring, _) => Some(widgets::busy("Looking for your earlier work…")),
        (Stage::Elsewhere, _) => Some(elsewhere(teach)),
        (Stage::Failed(failure), _) => Some(widgets::failure("It could not be taught. ", &failure, again("Try again").into_any())),
        (Stage::Cancelled, None) => Some(view! {
            <div class="working"><p role="status">"Stopped. The photos above are kept, but there is no model of them until you train."</p> {again("Train")}</div>
        }.into_any()),
        (_, Some(why)) if teach.remarks.read().expects_a_model => Some(error(why)),
        (_, Some(why)) => Some(notice(why)),
        (_, None) => {
            let small = Vec::from_iter(teach.too_small.get().into_iter().map(|(name, shots)| format!("{name} ({shots})")));
            let words = format!(
                "Too little data for {}: a class takes {FEWEST_SHOTS} or more photos or clips, and near-copies count once, even in another class.",
                some_of(&small)
            );
            (!small.is_empty()).then(|| match has_model {
                true => notice(words + " The model was trained without."),
                false => error(words),
            })
        }
    }
}
