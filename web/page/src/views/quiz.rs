//! "Are you calibrated?": a student labels test images, and sees their diagram beside the network's.

use candor_calibration::probability::{Answer, Fraction};
use candor_page_core::key;
use candor_page_core::lab::headline;
use candor_page_core::quiz::{self, CONFIDENCES};
use leptos::html::Div;
use leptos::prelude::*;

use super::scene::Scene;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::{controls, pictures};

/// More classes than this get a menu instead of buttons.
const MAX_BUTTONS: usize = 12;

pub(super) fn view(scene: Scene) -> AnyView {
    let pictures = scene.run.record().pictures;
    if pictures == 0 {
        return scene.lacking("The quiz needs test pictures, and this run came without.");
    }
    let round = scene.setting(|settings| settings.round);
    let given = Memo::new(move |_| {
        scene
            .run
            .quiz
            .read()
            .get(&round.get())
            .cloned()
            .unwrap_or_default()
    });
    let next = Memo::new(move |_| quiz::images(round.get(), pictures).nth(given.read().len()));
    let is_over = Memo::new(move |_| next.get().is_none());
    let stage = move || match is_over.get() {
        true => untrack(|| results(scene, round, given)),
        false => untrack(|| question(scene, round, given, next)),
    };
    stage.into_any()
}

fn question(
    scene: Scene,
    round: Memo<usize>,
    given: Memo<Vec<Answer>>,
    image: Memo<Option<usize>>,
) -> AnyView {
    let (run, class) = (scene.run, RwSignal::new(None::<usize>));
    let choices = NodeRef::<Div>::new();
    let confidence = move |percent: u8| {
        let give = move |_| {
            let confidence = Fraction::try_from(f64::from(percent) / 100.0).ok();
            if let (Some(class), Some(confidence)) = (class.write().take(), confidence) {
                run.quiz
                    .write()
                    .entry(round.get_untracked())
                    .or_default()
                    .push(Answer { class, confidence });
            }
            // These buttons are about to be disabled, which would strand the keyboard.
            choices
                .get_untracked()
                .and_then(|choices| choices.focus().ok());
        };
        view! { <button class="quiet" data-testid=format!("sure-{percent}") disabled=move || class.get().is_none() on:click=give>{format!("{percent}%")}</button> }
    };
    let progress = move || {
        let (images, given) = (
            quiz::images(round.get(), run.record().pictures),
            given.read(),
        );
        let last = given.last().map(|answer| {
            let record = run.record();
            let truth = record.labels[images.start + given.len() - 1];
            let verdict = if answer.class == truth {
                "✓ Right"
            } else {
                "✗ Wrong"
            };
            format!("{verdict}: the last one was {}. ", record.classes[truth])
        });
        format!(
            "{}Picture {} of {}.",
            last.unwrap_or_default(),
            given.len() + 1,
            images.len()
        )
    };
    view! {
        <section class="card quiz" data-testid="question" data-image=image>
            <div>{move || pictures::test_image(run, image.get()?, "The picture to name")}</div>
            <div class="stack" node_ref=choices tabindex="-1">
                <p class="note" role="status">{progress}</p>
                <fieldset><legend>"What is it?"</legend> {classes(scene, class)}</fieldset>
                <fieldset><legend>"How sure are you?"</legend> {CONFIDENCES.map(confidence)}</fieldset>
            </div>
        </section>
    }
    .into_any()
}

fn classes(scene: Scene, chosen: RwSignal<Option<usize>>) -> AnyView {
    let names = scene.run.record().classes.clone();
    if names.len() > MAX_BUTTONS {
        let options = names
            .into_iter()
            .enumerate()
            .map(|(class, name)| (class.to_string(), name));
        let options = [(String::new(), "Choose…".to_owned())]
            .into_iter()
            .chain(options);
        let value = Signal::derive(move || {
            chosen
                .get()
                .map(|class| class.to_string())
                .unwrap_or_default()
        });
        return controls::select("class", "Class", options.collect(), value, move |class| {
            chosen.set(class.parse().ok())
        });
    }
    let button = |(class, name): (usize, String)| {
        let is_chosen = move || (chosen.get() == Some(class)).to_string();
        view! { <button class="quiet" data-testid=format!("class-{class}") aria-pressed=is_chosen on:click=move |_| chosen.set(Some(class))>{name}</button> }
    };
    names
        .into_iter()
        .enumerate()
        .map(button)
        .collect_view()
        .into_any()
}

fn results(scene: Scene, round: Memo<usize>, given: Memo<Vec<Answer>>) -> AnyView {
    let run = scene.run;
    let images = move || quiz::images(round.get(), run.record().pictures);
    let network = Memo::new(move |_| run.record().methods[0].answers[images()].to_vec());
    let card = |name, title: &'static str, who: &'static str, answers: Memo<Vec<Answer>>| {
        let figures = Memo::new(move |_| {
            headline(
                &answers.read(),
                &run.record().labels[images()],
                quiz::bins(),
            )
        });
        view! {
            <section class="card panel">
                <h3>{title}</h3>
                <p role="status">{move || figures.read().as_ref().map(|figures| quiz::summary(who, figures))}</p>
                {Diagram::plain(name, figures).view()}
            </section>
        }
    };
    let yours = Memo::new(move |_| Vec::from_iter(images().zip(given.get())));
    view! {
        <div class="halves">
            {card("student", "You", "You were", given)}
            {card("network", "The network", "It was", network)}
        </div>
        {legend()}
        <section class="card">
            <div class="heading">
                <h3>"Your answers"</h3>
                <button class="button" on:click=move |_| scene.navigation.set(key::ROUND, round.get_untracked() + 2)>"Another round"</button>
            </div>
            {pictures::gallery(run, yours)}
        </section>
    }
    .into_any()
}
