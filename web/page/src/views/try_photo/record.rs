//! The chosen method's record: on the test images, and on the visitor's own photos.

use candor_calibration::text;
use candor_page_core::lab::headline;
use candor_page_core::quiz;
use candor_report::chart::Mark;
use candor_report::sentences;
use leptos::prelude::*;

use super::promise::Origin;
use super::{Lens, answering};
use crate::views::glossary::explained;
use crate::views::widgets::controls;
use crate::views::widgets::diagram::{Diagram, legend};

const NONE_OF_THESE: &str = "none";

pub(super) fn card(lens: Lens) -> AnyView {
    let bin = Memo::new(move |_| {
        Some(
            lens.scene
                .run
                .record()
                .bins
                .index_of(lens.comparable_confidence()?),
        )
    });
    let mark = Signal::derive(move || {
        let label = "This photo".to_owned();
        bin.get().map(|bin| Mark { bin, label })
    });
    let images = text::count(lens.scene.run.record().labels.len());
    view! {
        <section class="card panel record">
            <h3>"Its record on " {images} " test images"</h3>
            <p class="note">"Its answers, sorted by how sure it was. Where a bar ends on the dashed line, it was right as often as it said."</p>
            {Diagram { mark, ..Diagram::plain("record", lens.record, move || [lens.method_title(), lens.scene.run.record().dataset.clone()]) }.view()}
            {legend()}
        </section>
    }
    .into_any()
}

/// What that record means for the photo that is shown.
pub(super) fn meaning(lens: Lens) -> AnyView {
    let sentence = move || {
        let (dataset, figures) = (&lens.scene.run.record().dataset, lens.record.read());
        let is_spoiled = Origin::of(&*lens.trying.shown()?) == Origin::Spoiled;
        Some(match lens.comparable_confidence() {
            Some(_) if is_spoiled => {
                "Its record is for clean test images, so it says nothing about this answer."
                    .to_owned()
            }
            Some(confidence) => {
                sentences::track_record(dataset, &figures.as_ref()?.reliability, confidence)
            }
            None => sentences::none_of_these(dataset),
        })
    };
    let caveat = move || {
        let shown = lens.comparable_confidence().and(lens.trying.shown())?;
        match Origin::of(&shown) {
            Origin::TestImage => None,
            Origin::Visitor => Some("On other kinds of photo it can be sure and wrong."),
            Origin::Spoiled => Some("It can be sure and wrong here."),
        }
    };
    view! {
        <div class="meaning">
            <p class="sentence" data-testid="track-record">{move || sentence().as_deref().map(explained)}</p>
            <p class="note">{caveat}</p>
        </div>
    }
    .into_any()
}

/// Asks for the right answer, where only the visitor knows it.
pub(super) fn judgement(lens: Lens) -> AnyView {
    let trying = lens.trying;
    let classes = lens
        .scene
        .run
        .record()
        .classes
        .clone()
        .into_iter()
        .enumerate();
    let options = [(
        String::new(),
        "Pick the true answer, to keep its score".to_owned(),
    )]
    .into_iter()
    .chain(classes.map(|(class, name)| (class.to_string(), name)))
    .chain([(NONE_OF_THESE.to_owned(), "None of these".to_owned())]);
    let chosen = Signal::derive(move || {
        match trying
            .shown()
            .and_then(|shown| trying.judgement(&shown.photo))
        {
            None => String::new(),
            Some(None) => NONE_OF_THESE.to_owned(),
            Some(Some(class)) => class.to_string(),
        }
    });
    let judge = move |value: String| {
        if let Some(shown) = untrack(|| trying.shown()) {
            trying.judge(&shown, (!value.is_empty()).then(|| value.parse().ok()));
        }
    };
    let is_asked = move || {
        trying.camera.read().is_none()
            && trying
                .shown()
                .is_some_and(|shown| shown.photo.true_label.is_none())
    };
    view! { <div hidden=move || !is_asked()>{controls::select("judge", "What is it really?", options.collect(), chosen, judge)}</div> }.into_any()
}

pub(super) fn own(lens: Lens) -> AnyView {
    let Lens {
        trying,
        chosen,
        bundle,
        ..
    } = lens;
    let figures = Memo::new(move |_| {
        let (judged, manifest) = (trying.judged.read(), &bundle.get_value().manifest);
        let answers = Vec::from_iter(judged.iter().map(|photo| {
            let method = answering(manifest, &photo.outputs, chosen.get());
            manifest.postprocessor().answer(&photo.outputs, method)
        }));
        // No answer is right for a photo of none of the classes.
        let labels = Vec::from_iter(
            judged
                .iter()
                .map(|photo| photo.truth.unwrap_or(manifest.classes.len())),
        );
        headline(&answers, &labels, quiz::bins())
    });
    view! {
        <section class="card own" hidden=move || figures.read().is_none()>
            <div class="stack">
                <h3>"On your photos"</h3>
                <p class="sentence" data-testid="own-summary" role="status">{move || figures.read().as_ref().map(|figures| quiz::summary("It was", figures))}</p>
                <p class="note">"It takes dozens of photos to judge. They are forgotten when you close or reload the page."</p>
            </div>
            {Diagram::plain("own", figures, move || [lens.method_title(), "Your own photos".to_owned()]).view()}
        </section>
    }
    .into_any()
}
