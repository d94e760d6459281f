//! What each independent member says about the photo, and whose answer stands.

use candor_bundle::method::Method;
use candor_calibration::text;
use leptos::prelude::*;

use super::Lens;
use crate::try_photo::Classified;
use crate::views::status;

pub(super) fn view(lens: Lens) -> Option<AnyView> {
    let architecture = &lens.bundle.get_value().manifest.architecture;
    let row = |member: usize| {
        let title = match member {
            0 => "First opinion, from a quick network".to_owned(),
            1 => "Second opinion, from a stronger one".to_owned(),
            2 => "Third opinion".to_owned(),
            _ => format!("Opinion {}", member + 1),
        };
        let said = Memo::new(move |_| said(lens, &*lens.trying.shown()?, member));
        let stands = Memo::new(move |_| {
            let shown = lens.trying.shown();
            shown.is_some_and(|shown| {
                !lens.is_provisional(&shown) && lens.standing_member(&shown) == member
            })
        });
        let is_missing = Memo::new(move |_| said.read().is_none());
        view! {
            <li class:answers=stands data-testid=format!("opinion-{}", member + 1) data-stands=move || stands.get().to_string()>
                <p class="note" title=architecture.member_name(member)>{title}</p>
                <p><b>{said}</b> {move || stands.get().then(|| view! { <span class="stands">"This one counts"</span> })}</p>
                {move || (member == 1 && is_missing.get()).then(|| status::second(lens.model))}
            </li>
        }
    };
    let rows = (0..architecture.members.len()).map(row);
    (architecture.has_independent_members())
        .then(|| view! { <ol class="opinions" aria-label="Each network's opinion">{rows.collect_view()}</ol> }.into_any())
}

/// There is none from a member that has not answered yet.
fn said(lens: Lens, shown: &Classified, member: usize) -> Option<String> {
    let (bundle, outputs) = (lens.bundle.get_value(), &shown.classification.outputs);
    outputs.member(member)?;
    let (postprocessor, own) = (bundle.manifest.postprocessor(), Method::of_member(member));
    // The one that stands repeats the answer above it, whichever method has calibrated that.
    let answer = match lens.standing_member(shown) == member {
        true => lens.answer(shown),
        false => postprocessor.answer(outputs, own),
    };
    let name = lens.name(answer.class);
    Some(match postprocessor.is_none_of_these(outputs, own) {
        true => format!("none of these, or {name}"),
        false => format!("{name}, {} sure", text::confidence(answer.confidence)),
    })
}
