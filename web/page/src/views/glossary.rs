//! Terms that explain themselves when they are clicked.

use candor_report::sentences;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

#[derive(Clone, Copy)]
pub(super) enum Term {
    Confidence,
    Calibrated,
    Diagram,
    Ece,
    NoiseFloor,
    Interval,
    Temperature,
    Head,
    Set,
    Decision,
    Cascade,
}

const ENTRIES: [(Term, &str, &str); 11] = [
    (
        Term::Confidence,
        "Confidence",
        "The chance that a model gives its own answer of being right. The raw one comes straight from the network.",
    ),
    (
        Term::Calibrated,
        "Calibrated",
        "A model is calibrated if it is right as often as it says: of all its answers at 80%, 80% are right.",
    ),
    (
        Term::Diagram,
        "Reliability diagram",
        "Answers are sorted into bins by their confidence, and each bin's bar shows how many were right. A calibrated model's bars meet the diagonal.",
    ),
    (Term::Ece, "ECE", sentences::ECE_MEANING),
    (
        Term::NoiseFloor,
        "Noise floor",
        sentences::NOISE_FLOOR_MEANING,
    ),
    (
        Term::Interval,
        "95% interval",
        "Other test images would give another figure. An interval made this way holds the true one 95 times in 100.",
    ),
    (
        Term::Temperature,
        "Temperature",
        "One number that divides all of a network's scores. Above 1 it makes every answer less sure, and below 1 more. It changes no answer.",
    ),
    (
        Term::Head,
        "Head",
        "A network's last layer, trained anew from its own random start. Where several heads disagree, the image is a hard one.",
    ),
    (Term::Set, "Conformal set", sentences::SET_MEANING),
    (
        Term::Decision,
        "Error bound",
        "An answer is accepted if the assessor is sure enough of it to keep a promised error rate. Otherwise a person should review it. The promise holds only for images of its own classes that are like the test images. Candor cannot check that for your photo.",
    ),
    (
        Term::Cascade,
        "Cascade",
        "A row of models, called its members. Each answers if its doubt is within its threshold, and otherwise passes the image on.",
    ),
];

impl Term {
    fn id(self) -> String {
        format!("term-{}", self as usize)
    }

    pub(super) fn said(self, words: &'static str) -> AnyView {
        view! { <button class="term" popovertarget=self.id()>{words}</button> }.into_any()
    }
}

pub(super) fn close() {
    if let Ok(Some(open)) = document().query_selector(":popover-open") {
        open.unchecked_into::<HtmlElement>()
            .hide_popover()
            .unwrap_or_default();
    }
}

pub(super) fn definitions() -> impl IntoView {
    ENTRIES.map(|(term, name, meaning)| {
        view! {
            <div popover="auto" id=term.id() class="card definition" role="dialog" aria-label=name>
                <p><b>{name} ". "</b> {meaning}</p>
                <button class="quiet" popovertarget=term.id() popovertargetaction="hide" autofocus>"Close"</button>
            </div>
        }
    })
}
