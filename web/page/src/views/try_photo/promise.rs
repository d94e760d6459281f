//! What may be promised of an answer. The error bound is stated only for a picture that it covers.

use candor_calibration::abstention::{Abstention, Basis};
use candor_calibration::text;
use leptos::prelude::*;

use super::Lens;
use crate::try_photo::Classified;
use crate::views::glossary::Term;

/// A longer list of classes would push the answer off a phone's screen.
const CLASSES_LISTED: usize = 12;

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

/// A model with no certified threshold makes none.
pub(super) fn decision(lens: Lens, shown: &Classified) -> Option<AnyView> {
    let (manifest, origin) = (&lens.bundle.get_value().manifest, Origin::of(shown));
    if lens.is_provisional(shown) {
        let view = view! {
            <p class="decision review conditional" data-testid="provisional">
                <b>"First opinion"</b> <span class="note">"A stronger network may change it"</span>
            </p>
        };
        return Some(view.into_any());
    }
    let (method, outputs) = (lens.method_for(shown), &shown.classification.outputs);
    let (acceptance, is_accepted) = (
        manifest.decision.of(method),
        manifest.postprocessor().accepts(outputs, method),
    );
    let verdict = if is_accepted {
        "Accepted"
    } else {
        "For review"
    };
    let (verdict, note) = match (origin, acceptance.abstention) {
        (Origin::Spoiled, _) => ("Spoiled", "Nothing is promised".into_any()),
        (_, None) => return None,
        (Origin::Visitor, _) => (
            verdict,
            Term::Decision.said("No error rate is promised").into_any(),
        ),
        (Origin::TestImage, Some(rule)) => {
            let bound = bound(rule, acceptance.basis);
            (
                verdict,
                view! { {Term::Decision.said("Error bound")} {bound} }.into_any(),
            )
        }
    };
    let view = view! {
        <p class="decision" data-testid="promise" class:review=!is_accepted || origin == Origin::Spoiled class:conditional=origin != Origin::TestImage>
            <b data-testid="decision">{verdict}</b>
            <span class="note">{note}</span>
        </p>
    };
    Some(view.into_any())
}

fn bound(rule: Abstention, basis: Basis) -> String {
    let target = text::percent(rule.target_error.get());
    match (rule.broken_on_test, basis) {
        (true, _) => " failed on the test images".to_owned(),
        (false, Basis::CrossValidation) => format!(" of {target}, estimated"),
        (false, Basis::UncheckedImages) => format!(" of {target}, unchecked"),
        (false, Basis::CertifySplit) => format!(" of {target}"),
    }
}

pub(super) fn old_assessor(lens: Lens) -> Option<AnyView> {
    let warning = lens.bundle.read_value().manifest.assessor_warning()?;
    Some(
        view! { <p class="notice" data-testid="assessor-warning" role="note">{warning}</p> }
            .into_any(),
    )
}
