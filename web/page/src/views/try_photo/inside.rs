//! The experts' part of Try: the choice of method, and what each method and each of the cascade's members says about the photo.

use candor_bundle::method::Method;
use candor_calibration::abstention::Basis;
use candor_calibration::cascade::{Cascade, Consensus, Opinion, Route};
use candor_calibration::text;
use candor_page_core::key;
use candor_page_core::record::Recorded;
use candor_report::table::{Cell, Row, Table};
use leptos::prelude::*;

use super::Lens;
use crate::try_photo::Classified;
use crate::views::glossary::{Term, explained, term};
use crate::views::widgets::exhibits::{Choosable, table};
use crate::views::{run_controls, status, widgets};

pub(super) fn view(lens: Lens, has_photo: Memo<bool>) -> AnyView {
    let scene = lens.scene;
    let position = scene.setting(|settings| settings.method);
    let of_the_photo = move || {
        view! {
            <div class="more">
                {widgets::folded("methods", "What every method says", move || methods(lens))}
                {widgets::folded("route", "Its way through the cascade", move || route(lens))}
            </div>
        }
    };
    let contents = view! {
        <div class="method">
            {run_controls::method(scene)}
            <p class="note">{move || explained(&scene.run.record().methods[position.get()].description)}</p>
        </div>
        {move || lens.trying.shown().map(|shown| facts(lens, &shown))}
        {move || has_photo.get().then(of_the_photo)}
        {status::backend_reason(lens.model)}
    };
    widgets::more(
        "more",
        "More: other methods, and what is inside",
        scene.sets_any(&[key::METHOD]),
        contents.into_any(),
    )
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
                <dt>{format!("{:.0}% ", rule.coverage.get() * 100.0)} {term(Term::Set, "conformal set")} {(acceptance.basis == Basis::CrossValidation).then_some(", estimated")}</dt>
                <dd data-testid="set" data-labels=names.join("\n") title=names.join(", ")>{words}</dd>
            </div>
        }
    });
    let heads = (member == 0 && !outputs.heads.is_empty()).then(|| {
        view! {
            <div>
                <dt>{term(Term::Head, "Heads")} " that agree"</dt>
                <dd data-testid="agreeing">{format!("{agreeing} of {}", outputs.heads.len())}</dd>
            </div>
        }
    });
    let raw_class = (raw.class != answer.class).then(|| format!(" for {}", lens.name(raw.class)));
    view! {
        <dl class="facts">
            <div>
                <dt>"Raw " {term(Term::Confidence, "confidence")}</dt>
                <dd data-testid="raw" data-value=raw.confidence.get()>{text::confidence(raw.confidence)} {raw_class}</dd>
            </div>
            {heads}
            {set}
        </dl>
    }
    .into_any()
}

fn methods(lens: Lens) -> AnyView {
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

fn route(lens: Lens) -> AnyView {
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
            "The " {term(Term::Cascade, "cascade")} " is one of the methods. "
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
