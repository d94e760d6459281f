//! The photo, what the network saw of it, and the chosen method's answer.

use std::sync::Arc;

use candor_shared::text;
use leptos::html::{Canvas, Section};
use leptos::prelude::*;
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use crate::state::{Classified, Lens, State};

#[component]
pub(super) fn AnswerCard(state: State, lens: Lens) -> impl IntoView {
    let card = NodeRef::<Section>::new();
    Effect::new(move || {
        if let (Some(_), Some(card)) = (&*state.outcome.read(), card.get_untracked()) {
            super::reveal(&card);
        }
    });
    let content = move || match state.outcome.get() {
        Some(Ok(photo)) => answer(photo, lens).into_any(),
        Some(Err(message)) => {
            view! { <p class="error" data-testid="error" role="alert">{message}</p> }.into_any()
        }
        None => view! { <p class="empty note">"The answer will appear here."</p> }.into_any(),
    };
    view! {
        <section class="card answer" class:stale=move || state.waiting.read().is_some() node_ref=card aria-live="polite">
            {content}
            {move || state.waiting.get().map(|name| view! { <p class="waiting">"Working on " {name} "…"</p> })}
        </section>
    }
}

fn answer(photo: Arc<Classified>, lens: Lens) -> impl IntoView {
    let (name, true_label) = (photo.name.clone(), photo.true_label.clone());
    let caption = if true_label.is_some() {
        "A test image".to_owned()
    } else {
        name.clone()
    };
    let pictures = pictures(photo.clone(), caption, lens);
    let set = conformal_set(&photo, lens);
    let answer = Memo::new(move |_| lens.answer(&photo, lens.method.get()));
    let label = move || lens.label(answer.get());
    let truth = move || {
        let truth = true_label.as_ref()?;
        let is_wrong = *truth != label();
        let words = if is_wrong {
            format!("✗ Wrong. The answer is {truth}.")
        } else {
            "✓ Right".to_owned()
        };
        Some(view! { <p class="truth" class:wrong=is_wrong data-testid="truth">{words}</p> })
    };
    view! {
        <div class="result" data-testid="answer" data-file=name data-label=label data-confidence=move || answer.get().confidence.get()>
            {pictures}
            <div class="verdict">
                <p class="label">{label}</p>
                <p class="confidence">{move || text::confidence(answer.get().confidence)} " sure"</p>
                <p class="note">{move || lens.method.get().title()}</p>
                {truth}
            </div>
            {set}
        </div>
    }
}

/// There is none where the model has too few certify images.
fn conformal_set(photo: &Classified, lens: Lens) -> Option<impl IntoView + use<>> {
    let manifest = &lens.record().manifest;
    let rules = &manifest.rules;
    let rule = rules.certified.at(rules.coverage).ok()?;
    let set = rule.set(&photo.classification.outputs.scaled(rules));
    let names = Vec::from_iter(set.iter().map(|&class| manifest.classes[class].as_str()));
    let shown = match names.is_empty() {
        true => "no class is likely enough".to_owned(),
        false => text::some_of(&names),
    };
    Some(view! {
        <div class="set" data-testid="set" data-labels=names.join("\n")>
            <p>{format!("Its {} conformal set: ", text::percent(rules.coverage.get()))} <b title=names.join(", ")>{shown}</b></p>
            <p class="note">{text::SET_MEANING}</p>
        </div>
    })
}

fn pictures(photo: Arc<Classified>, caption: String, lens: Lens) -> impl IntoView {
    let preprocessing = lens.record().manifest.preprocessing;
    let (side, detail) = (preprocessing.input_size, preprocessing.source_size);
    let source = photo.object_url.clone();
    // We read formats that some browsers cannot show, such as TIFF.
    let is_showable = RwSignal::new(true);
    let canvas = NodeRef::<Canvas>::new();
    canvas.on_load(move |canvas| {
        paint(&canvas, &photo.classification.view, side).unwrap_or_default()
    });
    view! {
        <figure>
            <img src=source alt="The photo" class:unshowable=move || !is_showable.get() on:error=move |_| is_showable.set(false) />
            <figcaption class="note name">{caption}</figcaption>
        </figure>
        <figure>
            <canvas node_ref=canvas width=side height=side role="img" aria-label="The photo, cropped and shrunk"></canvas>
            <figcaption class="note">{format!("What it saw, {detail}\u{a0}px")}</figcaption>
        </figure>
    }
}

fn paint(canvas: &HtmlCanvasElement, rgb: &[u8], side: u32) -> Option<()> {
    let rgba: Vec<u8> = rgb
        .chunks(3)
        .flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255])
        .collect();
    let pixels = ImageData::new_with_u8_clamped_array(Clamped(&rgba), side).ok()?;
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.put_image_data(&pixels, 0.0, 0.0).ok()
}
