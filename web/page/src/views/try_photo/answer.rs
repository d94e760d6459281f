//! The photo, what the network saw of it, and the chosen method's answer.

use candor_calibration::text;
use candor_page_core::address::Address;
use candor_page_core::key;
use leptos::prelude::*;

use super::{Lens, promise};
use crate::model::Status;
use crate::try_photo::Classified;
use crate::views::glossary::explained;
use crate::views::run_controls;
use crate::views::widgets::{self, pictures};

/// A raw confidence that anyone would take for sure.
const SURE: f64 = 0.9;

pub(super) fn card(lens: Lens, has_photo: Memo<bool>) -> AnyView {
    let trying = lens.trying;
    let error = Memo::new(move |_| trying.outcome.get()?.err());
    let waiting = Memo::new(move |_| trying.is_waiting());
    Effect::new(move || {
        if waiting.get() || error.read().is_some() {
            widgets::reveal(".answer");
        }
    });
    // The first answer makes the card taller.
    Effect::watch(
        move || has_photo.get(),
        |&has_photo, _, _| {
            if has_photo {
                widgets::reveal(".answer");
            }
        },
        false,
    );
    let content = move || match (has_photo.get(), error.get()) {
        (true, _) => untrack(|| result(lens)),
        (false, Some(message)) => widgets::error(message),
        (false, None) => untrack(|| (move || missing_photo(lens), opening(lens)).into_any()),
    };
    let progress = move || match *lens.model.status.read() {
        Status::Ready(_) => "Looking at the photo…",
        _ => "The photo is waiting for the model…",
    };
    view! {
        <section class="card answer" class:stale=waiting aria-label="The answer">
            {promise::old_assessor(lens)}
            {content}
            {move || waiting.get().then(|| view! { <p class="waiting" role="status">{progress}</p> })}
        </section>
    }
    .into_any()
}

/// For whoever opens a link that was copied while a visitor's own photo was shown.
fn missing_photo(Lens { scene, trying, .. }: Lens) -> Option<AnyView> {
    let is_missing = scene.navigation.address().get(key::PHOTO).is_some()
        && !trying.is_waiting()
        && !trying.is_camera_on();
    is_missing.then(|| widgets::notice("A photo stays in the tab where it was chosen, so the photo is not in the link. Choose one to go on."))
}

/// A real mistake, which needs no weights and makes the point before there is a photo.
fn opening(lens: Lens) -> AnyView {
    let (run, record) = (lens.scene.run, lens.scene.run.record());
    let answers = record.methods[0]
        .answers
        .iter()
        .zip(&record.labels)
        .take(record.pictures);
    let mistake = answers
        .enumerate()
        .find(|(_, (answer, truth))| answer.class != **truth && answer.confidence.get() >= SURE);
    let Some((image, (answer, &truth))) = mistake else {
        return view! { <p class="empty note">"The answer will appear here."</p> }.into_any();
    };
    view! {
        <div class="result opening" data-testid="opening">
            {pictures::test_image(run, image, "A test image")}
            <div class="verdict">
                <p class="note">"It said"</p>
                <p class="label">{lens.name(answer.class)}</p>
                <p class="confidence">{text::confidence(answer.confidence)} " sure"</p>
                <p class="wrong"><b>"✗ Wrong. The right answer is " {lens.name(truth)} "."</b></p>
            </div>
        </div>
        <p class="sentence">
            {explained("A model can be sure and wrong, as on this test image. A calibrated one is wrong just as often as it admits.")}
        </p>
    }
    .into_any()
}

fn result(lens: Lens) -> AnyView {
    let Lens { scene, trying, .. } = lens;
    let answer = move || Some(lens.answer(&*trying.shown()?));
    // Programs read the `data-` attributes, and must never take a first opinion for the answer.
    let is_final = move || {
        trying
            .shown()
            .is_some_and(|shown| !lens.is_provisional(&shown))
    };
    let label = move || answer().map(|answer| lens.name(answer.class));
    let is_flagged = move || {
        trying
            .shown()
            .is_some_and(|shown| lens.is_none_of_these(&shown))
    };
    let corruption = scene.setting(|settings| settings.corruption);
    let is_behind = move || {
        trying
            .shown()
            .is_some_and(|shown| shown.corruption != corruption.get())
    };
    let reset = move |_| scene.navigation.go(Address::unspoiled);
    let is_own = move || {
        trying
            .shown()
            .is_some_and(|shown| shown.photo.true_label.is_none())
    };
    view! {
        {promise::condition(lens)}
        <div class="result" data-testid="answer" data-file=move || trying.shown().map(|shown| shown.photo.name.clone()) data-label=move || label().filter(|_| is_final())
            data-confidence=move || answer().filter(|_| is_final()).map(|answer| answer.confidence.get()) data-none-of-these=move || is_final().then(|| is_flagged().to_string())
            aria-busy=move || is_behind().to_string()>
            {photos(lens)}
            <div class="verdict" aria-live=move || if trying.camera.read().is_some() { "off" } else { "polite" }>
                {move || is_flagged().then(|| view! { <p class="flag">"None of these?"</p> <p class="note">"Its best guess is"</p> })}
                <p class="label">{label}</p>
                <p class="confidence">{move || answer().map(|answer| text::confidence(answer.confidence))} " sure"</p>
                {move || trying.shown().and_then(|shown| promise::decision(lens, &shown))}
                {move || trying.shown().and_then(|shown| truth(lens, &shown))}
            </div>
        </div>
        {super::record::meaning(lens)}
        {super::heat::switch(lens)}
        {super::opinions::view(lens)}
        {super::record::judgement(lens)}
        <fieldset class="distortions">
            <legend>"Spoil the photo " <button class="link" data-testid="reset" hidden=move || corruption.get().is_none() on:click=reset>"Reset"</button></legend>
            {run_controls::distortions(scene)}
        </fieldset>
        {move || is_own().then(|| view! { <p class="note" data-testid="not-in-link">"Your photo stays in this browser, so it is not in this page's link."</p> })}
    }
    .into_any()
}

/// Says whether the answer is right. Only an example's true class is known.
fn truth(lens: Lens, shown: &Classified) -> Option<AnyView> {
    let truth = shown.photo.true_label.as_ref()?;
    let is_wrong = *truth != lens.name(lens.answer(shown).class);
    let words = match is_wrong {
        true => format!("✗ Wrong. The right answer is {truth}."),
        false => "✓ Right".to_owned(),
    };
    Some(view! { <p class:wrong=is_wrong data-testid="truth"><b>{words}</b></p> }.into_any())
}

fn photos(lens: Lens) -> AnyView {
    let trying = lens.trying;

    let source = Memo::new(move |_| Some(trying.shown()?.photo.object_url.as_ref()?.address()));
    // We read formats that some browsers cannot show, such as TIFF.
    let unshowable = RwSignal::new(None);
    let caption = move || {
        let photo = &trying.shown()?.photo;
        Some(
            photo
                .true_label
                .as_ref()
                .map_or(photo.name.clone(), |_| "A test image".to_owned()),
        )
    };
    view! {
        <figure hidden=move || source.read().is_none() || *source.read() == *unshowable.read()>
            <img src=source alt="The photo" on:error=move |_| unshowable.set(source.get_untracked()) />
            <figcaption class="note name">{caption}</figcaption>
        </figure>
        {super::heat::figure(lens)}
    }
    .into_any()
}
