//! The photo, what the network saw of it, and the chosen method's answer.

use candor_calibration::abstention::Basis;
use candor_calibration::text;
use candor_images::corruption::Distortion;
use candor_page_core::key;
use leptos::prelude::*;

use super::{Lens, promise};
use crate::try_photo::Classified;
use crate::views::glossary::Term;
use crate::views::run_controls;
use crate::views::widgets::{self, pictures};

/// A raw confidence that anyone would take for sure.
const SURE: f64 = 0.9;

pub(super) fn card(lens: Lens, has_photo: Memo<bool>) -> AnyView {
    let trying = lens.trying;
    let waiting = Memo::new(move |_| trying.waiting.get());
    Effect::new(move || {
        if waiting.read().is_some() {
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
    let error = Memo::new(move |_| trying.outcome.get()?.err());
    let content = move || match (has_photo.get(), error.get()) {
        (true, _) => untrack(|| result(lens)),
        (false, Some(message)) => widgets::error(message),
        (false, None) => untrack(|| opening(lens)),
    };
    view! {
        <section class="card answer" class:stale=move || waiting.read().is_some() aria-label="The answer">
            {promise::old_assessor(lens)}
            {content}
            {move || waiting.get().map(|name| view! { <p class="waiting" role="status">"Working on " {name} "…"</p> })}
        </section>
    }
    .into_any()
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
                <p class="label">{lens.name(answer.class)}</p>
                <p class="confidence">{text::confidence(answer.confidence)} " sure"</p>
                <p class="wrong"><b>"✗ Wrong. The answer is " {lens.name(truth)} "."</b></p>
            </div>
        </div>
        <p class="sentence">
            "A network can be sure and wrong, as on this test image. A " {Term::Calibrated.said("calibrated")} " one is wrong just as often as it admits."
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
    let reset = move |_| {
        let keys = Distortion::ALL.map(key::of_distortion);
        scene.navigation.go(|address| {
            keys.into_iter()
                .fold(address, |address, key| address.without(key))
        });
    };
    view! {
        {promise::condition(lens)}
        <div class="result" data-testid="answer" data-file=move || trying.shown().map(|shown| shown.photo.name.clone()) data-label=move || label().filter(|_| is_final())
            data-confidence=move || answer().filter(|_| is_final()).map(|answer| answer.confidence.get()) data-none-of-these=move || is_final().then(|| is_flagged().to_string())
            aria-busy=move || is_behind().to_string()>
            {photos(lens)}
            <div class="verdict" aria-live=move || if trying.camera.read().is_some() { "off" } else { "polite" }>
                {move || is_flagged().then(|| view! { <p class="flag">"None of these?"</p> })}
                <p class="label">{label}</p>
                <p class="confidence">{move || answer().map(|answer| text::confidence(answer.confidence))} " sure"</p>
                {move || trying.shown().and_then(|shown| promise::decision(lens, &shown))}
                {move || trying.shown().and_then(|shown| truth(lens, &shown))}
            </div>
        </div>
        {super::opinions::view(lens)}
        {super::record::meaning(lens)}
        {move || trying.shown().map(|shown| facts(lens, &shown))}
        {super::record::judgement(lens)}
        <fieldset class="distortions">
            <legend>"Spoil the photo " <button class="link" hidden=move || corruption.get().is_none() on:click=reset>"Reset"</button></legend>
            {run_controls::distortions(scene)}
        </fieldset>
    }
    .into_any()
}

/// Says whether the answer is right. Only an example's true class is known.
fn truth(lens: Lens, shown: &Classified) -> Option<AnyView> {
    let truth = shown.photo.true_label.as_ref()?;
    let is_wrong = *truth != lens.name(lens.answer(shown).class);
    let words = match is_wrong {
        true => format!("✗ Wrong. The answer is {truth}."),
        false => "✓ Right".to_owned(),
    };
    Some(view! { <p class:wrong=is_wrong data-testid="truth"><b>{words}</b></p> }.into_any())
}

fn photos(lens: Lens) -> AnyView {
    let trying = lens.trying;
    let preprocessing = lens
        .bundle
        .read_value()
        .manifest
        .architecture
        .preprocessing();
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
        <figure>
            {pictures::network_view(preprocessing.input_size, move || Some(trying.shown()?.classification.view.clone()))}
            <figcaption class="note">{format!("What it saw, {}\u{a0}px", preprocessing.source_size)}</figcaption>
        </figure>
    }
    .into_any()
}

fn facts(lens: Lens, shown: &Classified) -> AnyView {
    let (manifest, outputs) = (
        &lens.bundle.get_value().manifest,
        &shown.classification.outputs,
    );
    let (method, member, answer) = (
        lens.method_for(shown),
        lens.standing_member(shown),
        lens.answer(shown),
    );
    let raw = outputs
        .member(member)
        .map_or(answer, |(logits, _)| logits.softmax().top());
    let agreeing = outputs
        .heads
        .iter()
        .filter(|head| head.softmax().top().class == answer.class)
        .count();
    // A model with too few certify images has no sets.
    let acceptance = manifest.decision.of(method);
    let set = acceptance.sets().ok().filter(|_| !lens.is_provisional(shown)).map(|rule| {
        let classes = rule.set(&manifest.postprocessor().scaled(outputs, method)).into_iter();
        let names = Vec::from_iter(classes.map(|class| lens.name(class)));
        let words = if names.is_empty() { "empty".to_owned() } else { text::some_of(&names) };
        view! {
            <div>
                <dt>{format!("{:.0}% ", rule.coverage.get() * 100.0)} {Term::Set.said("conformal set")} {(acceptance.basis == Basis::CrossValidation).then_some(", estimated")}</dt>
                <dd data-testid="set" data-labels=names.join("\n") title=names.join(", ")>{words}</dd>
            </div>
        }
    });
    let heads = (member == 0 && !outputs.heads.is_empty()).then(|| {
        view! {
            <div>
                <dt>{Term::Head.said("Heads")} " that agree"</dt>
                <dd data-testid="agreeing">{format!("{agreeing} of {}", outputs.heads.len())}</dd>
            </div>
        }
    });
    let raw_class = (raw.class != answer.class).then(|| format!(" for {}", lens.name(raw.class)));
    view! {
        <dl class="facts">
            <div>
                <dt>"Raw " {Term::Confidence.said("confidence")}</dt>
                <dd data-testid="raw" data-value=raw.confidence.get()>{text::confidence(raw.confidence)} {raw_class}</dd>
            </div>
            {heads}
            {set}
        </dl>
    }
    .into_any()
}
