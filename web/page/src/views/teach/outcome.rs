//! The taught model's held-out figures, as they form and once it is done.

use candor_calibration::metrics::Headline;
use candor_calibration::probability::Answer;
use candor_calibration::text::{count, percent, percent_range};
use candor_page_core::address::View;
use candor_page_core::collection::TARGETS;
use candor_page_core::key::{self, TAUGHT};
use candor_page_core::lab::headline;
use candor_page_core::record::taught_bins;
use candor_protocol::teaching::{EPOCHS, Losses, Report, Tested};
use candor_report::chart;
use leptos::prelude::*;

use crate::browser::save;
use crate::teach::Teach;
use crate::views::glossary::Term;
use crate::views::scene::App;
use crate::views::widgets::controls::select;
use crate::views::widgets::diagram::Diagram;
use crate::views::widgets::exhibits;

fn figures(Tested { labels, .. }: &Tested, answers: &[Answer]) -> Option<Headline> {
    headline(answers, labels, taught_bins(labels.len()))
}

/// It stays, dimmed, while a change trains anew, so that its controls keep their place and their focus.
pub(crate) fn summary(app: App) -> AnyView {
    let teach = app.teach;
    let report = Memo::new(
        move |last: Option<&Option<Report>>| match &*teach.outcome.read() {
            Some(outcome) => Some(outcome.report.clone()),
            None => last?.clone().filter(|_| teach.stage.read().is_busy()),
        },
    );
    let is_shown = Memo::new(move |_| report.read().is_some());
    (move || is_shown.get().then(|| untrack(|| card(app, report)))).into_any()
}

fn card(
    App {
        teach, navigation, ..
    }: App,
    report: Memo<Option<Report>>,
) -> AnyView {
    let link = move |view: View| {
        let address = move || {
            navigation
                .address()
                .towards(view)
                .with(key::RUN, TAUGHT)
                .to_string()
        };
        let (class, words) = match view {
            View::Try => ("button", "Try it"),
            _ => ("quiet", view.title()),
        };
        view! { <a class=class href=address>{words}</a> }
    };
    let is_stale = move || teach.outcome.read().is_none();
    let export = move |_| {
        if let Some(outcome) = teach.outcome.get_untracked() {
            save::zip("candor-model", &outcome.export).unwrap_or_default();
        }
    };
    let targets = TARGETS.map(|target| (target.to_string(), format!("{target}%")));
    let target = Signal::derive(move || teach.collection.read().target.to_string());
    let choose = move |target: String| {
        target
            .parse()
            .map(|target| teach.set_target(target))
            .unwrap_or_default()
    };
    view! {
        <section class="card taught" aria-label="The model" aria-busy=move || is_stale().to_string()>
            <div class="stack">
                <div role="status">{move || result(report.get()?, is_stale())}</div>
                <div class="actions">
                    {[View::Try, View::Lab, View::Cascade].map(link)}
                    <button class="quiet" data-testid="export" disabled=is_stale on:click=export>"Export"</button>
                </div>
                <p class="note">"The export is one file, with no pictures in it."</p>
            </div>
            <div class="stack">
                {select("target", "Errors allowed among accepted answers", targets.into(), target, choose)}
                <p class="findings" data-testid="abstention">{move || report.get().map(|report| report.abstention)}</p>
            </div>
        </section>
    }
    .into_any()
}

fn result(
    Report {
        tested, caveats, ..
    }: Report,
    is_stale: bool,
) -> Option<AnyView> {
    let all = figures(&tested, &tested.calibrated)?;
    let view = view! {
        <div class="stack findings" data-testid=(!is_stale).then_some("teach-result") data-accuracy=all.accuracy data-tested=all.rows>
            <p class="sentence">
                <b>"Right on " {percent(all.accuracy)}</b>
                {format!(" of {} held-out photos ({}).", count(all.rows), percent_range(all.accuracy_interval))}
            </p>
            {caveats.into_iter().map(|caveat| view! { <p class="note">{caveat}</p> }).collect_view()}
        </div>
    };
    Some(view.into_any())
}

pub(crate) fn losses(teach: Teach) -> AnyView {
    let svg = Memo::new(move |_| {
        let Losses { training, held_out } = &*teach.losses.read();
        chart::losses([training, held_out], EPOCHS).into_string()
    });
    view! {
        <section class="card panel">
            <h3>"As it learns"</h3>
            <p class="note about">"The loss is high when it is sure and wrong. Where the lines part, it is learning the photos by heart."</p>
            <div>{exhibits::chart("losses", svg.into())}</div>
        </section>
    }
    .into_any()
}

pub(crate) fn charts(teach: Teach) -> AnyView {
    let panel = |name, title: AnyView, about: &'static str, answers: fn(&Tested) -> &[Answer]| {
        let headline =
            Memo::new(move |_| teach.tested.with(|tested| figures(tested, answers(tested))));
        view! {
            <section class="card panel">
                <h3>{title}</h3>
                <p class="note about">{about}</p>
                {Diagram::plain(name, headline).view()}
            </section>
        }
    };
    view! {
        <div class="thirds">
            {losses(teach)}
            {panel("raw", ("Its raw ", Term::Confidence.said("confidence")).into_any(), "Each fifth of the photos is answered by a network that learned from the other four.", |all| &all.raw)}
            {panel("calibrated", Term::Calibrated.said("Calibrated"), "The same answers after the assessor, which never saw their labels either.", |all| &all.calibrated)}
        </div>
    }
    .into_any()
}
