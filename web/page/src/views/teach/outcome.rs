//! The taught model's held-out figures, as they form and once it is done.

use candor_page_core::address::{TAUGHT, View};
use candor_page_core::collection::TARGETS;
use candor_page_core::lab::headline;
use candor_page_core::settings::key;
use candor_protocol::teaching::{EPOCHS, Losses, Tested};
use candor_shared::chart;
use candor_shared::metrics::{BinCount, FEW_TO_JUDGE, Headline};
use candor_shared::probability::Answer;
use candor_shared::text::{count, percent, percent_range};
use leptos::prelude::*;

use crate::browser::save;
use crate::teach::{Outcome, Teach};
use crate::views::glossary::Term;
use crate::views::scene::App;
use crate::views::widgets::controls::select;
use crate::views::widgets::diagram::Diagram;
use crate::views::widgets::exhibits;

fn figures(tested: &Tested, answers: &[Answer]) -> Option<Headline> {
    // So few answers would leave most of the usual bins nearly empty.
    let bins = if answers.len() < FEW_TO_JUDGE { 5 } else { 10 };
    headline(answers, &tested.labels, BinCount::try_from(bins).ok()?)
}

pub(crate) fn summary(app: App) -> AnyView {
    (move || {
        app.teach
            .outcome
            .get()
            .and_then(|outcome| untrack(|| result(app, outcome)))
    })
    .into_any()
}

fn result(
    App {
        teach, navigation, ..
    }: App,
    Outcome { report, export }: Outcome,
) -> Option<AnyView> {
    let all = figures(&report.tested, &report.tested.calibrated)?;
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
    let targets = TARGETS.map(|target| (target.to_string(), format!("{target}%")));
    let target = Signal::derive(move || teach.collection.read().target.to_string());
    let choose = move |target: String| {
        target
            .parse()
            .map(|target| teach.set_target(target))
            .unwrap_or_default()
    };
    let view = view! {
        <section class="card taught" data-testid="teach-result" data-accuracy=all.accuracy data-tested=all.rows>
            <div class="stack">
                <p class="sentence" role="status">
                    <b>"Right on " {percent(all.accuracy)}</b>
                    {format!(" of {} held-out photos ({}).", count(all.rows), percent_range(all.accuracy_interval))}
                </p>
                {report.caveats.into_iter().map(|caveat| view! { <p class="note" data-testid="caveat">{caveat}</p> }).collect_view()}
                <div class="actions">
                    {[View::Try, View::Lab, View::Cascade].map(link)}
                    <button class="quiet" data-testid="export" on:click=move |_| save::zip("candor-model", &export).unwrap_or_default()>"Export"</button>
                </div>
                <p class="note">"The export is one file, with no pictures in it."</p>
            </div>
            <div class="stack">
                {select("target", "Errors allowed among accepted answers", targets.into(), target, choose)}
                <p data-testid="abstention">{report.abstention}</p>
            </div>
        </section>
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
