//! Stress test: the same test images as they are, and spoiled.

use candor_bundle::architecture::{Asked, Parts};
use candor_calibration::metrics::Headline;
use candor_calibration::text::{count, percent};
use candor_page_core::distortions::spoiled;
use candor_page_core::key;
use candor_page_core::lab::headline;
use leptos::prelude::*;

use super::run_controls;
use super::scene::Scene;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::{self, pictures};
use crate::run::Live;
use crate::shift::{PREVIEW, Shift};

pub(super) fn view(scene: Scene) -> AnyView {
    let lead = "The model learned how sure to be on clean images. Spoil its test images, and see whether it grows less sure as it gets more wrong.";
    let heading = widgets::heading(
        "Does it notice when the images get worse?",
        lead.into_any(),
        scene.app.run_picker(),
    );
    (heading, bench(scene, ().into_any())).into_any()
}

/// The view without its heading. `aside` is for a lesson.
pub(super) fn bench(scene: Scene, aside: AnyView) -> AnyView {
    let (run, record) = (scene.run, scene.run.record());
    if run
        .bundle()
        .is_some_and(|bundle| bundle.manifest.folds.is_some())
    {
        return scene.lacking(
            "This model has learned from all of its pictures, so a test on them would flatter it.",
        );
    }
    let Some(live @ Live { model, shift, .. }) = run.live.filter(|_| record.pictures > 0) else {
        return scene.lacking(
            "This test needs a whole model with its test pictures, and only part of this one is here.",
        );
    };
    let (aim, sample) = (
        scene.setting(|settings| settings.corruption),
        scene.setting(|settings| settings.sample),
    );
    let (method, bins) = (
        scene.setting(|settings| settings.method),
        scene.setting(|settings| settings.bins),
    );
    let chosen = move || model.bundle().manifest.methods()[method.get()];
    let needs_later = Memo::new(move |_| Parts::of(chosen()).members != Asked::First);
    let asks_all = Memo::new(move |_| needs_later.get() && model.is_whole());
    Effect::new(move || shift.aim(aim.get(), sample.get(), asks_all.get()));
    on_cleanup(move || shift.is_running.set(false));

    let answers = Memo::new(move |_| {
        let (bundle, outputs, method) = (model.bundle(), shift.outputs.read(), chosen());
        let postprocessor = bundle.manifest.postprocessor();
        let images = outputs.iter().take(sample.get());
        let answerable = images.take_while(|image| postprocessor.can_answer(image, method));
        Vec::from_iter(answerable.map(|image| postprocessor.answer(image, method)))
    });
    // The few images of the preview would make a misleading diagram.
    let done = Memo::new(move |_| {
        Some(answers.read().len()).filter(|&done| done > PREVIEW || done == sample.get())
    });
    let before = Memo::new(move |_| {
        let record = run.record();
        headline(
            &record.methods[method.get()].answers[..done.get().unwrap_or(sample.get())],
            &record.labels,
            bins.get(),
        )
    });
    let after = Memo::new(move |_| {
        done.get()
            .and_then(|_| headline(&answers.read(), &run.record().labels, bins.get()))
    });
    let finding = move || Some(finding(before.read().as_ref()?, after.read().as_ref()?));
    let flagged = move || {
        let (manifest, done) = (&model.bundle().manifest, done.get()?);
        let flagged = shift
            .outputs
            .read()
            .iter()
            .take(done)
            .filter(|image| manifest.postprocessor().is_none_of_these(image, chosen()))
            .count();
        Some(format!(
            "It flags {} of these {} as unlike anything that it learned from.",
            count(flagged),
            count(done)
        ))
    };
    let source = move |corruption| {
        let record = run.record();
        [
            record.methods[method.get()].title.clone(),
            spoiled(&record.dataset, corruption),
        ]
    };
    view! {
        <div class="bench shift">
            <section class="card controls" aria-label="Settings">
                <div class="distortions">{run_controls::distortions(scene)}</div>
                <div hidden=move || needs_later.get() && !asks_all.get()>{progress(shift, sample)}</div>
                <p class="found" data-testid="shift-finding" aria-live="polite" aria-busy=move || shift.is_running.get().to_string()>{finding}</p>
                {super::status::model(model, scene.app.library)}
                {move || needs_later.get().then(|| super::status::second(model))}
            </section>
            <section class="card panel">
                <h3>"Spoiled"</h3>
                <p class="note about">{move || flagged().unwrap_or("The first few images follow the sliders. Start the test for a chart.".to_owned())}</p>
                {Diagram::plain("shifted", after, move || source(aim.get())).view()}
                <div hidden=move || done.get().is_some()>{preview(scene, live)}</div>
            </section>
            <section class="card panel before">
                <h3>"As they were"</h3>
                <p class="note about">"The same images, unspoiled."</p>
                {Diagram::plain("clean", before, move || source(Default::default())).view()}
            </section>
            <div class="aside">{legend()} {aside} {settings(scene, sample)}</div>
        </div>
    }
    .into_any()
}

fn settings(scene: Scene, sample: Memo<usize>) -> AnyView {
    let images = run_controls::image_count(scene, key::SAMPLE, scene.run.record().pictures, sample);
    let controls = (
        images,
        run_controls::bins(scene),
        run_controls::method(scene),
    );
    widgets::more(
        "more",
        "More settings",
        scene.sets_any(&[key::SAMPLE, key::BINS, key::METHOD]),
        controls.into_any(),
    )
}

fn finding(before: &Headline, after: &Headline) -> String {
    let [[was_right, was_sure], [right, sure]] =
        [before, after].map(|all| [all.accuracy, all.reliability.mean_confidence()].map(percent));
    format!(
        "Spoiled, it is {sure} sure on average, and right on {right}. Before, it was {was_sure} sure, and right on {was_right}."
    )
}

fn progress(shift: Shift, sample: Memo<usize>) -> AnyView {
    let done = move || shift.outputs.read().len().min(sample.get());
    let is_finished = Memo::new(move |_| done() == sample.get());
    // The first few images are only a preview.
    let is_under_way = move || !is_finished.get() && (shift.is_running.get() || done() > PREVIEW);
    let toggle = move |_| match shift.is_running.get_untracked() {
        true => shift.is_running.set(false),
        false => shift.run(),
    };
    let words = move || match () {
        _ if shift.is_running.get() => "Cancel".to_owned(),
        _ if is_finished.get() => format!("Tested on {} images", count(sample.get())),
        _ if done() > PREVIEW => "Go on".to_owned(),
        _ => format!("Test it on {} images", count(sample.get())),
    };
    let has_ended = move |is_running: &bool, was_running: Option<&bool>, _| {
        if was_running == Some(&true) && !is_running {
            widgets::reveal(".found");
        }
    };
    Effect::watch(move || shift.is_running.get(), has_ended, false);
    view! {
        <div class="stack">
            <button class="button" data-testid="shift-run" aria-disabled=move || is_finished.get().to_string() on:click=toggle>{words}</button>
            <label class="busy note" hidden=move || !is_under_way() data-testid="shift-progress" data-done=done data-running=move || shift.is_running.get().to_string()>
                {move || is_under_way().then(|| format!("{} of {} images", count(done()), count(sample.get())))}
                <progress value=done max=sample></progress>
            </label>
            {move || shift.failure.get().map(|cause| widgets::error(format!("The test has stopped: {cause}.")))}
        </div>
    }
    .into_any()
}

fn preview(scene: Scene, Live { model, shift, .. }: Live) -> AnyView {
    let side = model.input_size();
    let method = scene.setting(|settings| settings.method);
    let tile = |image: usize| {
        let caption = move || {
            let manifest = &model.bundle().manifest;
            let preview = shift.preview.read();
            let (outputs, method) = (
                &preview.get(image)?.outputs,
                manifest.methods()[method.get()],
            );
            let postprocessor =
                Some(manifest.postprocessor()).filter(|own| own.can_answer(outputs, method))?;
            Some(pictures::caption(
                scene.run,
                image,
                postprocessor.answer(outputs, method),
            ))
        };
        view! { <li>{pictures::network_view(side, move || Some(shift.preview.read().get(image)?.view.clone()))} {caption}</li> }
    };
    let images = 0..PREVIEW.min(scene.run.record().pictures);
    view! { <ul class="gallery preview" data-testid="preview">{images.map(tile).collect_view()}</ul> }.into_any()
}
