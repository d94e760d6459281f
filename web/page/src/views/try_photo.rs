//! Try: a photo's answer, and whether its confidence can be trusted.

mod answer;
mod inside;
mod picker;
mod promise;
mod record;

use std::sync::Arc;

use candor_bundle::method::Method;
use candor_calibration::metrics::Headline;
use candor_calibration::probability::{Answer, Fraction};
use candor_page_core::key;
use candor_page_core::lab::headline;
use leptos::prelude::*;

use super::drops;
use super::glossary::Term;
use super::run_controls;
use super::scene::{App, Scene};
use super::widgets;
use crate::browser::picked::chosen;
use crate::bundle::Bundle;
use crate::run::Live;
use crate::site;
use crate::try_photo::{Classified, Input, TryPhoto};

/// The photo that is shown, and the method that answers it.
#[derive(Clone, Copy)]
struct Lens {
    scene: Scene,
    trying: TryPhoto,
    bundle: StoredValue<Arc<Bundle>>,
    method: Memo<Method>,
    /// That method's figures on the test images.
    record: Memo<Option<Headline>>,
}

pub(super) fn view(app: App) -> AnyView {
    let lead = view! { "Give it a photo. It answers with a " {Term::Confidence.said("confidence")} ", and shows how often that has been right." };
    let on_change = move |event| {
        if let Some(first) = chosen(&event).first() {
            drops::offer(app, Ok(first.file.clone()));
        }
    };
    // The lessons' runs have no weights, so with one run of the site's there is nothing to choose.
    let has_runs = site::runs().len() > 1;
    let has_picker = Memo::new(move |_| {
        // A run that failed has a menu under its message.
        let has_failed = matches!(*app.library.current.read(), Some(Err(_)));
        !has_failed && (has_runs || app.navigation.address().get(key::RUN).is_some())
    });
    view! {
        {widgets::heading("Does it know when it is wrong?", lead.into_any(), (move || has_picker.get().then(|| app.run_picker())).into_any())}
        <div class="trial">
            // It is here before the model, so that a photo can wait its turn.
            <label class="drop">
                <input type="file" accept="image/*" data-testid="upload" on:change=on_change />
                <span class="button">"Choose a photo"</span>
                <span class="note">"or drop or paste one. It never leaves your browser."</span>
            </label>
            {app.with_run(|scene| match scene.run.live {
                Some(live) => stage(scene, live),
                None => scene.lacking("This run came without its weights, so it cannot answer photos."),
            })}
        </div>
    }
    .into_any()
}

fn stage(scene: Scene, Live { model, trying, .. }: Live) -> AnyView {
    let position = scene.setting(|settings| settings.method);
    let lens = Lens {
        scene,
        trying,
        bundle: StoredValue::new(model.bundle()),
        method: Memo::new(move |_| model.bundle().manifest.methods()[position.get()]),
        record: Memo::new(move |_| {
            let record = scene.run.record();
            let answers = &record.methods[position.get()].answers;
            headline(answers, &record.labels, record.bins)
        }),
    };
    let (example, corruption) = (
        scene.setting(|settings| settings.example),
        scene.setting(|settings| settings.corruption),
    );
    Effect::new(move || trying.corrupt(corruption.get()));
    Effect::new(move || match example.get() {
        Some(example) => trying.submit(Input::Example(
            model.bundle().manifest.examples[example].clone(),
        )),
        None if scene.app.offered.read_untracked().is_none() => {
            untrack(|| trying.put_example_away())
        }
        None => {}
    });
    Effect::new(move || {
        scene.app.offered.track();
        match scene.app.offered.write_untracked().take() {
            Some(Ok(file)) => trying.submit(Input::File(file)),
            Some(Err(advice)) => trying.outcome.set(Some(Err(advice))),
            None => {}
        }
    });
    on_cleanup(move || trying.camera.set(None));
    let has_photo = Memo::new(move |_| trying.shown().is_some());
    let more = move || {
        has_photo.get().then(|| view! {
            <div class="more">
                {widgets::folded("methods", "What every method says", move || inside::methods(lens))}
                {widgets::folded("route", "Its way through the cascade", move || inside::route(lens))}
            </div>
        })
    };
    view! {
        <div class="picker">{picker::view(lens)} {super::status::model(model, scene.app.library)}</div>
        {answer::card(lens, has_photo)}
        {record::card(lens)}
        <div class="method">
            {run_controls::method(scene)}
            <p class="note">{move || scene.run.record().methods[position.get()].description.clone()}</p>
        </div>
        {record::own(lens)}
        {more}
    }
    .into_any()
}

impl Lens {
    fn answer(self, shown: &Classified, method: Method) -> Answer {
        let manifest = &self.bundle.read_value().manifest;
        manifest
            .postprocessor()
            .answer(&shown.classification.outputs, method)
    }

    fn is_none_of_these(self, shown: &Classified) -> bool {
        let manifest = &self.bundle.read_value().manifest;
        manifest
            .postprocessor()
            .is_none_of_these(shown.classification.outputs.novelty)
    }

    /// There is none for a photo to which the test images do not apply.
    fn comparable_confidence(self) -> Option<Fraction> {
        let shown = self.trying.shown()?;
        (!self.is_none_of_these(&shown)).then(|| self.answer(&shown, self.method.get()).confidence)
    }

    fn name(self, class: usize) -> String {
        self.bundle.read_value().manifest.classes[class].clone()
    }
}
