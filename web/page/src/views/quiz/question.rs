//! One picture of the quiz. It takes two clicks to answer, or two keys.

use candor_calibration::probability::{Answer, Fraction};
use candor_page_core::quiz::{CONFIDENCES, Round};
use leptos::ev::{self, KeyboardEvent};
use leptos::html::Fieldset;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlSelectElement;

use super::Quiz;
use crate::views::widgets::{controls, pictures};

/// More classes than keys get a menu instead of buttons.
const CLASS_KEYS: [&str; 10] = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "0"];
const CONFIDENCE_KEYS: [&str; CONFIDENCES.len()] = ["A", "B", "C", "D", "E"];

#[derive(Clone, Copy)]
struct Question {
    quiz: Quiz,
    class: RwSignal<Option<usize>>,
    /// The two groups of buttons. The focus goes from one to the other, so that Tab has not far to go.
    groups: [NodeRef<Fieldset>; 2],
}

pub(super) fn view(quiz: Quiz) -> AnyView {
    let (class, groups) = (RwSignal::new(None), [NodeRef::new(), NodeRef::new()]);
    let question = Question {
        quiz,
        class,
        groups,
    };
    let listener = window_event_listener(ev::keydown, move |event| question.on_key(&event));
    on_cleanup(move || listener.remove());
    let image = Memo::new(move |_| quiz.round.read().image());
    let confidence = |(percent, key): (u8, &'static str)| {
        view! {
            <button class="quiet" data-testid=format!("sure-{percent}") aria-keyshortcuts=key disabled=move || class.get().is_none() on:click=move |_| question.answer(percent)>
                <kbd aria-hidden="true">{key}</kbd> {format!("{percent}%")}
            </button>
        }
    };
    view! {
        <section class="card quiz" data-testid="question" data-image=image>
            <div>{move || pictures::test_image(quiz.scene.run, image.get()?, "The picture to name")}</div>
            <div class="stack">
                <p role="status">{move || question.progress()}</p>
                <fieldset node_ref=groups[0] tabindex="-1"><legend>"What is it?"</legend> {question.classes()}</fieldset>
                <fieldset node_ref=groups[1] tabindex="-1">
                    <legend>"How sure are you?"</legend> {CONFIDENCES.into_iter().zip(CONFIDENCE_KEYS).map(confidence).collect_view()}
                </fieldset>
                <p class="actions">
                    <button class="quiet" data-testid="undo" aria-keyshortcuts="Backspace" disabled=move || quiz.round.read().given.is_empty() on:click=move |_| question.undo()>
                        <kbd aria-hidden="true">"⌫"</kbd> "Undo"
                    </button>
                    <button class="quiet" data-testid="next-picture" aria-keyshortcuts="N" on:click=move |_| question.go_on(Round::put_off)>
                        <kbd aria-hidden="true">"N"</kbd> "Next picture"
                    </button>
                </p>
            </div>
        </section>
    }
    .into_any()
}

impl Question {
    fn choose(self, class: usize) {
        self.class.set(Some(class));
        self.focus(1);
    }

    fn answer(self, percent: u8) {
        let confidence = Fraction::try_from(f64::from(percent) / 100.0).ok();
        if let Some((class, confidence)) = self.class.get_untracked().zip(confidence) {
            self.go_on(|round| round.answer(Answer { class, confidence }));
        }
    }

    fn undo(self) {
        self.go_on(Round::undo);
    }

    fn go_on(self, change: impl FnOnce(&mut Round)) {
        self.class.set(None);
        self.focus(0);
        self.quiz.change(change);
    }

    fn focus(self, group: usize) {
        self.groups[group]
            .get_untracked()
            .and_then(|group| group.focus().ok());
    }

    fn on_key(self, event: &KeyboardEvent) {
        // A menu has its own use for letters.
        let is_in_a_menu = event
            .target()
            .is_some_and(|target| target.has_type::<HtmlSelectElement>());
        if is_in_a_menu || event.ctrl_key() || event.meta_key() || event.alt_key() || event.repeat()
        {
            return;
        }
        let (key, classes) = (
            event.key().to_uppercase(),
            self.quiz.scene.run.record().classes.len(),
        );
        let among = |keys: &[&str]| keys.iter().position(|own| *own == key);
        match (
            among(CLASS_KEYS.get(..classes).unwrap_or_default()),
            among(&CONFIDENCE_KEYS),
        ) {
            (Some(class), _) => self.choose(class),
            (_, Some(confidence)) => self.answer(CONFIDENCES[confidence]),
            _ if key == "BACKSPACE" => self.undo(),
            _ if key == "N" => self.go_on(Round::put_off),
            _ => return,
        }
        event.prevent_default();
    }

    fn progress(self) -> String {
        let (round, record) = (self.quiz.round.read(), self.quiz.scene.run.record());
        let last = round.given.last().map(|&(image, answer)| {
            let truth = record.labels[image];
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
            round.given.len() + 1,
            round.questions()
        )
    }

    fn classes(self) -> AnyView {
        let (names, chosen) = (self.quiz.scene.run.record().classes.clone(), self.class);
        if names.len() > CLASS_KEYS.len() {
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
            return controls::select("class", "It is", options.collect(), value, move |class| {
                chosen.set(class.parse().ok())
            });
        }
        let button = |(class, name): (usize, String)| {
            view! {
                <button class="quiet" data-testid=format!("class-{class}") aria-keyshortcuts=CLASS_KEYS[class]
                    aria-pressed=move || (chosen.get() == Some(class)).to_string() on:click=move |_| self.choose(class)>
                    <kbd aria-hidden="true">{CLASS_KEYS[class]}</kbd> {name}
                </button>
            }
        };
        names
            .into_iter()
            .enumerate()
            .map(button)
            .collect_view()
            .into_any()
    }
}
