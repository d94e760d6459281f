//! "Are you calibrated?": a student labels test images, and sees their diagram beside the network's.

mod question;

use candor_calibration::probability::Answer;
use candor_page_core::key;
use candor_page_core::lab::headline;
use candor_page_core::quiz::{self, Round};
use leptos::prelude::*;

use super::scene::Scene;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::pictures;

#[derive(Clone, Copy)]
struct Quiz {
    scene: Scene,
    number: Memo<usize>,
    round: Memo<Round>,
}

pub(super) fn view(scene: Scene) -> AnyView {
    let pictures = scene.run.record().pictures;
    if pictures == 0 {
        return scene.lacking("The quiz needs test pictures, and this model came without.");
    }
    let number = scene.setting(|settings| settings.round);
    let round = Memo::new(move |_| {
        let begun = scene.run.quiz.read().get(&number.get()).cloned();
        begun.unwrap_or_else(|| Round::of(quiz::images(number.get(), pictures)))
    });
    let quiz = Quiz {
        scene,
        number,
        round,
    };
    let is_over = Memo::new(move |_| round.read().image().is_none());
    let stage = move || match is_over.get() {
        true => untrack(|| quiz.results()),
        false => untrack(|| question::view(quiz)),
    };
    stage.into_any()
}

impl Quiz {
    fn change(self, change: impl FnOnce(&mut Round)) {
        let mut round = self.round.get_untracked();
        change(&mut round);
        self.scene
            .run
            .quiz
            .write()
            .insert(self.number.get_untracked(), round);
    }

    fn undo(self) {
        self.change(Round::undo);
    }

    fn results(self) -> AnyView {
        let Self {
            scene,
            number,
            round,
        } = self;
        let yours = Memo::new(move |_| round.read().given.clone());
        let networks = Memo::new(move |_| {
            let answers = &scene.run.record().methods[0].answers;
            Vec::from_iter(
                yours
                    .read()
                    .iter()
                    .map(|&(image, _)| (image, answers[image])),
            )
        });
        let card = |name,
                    title: &'static str,
                    who: &'static str,
                    given: Memo<Vec<(usize, Answer)>>| {
            let figures = Memo::new(move |_| {
                let record = scene.run.record();
                let (labels, answers): (Vec<_>, Vec<_>) = given
                    .read()
                    .iter()
                    .map(|&(image, answer)| (record.labels[image], answer))
                    .unzip();
                headline(&answers, &labels, quiz::bins())
            });
            view! {
                <section class="card panel">
                    <h3>{title}</h3>
                    <p class="about" role="status">{move || figures.read().as_ref().map(|figures| quiz::summary(who, figures))}</p>
                    {Diagram::plain(name, figures, move || [title.to_owned(), scene.run.record().dataset.clone()]).view()}
                </section>
            }
        };
        view! {
            <div class="bench">
                {card("student", "You", "You were", yours)}
                {card("network", "The network", "It was", networks)}
                <div class="card controls">
                    <button class="button" on:click=move |_| scene.navigation.set(key::ROUND, number.get_untracked() + 2)>"Another round"</button>
                    <button class="quiet" data-testid="undo" on:click=move |_| self.undo()>"Undo the last answer"</button>
                </div>
                <div class="aside">{legend()}</div>
            </div>
            <section class="card"><h3>"Your answers"</h3> {pictures::gallery(scene.run, yours)}</section>
        }
        .into_any()
    }
}
