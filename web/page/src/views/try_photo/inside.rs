//! What each method and each of the cascade's members says about the photo.

use candor_bundle::method::Method;
use candor_calibration::cascade::{Cascade, Consensus, Opinion, Route};
use candor_calibration::text;
use candor_page_core::key;
use candor_page_core::record::Recorded;
use candor_report::table::{Cell, Row, Table};
use leptos::prelude::*;

use super::Lens;
use crate::views::glossary::Term;
use crate::views::widgets::exhibits::{Choosable, table};

pub(super) fn methods(lens: Lens) -> AnyView {
    let scene = lens.scene;
    let methods = move || lens.bundle.read_value().manifest.methods();
    let answers = Signal::derive(move || {
        let record = scene.run.record();
        let row = |(method, recorded): (Method, &Recorded)| {
            let (bundle, shown) = (lens.bundle.get_value(), lens.trying.shown()?);
            let (postprocessor, outputs) = (
                bundle.manifest.postprocessor(),
                &shown.classification.outputs,
            );
            let answer = (postprocessor.can_answer(outputs, method))
                .then(|| postprocessor.answer(outputs, method));
            let cells = answer.map_or([String::new(), String::new()].map(Cell::from), |answer| {
                [
                    Cell::from(lens.name(answer.class)),
                    Cell::confidence(answer.confidence),
                ]
            });
            Some(Row::new(&recorded.title, cells))
        };
        Table {
            headings: vec!["Method", "Answer", "Confidence"],
            rows: methods()
                .into_iter()
                .zip(&record.methods)
                .filter_map(row)
                .collect(),
        }
    });
    let rows = Choosable {
        chosen: scene.setting(|settings| Some(settings.method)).into(),
        choose: Callback::new(move |row: usize| scene.navigation.set(key::METHOD, methods()[row])),
    };
    table("answers", "Every method's answer", answers, Some(rows))
}

pub(super) fn route(lens: Lens) -> AnyView {
    let steps = move || {
        let (bundle, shown) = (lens.bundle.get_value(), lens.trying.shown()?);
        let (postprocessor, outputs) = (
            bundle.manifest.postprocessor(),
            &shown.classification.outputs,
        );
        let (route, cascade) = (
            postprocessor.route(outputs),
            &bundle.manifest.decision.cascade,
        );
        let step = |(member, opinion)| step(member, opinion, route, cascade, lens);
        Some(
            postprocessor
                .opinions(outputs)
                .into_iter()
                .enumerate()
                .map(step)
                .collect_view(),
        )
    };
    view! {
        <p class="note">
            "The " {Term::Cascade.said("cascade")} " is one of the methods. "
            {lens.bundle.read_value().manifest.architecture.describe_members()}
        </p>
        <ol class="route">{steps}</ol>
    }
    .into_any()
}

/// There is no `route` while the photo waits for a member.
fn step(
    member: usize,
    Opinion { answer, is_strange }: Opinion,
    route: Option<Route>,
    cascade: &Cascade,
    lens: Lens,
) -> impl IntoView + use<> {
    let was_asked = !matches!(route, Some(Route::Accepted(sure)) if sure < member);
    let answers = route.map(Route::member) == Some(member);
    let is_last = member + 1 == cascade.thresholds.len();
    let doubt = format!("Doubt {:.3}", cascade.score.of(answer));
    let limit = cascade.thresholds[member].to_string();
    let what_happened = match (route, cascade.consensus) {
        _ if !was_asked => "Not asked.".to_owned(),
        _ if is_strange => {
            "The photo is unlike those that it learned from, so it passes the photo on.".to_owned()
        }
        (Some(Route::Accepted(_)), _) if answers => {
            format!("{doubt} is within {limit}, so it answers.")
        }
        (_, Consensus::Last) if answers => {
            format!("{doubt} is above {limit}, but it answers as the last member.")
        }
        (_, Consensus::MostConfident) if answers => {
            format!(
                "{doubt} is above {limit}, but all were unsure and it was the least so. It answers."
            )
        }
        _ if is_last => format!("{doubt} is above {limit}."),
        _ => format!("{doubt} is above {limit}, so it passes the photo on."),
    };
    let said = was_asked.then(|| {
        format!(
            ": {}, {}",
            lens.name(answer.class),
            text::confidence(answer.confidence)
        )
    });
    view! {
        <li class:answers=answers class:skipped=!was_asked>
            <b>{lens.bundle.read_value().manifest.architecture.member_name(member)}</b> {said}
            <p class="note">{what_happened}</p>
        </li>
    }
}
