//! One photo at a time, with a key for each answer.

use candor_calibration::probability::Fraction;
use candor_calibration::text::{confidence, count};
use candor_page_core::review::{Queue, SLIDES};
use candor_review::file::Label;
use leptos::ev::{self, KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::{Desk, photo};
use crate::views::widgets;

/// Up to so many classes keep a key of their own. With more, the keys are for the first that are offered.
const KEYS: usize = 10;

/// A class that is offered, with the model's probability if it is one of its guesses.
type Choice = (usize, Option<f32>);

#[derive(Clone, Copy)]
struct Question {
    desk: Desk,
    current: Memo<Option<usize>>,
    choices: Memo<Vec<Choice>>,
    /// What has been typed to find a class.
    search: RwSignal<String>,
}

pub(super) fn view(desk: Desk) -> AnyView {
    let (current, search) = (desk.part(Queue::current), RwSignal::new(String::new()));
    let choices = desk.part(move |queue| choices(queue, &search.read().to_lowercase()));
    let question = Question {
        desk,
        current,
        choices,
        search,
    };
    let listener = window_event_listener(ev::keydown, move |event| question.on_key(&event));
    on_cleanup(move || listener.remove());
    let is_spot_check = desk.part(|queue| {
        queue
            .current()
            .is_some_and(|photo| queue.is_spot_check(photo))
    });
    let is_strange =
        desk.part(|queue| queue.current().is_some_and(|photo| queue.is_strange(photo)));
    let path = desk.part(|queue| {
        queue
            .current()
            .map(|photo| queue.review.plan.photos[photo].path.clone())
    });
    let (has_many, can_undo) = (
        desk.part(|queue| queue.review.plan.classes.len() > KEYS),
        desk.part(Queue::can_undo),
    );
    let slide = move |slide: usize| {
        let own = desk.part(move |queue| queue.on_slide(slide));
        view! { <div class="slide" aria-hidden=move || (own.get() != current.get()).to_string()>{move || photo::view(desk, own.get()?)}</div> }
    };
    let other = move |(label, id, key, words): (
        Label,
        &'static str,
        &'static str,
        &'static str,
    )| {
        view! { <button class="quiet" data-testid=id aria-keyshortcuts=key on:click=move |event| if is_deliberate(&event) { question.answer(label) }><kbd aria-hidden="true">{key}</kbd> {words}</button> }
    };
    let others = [
        (Label::NoneOfThese, "review-none", "N", "None of these"),
        (Label::Skipped, "review-skip", "S", "Skip"),
    ];
    let undo = move || {
        view! {
            <button class="quiet" data-testid="undo" aria-keyshortcuts="Backspace" disabled=move || !can_undo.get() on:click=move |_| desk.reviewing.undo()><kbd aria-hidden="true">"⌫"</kbd> "Undo"</button>
        }
    };
    let kind = move || match is_spot_check.get() {
        false if is_strange.get() => (
            "Doubtful",
            "It is unlike what the model has learned from, so even a sure guess may be wrong.",
        ),
        true => (
            "Spot check",
            "The model's guess is hidden. A skip counts as its mistake, so answer if you can.",
        ),
        false => (
            "Doubtful",
            "The model is not sure enough. Its best guesses are marked.",
        ),
    };
    widgets::reveal(".asking");
    view! {
        <section class="card asking" data-testid="review-photo" hidden=move || current.get().is_none() data-file=path
            data-reason=move || if is_spot_check.get() { "spot-check" } else { "doubtful" }>
            <div class="slides">{Vec::from_iter((0..SLIDES).map(slide))}</div>
            <div class="stack">
                <div class="decision" class:review=move || !is_spot_check.get() role="status">
                    <b>{move || kind().0}</b>
                    <span class="note about">{move || kind().1}</span>
                    <span class="note file">{path}</span>
                </div>
                <input type="search" hidden=move || !has_many.get() aria-label="Find a class" placeholder="Find a class" data-testid="review-search"
                    prop:value=search on:input=move |event| search.set(event_target_value(&event)) />
                <div class="choices" role="group" aria-label="What is it?">{Vec::from_iter((0..KEYS).map(|place| question.button(place)))}</div>
                <p class="actions">{others.map(other)} {undo()}</p>
            </div>
        </section>
        <section class="card lacking" hidden=move || current.get().is_some()>
            {move || current.get().is_none().then(|| view! { <p class="sentence" role="status">{move || idle(desk)}</p> <p class="actions">{undo()}</p> })}
        </section>
    }
    .into_any()
}

/// The second click of a double click would label the next photo unseen.
pub(super) fn is_deliberate(click: &MouseEvent) -> bool {
    click.detail() != 2
}

fn idle(desk: Desk) -> AnyView {
    match desk
        .reviewing
        .queue
        .read()
        .as_ref()
        .and_then(Queue::unsorted)
    {
        Some(_) => {
            "The model is sorting the photos. Those that need you will appear here.".into_any()
        }
        None => {
            let words = format!(
                "That was the last one. The model accepted {} of the photos by itself. Save your labels now.",
                count(desk.tally.get().accepted)
            );
            view! { <span data-testid="review-done">{words}</span> }.into_any()
        }
    }
}

/// With few classes they keep their order. With many, the guesses come first, and then those whose names hold `search`.
fn choices(queue: &Queue, search: &str) -> Vec<Choice> {
    let (classes, guesses) = (
        &queue.review.plan.classes,
        queue
            .current()
            .map(|photo| queue.guesses(photo))
            .unwrap_or_default(),
    );
    let guess = |class: usize| {
        guesses
            .iter()
            .find(|guess| guess.0 == class)
            .map(|guess| guess.1)
    };
    let first = Vec::from_iter(
        guesses
            .iter()
            .map(|guess| guess.0)
            .filter(|_| classes.len() > KEYS),
    );
    let rest = (0..classes.len()).filter(|class| !first.contains(class));
    // A name that is typed in full must not be crowded out by longer ones.
    let exact = (0..classes.len()).find(|&class| classes[class].to_lowercase() == search);
    let found =
        first.iter().copied().chain(rest).filter(|&class| {
            Some(class) != exact && classes[class].to_lowercase().contains(search)
        });
    exact
        .into_iter()
        .chain(found)
        .take(KEYS)
        .map(|class| (class, guess(class)))
        .collect()
}

impl Question {
    /// The buttons stay while the photos change, so that the focus does too.
    fn button(self, place: usize) -> AnyView {
        let choice = Memo::new(move |_| self.choices.read().get(place).copied());
        let guess = move || choice.get()?.1.filter(|&probability| probability >= 0.005);
        let is_best = move || {
            guess().is_some_and(|own| {
                self.choices
                    .read()
                    .iter()
                    .all(|other| other.1.is_none_or(|other| other <= own))
            })
        };
        let key = ((place + 1) % KEYS).to_string();
        view! {
            <button class="quiet" class:best=is_best data-testid="review-class" hidden=move || choice.get().is_none() aria-keyshortcuts=key.clone()
                style=move || format!("--share: {:.0}%", guess().unwrap_or(0.0) * 100.0) on:click=move |event| if is_deliberate(&event) { self.choose(place) }>
                <kbd aria-hidden="true">{key.clone()}</kbd>
                <span>{move || choice.get().map(|(class, _)| self.desk.class_name(class))}</span>
                <span class="note">{move || guess().map(|probability| confidence(Fraction::clamped(probability.into())))}</span>
            </button>
        }
        .into_any()
    }

    fn choose(self, place: usize) {
        let choice = self.choices.read_untracked().get(place).copied();
        choice
            .into_iter()
            .for_each(|(class, _)| self.answer(Label::Class(class)));
    }

    fn answer(self, label: Label) {
        if let Some(photo) = self.current.get_untracked() {
            self.desk.reviewing.label(vec![photo], label);
            self.search.set(String::new());
        }
    }

    /// A key that is held down gives one label, and not one for each photo that flashes by.
    fn on_key(self, event: &KeyboardEvent) {
        let target = event
            .target()
            .and_then(|target| target.dyn_into::<Element>().ok());
        let is_in = |selector| {
            target
                .iter()
                .any(|element| element.matches(selector).unwrap_or_default())
        };
        if event.repeat() && is_in(".asking button") && event.key() == "Enter" {
            event.prevent_default();
        }
        if event.repeat()
            || event.ctrl_key()
            || event.meta_key()
            || event.alt_key()
            || is_in("select")
        {
            return;
        }
        match (is_in("[type=search]"), event.key().to_lowercase().as_str()) {
            (true, "enter") if !self.search.read_untracked().is_empty() => self.choose(0),
            (true, _) => return,
            (_, "n") => self.answer(Label::NoneOfThese),
            (_, "s") => self.answer(Label::Skipped),
            (_, "backspace") => self.desk.reviewing.undo(),
            (_, key) => match key.parse::<usize>() {
                Ok(digit) => self.choose((digit + KEYS - 1) % KEYS),
                Err(_) => return,
            },
        }
        event.prevent_default();
    }
}
