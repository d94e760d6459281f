//! What may be promised of an answer. The error bound is stated only for a picture that it covers.

use candor_calibration::abstention::{Abstention, Basis};
use candor_calibration::text;
use leptos::prelude::*;

use super::Lens;
use crate::try_photo::Classified;
use crate::views::glossary::{Term, term};

/// A longer list of classes would push the answer off a phone's screen.
const CLASSES_LISTED: usize = 12;
const UNSURE: &str = "It is not sure enough, so a person should check.";
const STRANGE: &str = "The photo is unlike those that it learned from, so a person should check, however sure it sounds.";
const NO_RULE: &str =
    "It has too little record to promise an error rate, so check any answer that matters.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// Only these are known to be like the images that the bound was certified on.
    TestImage,
    Visitor,
    Spoiled,
}

impl Origin {
    pub(super) fn of(shown: &Classified) -> Self {
        match (shown.corruption.is_none(), &shown.photo.true_label) {
            (false, _) => Self::Spoiled,
            (true, None) => Self::Visitor,
            (true, Some(_)) => Self::TestImage,
        }
    }
}

/// It stands above the answer to a visitor's own photo.
pub(super) fn condition(lens: Lens) -> AnyView {
    let is_own = Memo::new(move |_| {
        lens.trying
            .shown()
            .is_some_and(|shown| shown.photo.true_label.is_none())
    });
    let words = move || {
        let classes = &lens.bundle.read_value().manifest.classes;
        let (listed, others) = classes.split_at(classes.len().min(CLASSES_LISTED));
        let list = match (listed, others.len()) {
            ([first @ .., last], 0) => format!("{} or {last}", first.join(", ")),
            (_, more) => format!("{} or {} more", listed.join(", "), text::count(more)),
        };
        view! {
            <p class="condition" data-testid="condition">
                "Trust this answer only if your photo looks like the ones it learned from, and shows one of these: " <b>{list}</b> "."
            </p>
        }
    };
    (move || is_own.get().then(words)).into_any()
}

/// Whether to trust the answer. A model with no threshold makes no decision.
pub(super) fn decision(lens: Lens, shown: &Classified) -> Option<AnyView> {
    let (manifest, origin) = (&lens.bundle.get_value().manifest, Origin::of(shown));
    if lens.is_provisional(shown) {
        let view = view! {
            <p class="decision review conditional" data-testid="provisional">
                <b>"First opinion"</b> <span class="note">"A stronger network may still change it."</span>
            </p>
        };
        return Some(view.into_any());
    }
    let (method, outputs) = (lens.method_for(shown), &shown.classification.outputs);
    let (acceptance, is_accepted) = (
        manifest.decision.of(method),
        manifest.postprocessor().accepts(outputs, method),
    );
    let (verdict, note) = match (origin, acceptance.abstention, is_accepted) {
        (Origin::Spoiled, ..) => (
            "Spoiled",
            "You have spoiled the photo, so nothing is promised.".to_owned(),
        ),
        (_, None, _) => return Some(view! { <p class="note">{NO_RULE}</p> }.into_any()),
        _ if lens.is_none_of_these(shown) => ("For review", STRANGE.to_owned()),
        (Origin::Visitor, _, false) => ("For review", UNSURE.to_owned()),
        (Origin::Visitor, _, true) => (
            "Accepted",
            "It is sure enough to answer, but nothing is promised for your own photos.".to_owned(),
        ),
        (Origin::TestImage, Some(rule), false) => (
            "For review",
            format!("{UNSURE} {}", bound(rule, acceptance.basis)),
        ),
        (Origin::TestImage, Some(rule), true) => (
            "Accepted",
            format!(
                "It is sure enough to answer. {}",
                bound(rule, acceptance.basis)
            ),
        ),
    };
    let view = view! {
        <p class="decision" data-testid="promise" class:review=!is_accepted || origin == Origin::Spoiled class:conditional=origin != Origin::TestImage>
            <b data-testid="decision">{verdict}</b>
            <span class="note">{note} " " {(origin != Origin::Spoiled).then(|| term(Term::Decision, "Why?"))}</span>
        </p>
    };
    Some(view.into_any())
}

fn bound(rule: Abstention, basis: Basis) -> String {
    let share = format!(
        "{} in 100",
        text::significant(rule.target_error.get() * 100.0)
    );
    match (rule.broken_on_test, basis) {
        (true, _) => format!(
            "In its test, more than {share} accepted answers were wrong, so do not rely on it."
        ),
        (false, Basis::CrossValidation) => {
            format!("It aims to get at most {share} accepted answers wrong. That is an estimate.")
        }
        (false, Basis::UncheckedImages) => {
            format!("It aims to get at most {share} accepted answers wrong. That is unchecked.")
        }
        (false, Basis::CertifySplit) => {
            format!("On images like this, at most {share} accepted answers are wrong.")
        }
    }
}

pub(super) fn old_assessor(lens: Lens) -> Option<AnyView> {
    let warning = lens.bundle.read_value().manifest.assessor_warning()?;
    Some(
        view! { <p class="notice" data-testid="assessor-warning" role="note">{warning}</p> }
            .into_any(),
    )
}
