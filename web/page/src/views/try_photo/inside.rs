//! What each method and each of the cascade's members says about the photo.

use candor_bundle::method::Method;
use candor_calibration::cascade::{Cascade, Consensus, Route};
use candor_calibration::probability::Answer;
use candor_calibration::text;
use candor_page_core::key;
use candor_report::table::{Cell, Row, Table};
use leptos::prelude::*;

use super::Lens;
use crate::views::glossary::Term;
use crate::views::widgets::exhibits::{Choosable, table};

pub(super) fn methods(lens: Lens) -> AnyView {
    let scene = lens.scene;
    let methods = move || lens.bundle.read_value().manifest.methods();
    let answers = Signal::derive(move || {
        let row = |method: Method| {
            let answer = lens.answer(&*lens.trying.shown()?, method);
            Some(Row::new(
                &method.title(),
                [
                    Cell::from(lens.name(answer.class)),
                    Cell::confidence(answer.confidence),
                ],
            ))
        };
        Table {
            headings: vec!["Method", "Answer", "Confidence"],
            rows: methods().into_iter().filter_map(row).collect(),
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
        let cascade = &lens.bundle.get_value().manifest.decision.cascade;
        let answers = lens.trying.shown()?.classification.outputs.member_answers();
        let route = cascade.route(&answers);
        let step = |(member, &answer)| step(member, answer, route, cascade, lens);
        Some(answers.iter().enumerate().map(step).collect_view())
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

fn step(
    member: usize,
    answer: Answer,
    route: Route,
    cascade: &Cascade,
    lens: Lens,
) -> impl IntoView + use<> {
    let was_asked = !matches!(route, Route::Accepted(sure) if sure < member);
    let answers = route.member() == member;
    let is_last = member + 1 == cascade.thresholds.len();
    let doubt = format!("Doubt {:.3}", cascade.score.of(answer));
    let limit = format!("{:.2}", cascade.thresholds[member].get());
    let what_happened = match (route, cascade.consensus) {
        _ if !was_asked => "Not asked.".to_owned(),
        (Route::Accepted(_), _) if answers => format!("{doubt} is within {limit}, so it answers."),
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
            <b>"Member " {member + 1}</b> {said}
            <p class="note">{what_happened}</p>
        </li>
    }
}
