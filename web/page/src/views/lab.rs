//! Compare: any two methods side by side.

pub(super) mod details;
mod positive;
mod risk;
pub(super) mod sliders;

use candor_calibration::metrics::{BinCount, Headline};
use candor_calibration::probability::Answer;
use candor_calibration::text;
use candor_page_core::address::View;
use candor_page_core::choices::{Detail, Side, Subject};
use candor_page_core::key;
use candor_page_core::lab::{self, Question};
use candor_report::chart::Mark;
use leptos::prelude::*;

use super::glossary::explained;
use super::run_controls;
use super::scene::Scene;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::{self, controls};

/// What one side shows.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    scene: Scene,
    side: Side,
    subject: Memo<Subject>,
    bins: Memo<BinCount>,
    /// There are none while the logits are on their way.
    answers: Memo<Option<Vec<Answer>>>,
    headline: Memo<Option<Headline>>,
}

pub(super) fn view(scene: Scene) -> AnyView {
    let panels = Side::BOTH.map(|side| Panel::new(scene, side));
    let comparison = move || {
        let [left, right] = panels.map(|panel| panel.answers.read());
        let answers = [left.as_deref()?, right.as_deref()?];
        (answers[0].len() == answers[1].len()).then_some(())?;
        lab::comparison(answers, &scene.run.record().labels, panels[0].bins.get())
    };
    let lead = "A and B are two ways to say how sure the model is. The better one's bars end nearer the dashed line.";
    let is_of_files = scene
        .run
        .record()
        .chain
        .as_ref()
        .is_some_and(|chain| chain.is_of_files);
    view! {
        {widgets::heading("Which is more honest about how sure it is?", lead.into_any(), scene.app.run_picker())}
        {scene.run.notes.get_value().into_iter().map(|note| widgets::notice(note + ".")).collect_view()}
        {positive::view(scene)}
        <p class="task">
            <span data-testid="comparison">{move || comparison().as_deref().map(explained)}</span>
            {is_of_files.then(|| view! { " " <a href=move || scene.navigation.link(View::Cascade)>"See your files as a cascade"</a> })}
        </p>
        <div class="bench">
            {panels.map(|panel| panel.card(panel.menu()))}
            <section class="card controls" aria-label="Settings">
                {sliders::temperature(scene)}
                {sliders::heads(scene)}
                {run_controls::bins(scene)}
                {sliders::images(scene)}
            </section>
            <div class="aside">{legend()}</div>
        </div>
        {details::tabs(scene, panels)}
    }
    .into_any()
}

impl Panel {
    pub(super) fn new(scene: Scene, side: Side) -> Self {
        let run = scene.run;
        let question = scene.setting(move |settings| Question::new(side, settings));
        let bins = scene.setting(|settings| settings.bins);
        let answers = Memo::new(move |_| question.read().answers(&run.record(), || run.logits()));
        Self {
            scene,
            side,
            subject: scene.setting(move |settings| settings.subjects[side as usize]),
            bins,
            answers,
            headline: Memo::new(move |_| {
                lab::headline(answers.read().as_ref()?, &run.record().labels, bins.get())
            }),
        }
    }

    fn title(self) -> String {
        self.subject
            .get()
            .title(&self.scene.run.record())
            .to_owned()
    }

    /// A panel with no choice of method, for a lesson.
    pub(super) fn fixed(self) -> AnyView {
        self.card(
            view! { <h3>{self.side.letter()} ": " {move || explained(&self.title())}</h3> }
                .into_any(),
        )
    }

    /// Likewise, with no other side.
    pub(super) fn alone(self) -> AnyView {
        self.card(view! { <h3>{move || explained(&self.title())}</h3> }.into_any())
    }

    fn menu(self) -> AnyView {
        let Self {
            scene,
            side,
            subject,
            ..
        } = self;
        let record = scene.run.record();
        let options = Subject::all(&record).map(|subject| {
            (
                subject.id(&record).to_owned(),
                subject.title(&record).to_owned(),
            )
        });
        let chosen = Signal::derive(move || subject.get().id(&scene.run.record()).to_owned());
        let choose = move |id| scene.navigation.set(side.key(), id);
        controls::select(
            side.key(),
            &side.letter(),
            options.collect(),
            chosen,
            choose,
        )
    }

    fn card(self, title: AnyView) -> AnyView {
        let Self {
            scene,
            side,
            subject,
            headline,
            ..
        } = self;
        let picked = scene.setting(move |settings| settings.bin.filter(|_| settings.side == side));
        let mark = Signal::derive(move || {
            let bin = picked.get()?;
            let (_, filled) = headline
                .read()
                .as_ref()?
                .reliability
                .bins()
                .find(|&(index, _)| index == bin)?;
            Some(Mark {
                bin,
                label: format!("{} images", text::count(filled.count())),
            })
        });
        let pick = Callback::new(move |bin| {
            self.pick(bin);
            widgets::reveal(".bin-images .sentence");
        });
        let source = Signal::derive(move || [self.title(), scene.run.record().dataset.clone()]);
        let missing = move || {
            headline
                .read()
                .is_none()
                .then(|| match scene.run.logits_failure() {
                    Some(cause) => super::status::problem(&cause, scene.app.library.origin()),
                    None => widgets::busy("Loading the network's scores…"),
                })
        };
        view! {
            <section class="card panel" aria-label=format!("Side {}", side.letter())>
                {title}
                <p class="note about">{move || explained(subject.get().description(&scene.run.record()))}</p>
                {missing}
                {Diagram { name: side.key(), headline, source, mark, pick: Some(pick) }.view()}
            </section>
        }
        .into_any()
    }

    fn pick(self, bin: usize) {
        self.scene.navigation.go(|address| {
            let address = address
                .with(key::SIDE, self.side.key())
                .with(key::BIN, bin + 1);
            address.with(key::SHOW, Detail::Bins.id())
        });
    }
}
