//! Shift: the same test images as they are, and corrupted.

use candor_bundle::architecture::{Asked, Parts};
use candor_calibration::metrics::Headline;
use candor_calibration::text::{count, percent};
use candor_page_core::key;
use candor_page_core::lab::headline;
use leptos::prelude::*;

use super::glossary::Term;
use super::run_controls;
use super::scene::Scene;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::{self, pictures};
use crate::run::Live;
use crate::shift::{PREVIEW, Shift};

pub(super) fn view(scene: Scene) -> AnyView {
    let lead = view! { "A model is " {Term::Calibrated.said("calibrated")} " on one kind of image. Spoil the test images, and run them through it here." };
    let heading = widgets::heading(
        "Does it hold when the images change?",
        lead.into_any(),
        scene.app.run_picker(),
    );
    (heading, bench(scene)).into_any()
}

pub(super) fn bench(scene: Scene) -> AnyView {
    let (run, record) = (scene.run, scene.run.record());
    if run
        .bundle()
        .is_some_and(|bundle| bundle.manifest.folds.is_some())
    {
        return scene.lacking("This model has learned from all of its pictures, so running them through it would flatter it.");
    }
    let Some(live @ Live { model, shift, .. }) = run.live.filter(|_| record.pictures > 0) else {
        return scene.lacking(
            "This needs a model's weights and its test pictures, and this run came without.",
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
            "{} of these {} are flagged as “none of these”.",
            count(flagged),
            count(done)
        ))
    };
    view! {
        <div class="bench shift">
            <section class="card controls" aria-label="Settings">
                <div class="distortions">
                    {run_controls::distortions(scene)}
                    {run_controls::image_count(scene, key::SAMPLE, record.pictures, sample)}
                    {run_controls::bins(scene)}
                </div>
                {run_controls::method(scene)}
                <div hidden=move || needs_later.get() && !asks_all.get()>{progress(shift, sample)}</div>
                {super::status::model(model, scene.app.library)}
                {move || needs_later.get().then(|| super::status::second(model))}
            </section>
            <section class="card panel">
                <h3>"Spoiled"</h3>
                <p class="note about">{move || flagged().unwrap_or("While you move the sliders, it tries only the first few images.".to_owned())}</p>
                {Diagram::plain("shifted", after).view()}
                <div hidden=move || done.get().is_some()>{preview(scene, live)}</div>
            </section>
            <section class="card panel">
                <h3>"As they were"</h3>
                <p class="note about">"The same images, unspoiled."</p>
                {Diagram::plain("clean", before).view()}
            </section>
        </div>
        <p class="sentence" data-testid="shift-finding">{finding}</p>
        {legend()}
    }
    .into_any()
}

fn finding(before: &Headline, after: &Headline) -> String {
    let change = |of: fn(&Headline) -> f64| {
        format!("from {} to {}", percent(of(before)), percent(of(after)))
    };
    format!(
        "Accuracy went {}, and confidence {}. So the ECE went {}.",
        change(|all| all.accuracy),
        change(|all| all.reliability.mean_confidence()),
        change(|all| all.equal_width.ece),
    )
}

fn progress(shift: Shift, sample: Memo<usize>) -> AnyView {
    let done = move || shift.outputs.read().len().min(sample.get());
    let is_finished = move || done() == sample.get();
    let toggle = move |_| match shift.is_running.get_untracked() {
        true => shift.is_running.set(false),
        false => shift.run(),
    };
    let words = move || match () {
        _ if shift.is_running.get() => "Cancel",
        _ if is_finished() => "Finished",
        _ if done() > PREVIEW => "Go on",
        _ => "Run the network",
    };
    view! {
        <div class="stack">
            <button class="button" data-testid="shift-run" aria-disabled=move || is_finished().to_string() on:click=toggle>{words}</button>
            <label class="busy note" data-testid="shift-progress" data-done=done data-running=move || shift.is_running.get().to_string()>
                {move || format!("{} of {} images", count(done()), count(sample.get()))}
                <progress value=done max=sample></progress>
            </label>
            {move || shift.failure.get().map(|cause| widgets::error(format!("The run has stopped: {cause}.")))}
        </div>
    }
    .into_any()
}

fn preview(scene: Scene, Live { model, shift, .. }: Live) -> AnyView {
    let side = model
        .bundle()
        .manifest
        .architecture
        .preprocessing()
        .input_size;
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
