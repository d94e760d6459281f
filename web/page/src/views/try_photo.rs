//! Try: a photo's answer, and whether its confidence can be trusted.

mod answer;
mod heat;
mod inside;
mod opinions;
mod picker;
mod promise;
mod record;

use std::sync::Arc;

use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;

use candor_calibration::metrics::Headline;
use candor_calibration::probability::{Answer, Fraction};
use candor_page_core::address::View;
use candor_page_core::key::{self, TAUGHT};
use candor_page_core::lab::headline;
use leptos::prelude::*;

use super::drops;
use super::scene::{App, Scene};
use super::widgets;
use crate::browser::picked::chosen;
use crate::bundle::Bundle;
use crate::model::LiveModel;
use crate::run::Live;
use crate::try_photo::{Classified, Input, TryPhoto};

/// The photo that is shown, and the method that answers it.
#[derive(Clone, Copy)]
struct Lens {
    scene: Scene,
    model: LiveModel,
    trying: TryPhoto,
    bundle: StoredValue<Arc<Bundle>>,
    chosen: Memo<Method>,
    /// The position among the record's methods of the one whose answer is shown, and its figures on the test images.
    answering: Memo<usize>,
    record: Memo<Option<Headline>>,
}

pub(super) fn view(app: App) -> AnyView {
    let lead = "Give this model a photo. It says what it sees, how sure it is, and how often it has been right when it was that sure.";
    let on_change = move |event| {
        if let Some(first) = chosen(&event).first() {
            drops::offer(app, Ok(first.file.clone()));
        }
    };
    // A run that failed has a menu under its message.
    let has_picker = Memo::new(move |_| !matches!(*app.library.current.read(), Some(Err(_))));
    view! {
        {widgets::heading("Does it know when it is wrong?", lead.into_any(), (move || has_picker.get().then(|| app.run_picker())).into_any())}
        {move || taught(app)}
        <div class="trial">
            // It is here before the model, so that a photo can wait its turn.
            <label class="drop">
                <input type="file" accept="image/*" data-testid="upload" on:change=on_change />
                <span class="button">"Choose a photo"</span>
                <span class="note">"or drop or paste one. It never leaves your browser."</span>
            </label>
            {app.with_run(|scene| match scene.run.live {
                Some(live) => stage(scene, live),
                None => scene.lacking("Only this model's test answers are here, so it cannot look at new photos."),
            })}
        </div>
    }
    .into_any()
}

/// Points a visitor who has come back to the model that they taught.
fn taught(app: App) -> Option<AnyView> {
    let address = app.navigation.address();
    (address.get(key::RUN).is_none() && app.library.can_fill(TAUGHT, View::Try)).then_some(())?;
    let link = address
        .towards(View::Try)
        .with(key::RUN, TAUGHT)
        .to_string();
    Some(view! { <p class="task" data-testid="taught-offer">"This browser holds a model that you taught. " <a href=link>"Use your model"</a></p> }.into_any())
}

fn stage(scene: Scene, Live { model, trying, .. }: Live) -> AnyView {
    let position = scene.setting(|settings| settings.method);
    let chosen = Memo::new(move |_| model.bundle().manifest.methods()[position.get()]);
    let method = Memo::new(move |_| match trying.shown() {
        Some(shown) => answering(
            &model.bundle().manifest,
            &shown.classification.outputs,
            chosen.get(),
        ),
        None => chosen.get(),
    });
    let answering = Memo::new(move |_| {
        scene
            .run
            .record()
            .position(&method.get().to_string())
            .unwrap_or_default()
    });
    let lens = Lens {
        scene,
        model,
        trying,
        bundle: StoredValue::new(model.bundle()),
        chosen,
        answering,
        record: Memo::new(move |_| {
            let record = scene.run.record();
            headline(
                &record.methods[answering.get()].answers,
                &record.labels,
                record.bins,
            )
        }),
    };
    let (example, corruption) = (
        scene.setting(|settings| settings.example),
        scene.setting(|settings| settings.corruption),
    );
    Effect::new(move || {
        // The photo is answered again once the later members have arrived.
        model.second.track();
        trying.corrupt(corruption.get());
    });
    Effect::new(move || match example.get() {
        Some(example) => trying.submit_example(model.bundle().manifest.examples[example].clone()),
        None if scene.app.offered.read_untracked().is_none() => {
            untrack(|| trying.put_example_away())
        }
        None => {}
    });
    Effect::new(move || {
        scene.app.offered.track();
        match scene.app.offered.write_untracked().take() {
            Some(Ok(file)) => trying.submit(Input::File(file)),
            Some(Err(advice)) => trying.refuse(advice),
            None => {}
        }
    });
    on_cleanup(move || trying.leave());
    let has_photo = Memo::new(move |_| trying.shown().is_some());
    view! {
        <div class="picker">{picker::view(lens)} {super::status::model(model, scene.app.library)}</div>
        {answer::card(lens, has_photo)}
        {record::card(lens)}
        {record::own(lens)}
        {inside::view(lens, has_photo)}
    }
    .into_any()
}

/// `method`, or the first member's assessor if these outputs lack a member that it needs.
fn answering(manifest: &Manifest, outputs: &Outputs, method: Method) -> Method {
    match manifest.postprocessor().can_answer(outputs, method) {
        true => method,
        false => Method::ASSESSOR,
    }
}

impl Lens {
    /// The method whose answer is shown for this photo.
    fn method_for(self, shown: &Classified) -> Method {
        answering(
            &self.bundle.read_value().manifest,
            &shown.classification.outputs,
            self.chosen.get(),
        )
    }

    /// Whether a stronger member has yet to answer.
    fn is_provisional(self, shown: &Classified) -> bool {
        self.method_for(shown) != self.chosen.get()
    }

    fn answer(self, shown: &Classified) -> Answer {
        let manifest = &self.bundle.read_value().manifest;
        (manifest.postprocessor()).answer(&shown.classification.outputs, self.method_for(shown))
    }

    /// The position of the member whose answer is shown.
    fn standing_member(self, shown: &Classified) -> usize {
        let manifest = &self.bundle.read_value().manifest;
        match manifest.architecture.has_independent_members() {
            true => manifest
                .postprocessor()
                .answering_member(&shown.classification.outputs, self.method_for(shown)),
            false => 0,
        }
    }

    fn is_none_of_these(self, shown: &Classified) -> bool {
        let manifest = &self.bundle.read_value().manifest;
        (manifest.postprocessor())
            .is_none_of_these(&shown.classification.outputs, self.method_for(shown))
    }

    /// There is none for a photo to which the test images do not apply.
    fn comparable_confidence(self) -> Option<Fraction> {
        let shown = self.trying.shown()?;
        (!self.is_none_of_these(&shown)).then(|| self.answer(&shown).confidence)
    }

    fn method_title(self) -> String {
        self.scene.run.record().methods[self.answering.get()]
            .title
            .clone()
    }

    fn name(self, class: usize) -> String {
        self.bundle.read_value().manifest.classes[class].clone()
    }
}
