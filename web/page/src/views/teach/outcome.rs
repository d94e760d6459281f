//! The taught model's held-out figures, as they form and once it is done.

use candor_calibration::metrics::Headline;
use candor_calibration::probability::Answer;
use candor_calibration::text::{count, percent, percent_range, some_of};
use candor_page_core::address::View;
use candor_page_core::collection::TARGETS;
use candor_page_core::key::{self, TAUGHT};
use candor_page_core::lab::headline;
use candor_page_core::record::taught_bins;
use candor_protocol::teaching::{EPOCHS, Losses, Report, Tested};
use candor_report::chart::{self, Caption, Key};
use leptos::prelude::*;

use crate::teach::Teach;
use crate::views::glossary::{Term, term};
use crate::views::scene::App;
use crate::views::widgets::controls::select;
use crate::views::widgets::diagram::{Diagram, legend};
use crate::views::widgets::exhibits;

const DATA: &str = "Your photos";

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
    let [export, elsewhere] = super::export::views(teach);
    let targets = TARGETS.map(|target| (target.to_string(), format!("{target} in 100")));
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
                    {[View::Try, View::Review, View::Lab, View::Cascade].map(link)}
                    {export}
                </div>
                <p class="note">"The export is one file, with no pictures in it. To move a photo to another class, click it."</p>
            </div>
            <div class="stack">
                {select("target", "Mistakes that you can live with", targets.into(), target, choose)}
                <p class="findings" data-testid="abstention">{move || report.get().map(|report| report.abstention)}</p>
            </div>
            {elsewhere}
        </section>
    }
    .into_any()
}

fn result(
    Report {
        tested,
        mut caveats,
        crowded,
        ..
    }: Report,
    is_stale: bool,
) -> Option<AnyView> {
    let all = figures(&tested, &tested.calibrated)?;
    caveats.extend((!crowded.is_empty()).then(|| {
        format!(
            "Many photos of {} look alike. If they show one object, the figures flatter the model.",
            some_of(&crowded)
        )
    }));
    let view = view! {
        <div class="stack findings" data-testid=(!is_stale).then_some("teach-result") data-accuracy=all.accuracy data-tested=all.rows>
            <p class="sentence">
                <b>"Right on " {percent(all.accuracy)}</b>
                " of " {count(all.rows)} " photos that it had " {term(Term::HeldOut, "not seen")} ". With more such photos, expect " {percent_range(all.accuracy_interval)} "."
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
    let caption = Signal::derive(move || Caption {
        title: "Loss as it learns".to_owned(),
        method: "Taught in the browser".to_owned(),
        data: DATA.to_owned(),
        images: teach.collection.read().photos.len(),
        findings: Vec::new(),
        key: Key::LOSSES,
    });
    view! {
        <section class="card panel">
            <h3>"As it learns"</h3>
            <p class="note about">"The " {term(Term::Loss, "loss")} " is high when it is sure and wrong. Where the lines part, it is learning the photos by heart."</p>
            {exhibits::chart("losses", svg.into(), caption)}
        </section>
    }
    .into_any()
}

pub(crate) fn charts(teach: Teach) -> AnyView {
    let panel = |name,
                 title: &'static str,
                 about: &'static str,
                 answers: fn(&Tested) -> &[Answer]| {
        let headline =
            Memo::new(move |_| teach.tested.with(|tested| figures(tested, answers(tested))));
        view! {
            <section class="card panel">
                <h3>{title}</h3>
                <p class="note about">{about}</p>
                {Diagram::plain(name, headline, move || [title.to_owned(), DATA.to_owned()]).view()}
            </section>
        }
    };
    view! {
        <div class="thirds learning">
            {losses(teach)}
            {panel("raw", "Before correction", "How sure it was of photos that it had not learned from, and how often it was right.", |all| &all.raw)}
            {panel("calibrated", "After correction", "The same answers, once it has learned from other photos how sure it should be.", |all| &all.calibrated)}
        </div>
        {legend()}
    }
    .into_any()
}
