//! Lessons: the list, and each step with the part of another view that it needs.

use candor_page_core::address::View;
use candor_page_core::choices::Side;
use candor_page_core::key;
use candor_page_core::lessons::{CASCADES, Lesson};
use leptos::prelude::*;

use super::glossary::explained;
use super::lab::{Panel, details, sliders};
use super::run_controls;
use super::scene::{App, Scene};
use super::widgets::{self, diagram::legend};
use super::{cascade, quiz, shift, teach};
use crate::run::Run;

pub(super) fn list(app: App) -> AnyView {
    let item = |lesson: Lesson| {
        view! {
            <li>
                <a class="card" href=move || app.navigation.link(View::Lesson(lesson))>
                    <h3><span class="number">{lesson.number()}</span> {lesson.plan().question}</h3>
                    <p class="note">{lesson.plan().idea}</p>
                </a>
            </li>
        }
    };
    let lead = "Each takes five to ten minutes: a question, something to move, and what to notice.";
    view! {
        {widgets::heading("When can you believe a machine?", lead.into_any(), ().into_any())}
        <ol class="lessons">{Lesson::ALL.map(item)}</ol>
    }
    .into_any()
}

pub(super) fn view(app: App, lesson: Lesson) -> AnyView {
    let plan = lesson.plan();
    let neighbour = |number: usize, words: fn(usize) -> String| {
        let other = *Lesson::ALL.get(number.checked_sub(1)?)?;
        Some(
            view! { <a class="quiet" href=move || app.navigation.link(View::Lesson(other))>{words(number)}</a> },
        )
    };
    let steps = view! {
        <nav class="steps" aria-label="Lessons">
            {neighbour(lesson.number() - 1, |number| format!("← Lesson {number}"))}
            {neighbour(lesson.number() + 1, |number| format!("Lesson {number} →"))}
        </nav>
    };
    view! {
        {widgets::heading(plan.question, explained(plan.idea), steps.into_any())}
        <div class="task">
            <p><b>"Try it. "</b> {explained(plan.task)}</p>
            {(lesson == Lesson::Cascade).then(|| cascades(app))}
        </div>
        {match lesson {
            Lesson::Teach => teaching(app),
            _ => app.with_run(move |scene| stage(scene, lesson)),
        }}
    }
    .into_any()
}

/// Chooses between the two cascades. Only the first starts from the lesson's own settings.
fn cascades(app: App) -> AnyView {
    let button = |(position, (run, words)): (usize, (&'static str, &'static str))| {
        let choose = move |_| {
            app.navigation.go(
                |address| match (position, address.towards(address.view())) {
                    (0, start) => start,
                    (_, start) => start
                        .with(key::RUN, run)
                        .without(key::SCORE)
                        .without(&key::of_threshold(0)),
                },
            )
        };
        let is_chosen = move || (*app.library.chosen.read() == run).to_string();
        view! { <button class="quiet" data-testid=format!("cascade-{}", position + 1) aria-pressed=is_chosen on:click=choose>{words}</button> }
    };
    view! { <p class="actions" role="group" aria-label="Which cascade">{CASCADES.into_iter().enumerate().map(button).collect_view()}</p> }.into_any()
}

/// Its run exists only once it has been taught.
fn teaching(app: App) -> AnyView {
    let has_model = Memo::new(move |_| app.teach.outcome.read().is_some());
    let has_figures = Memo::new(move |_| !app.teach.losses.read().training.is_empty());
    Effect::new(move || {
        // Again once the diagram is there, which makes the row taller.
        let logits = app.library.run().and_then(Run::logits);
        if (logits.is_some() || has_figures.get())
            && app.teach.remarks.read_untracked().expects_a_model
        {
            widgets::reveal(".learning");
        }
    });
    let figures = move || match (has_model.get(), has_figures.get()) {
        (true, _) => Some(app.with_run(|scene| stage(scene, Lesson::Teach))),
        (false, true) => Some(teach::outcome::charts(app.teach)),
        (false, false) => None,
    };
    (teach::bench(app.teach, ().into_any()), figures).into_any()
}

fn stage(scene: Scene, lesson: Lesson) -> AnyView {
    let in_lab = || finding(scene, lesson, Some(View::Lab));
    match lesson {
        Lesson::Quiz => (quiz::view(scene), finding(scene, lesson, None)).into_any(),
        Lesson::Diagram => one_diagram(scene, in_lab()),
        Lesson::Temperature => two_diagrams(scene, Some(sliders::temperature(scene)), in_lab()),
        Lesson::Noise => two_diagrams(scene, Some(sliders::images(scene)), in_lab()),
        Lesson::Heads => two_diagrams(scene, sliders::heads(scene), in_lab()),
        Lesson::Teach => view! {
            <div class="bench learning">
                {teach::outcome::losses(scene.app.teach)}
                {Panel::new(scene, Side::Right).alone()}
                <div class="card controls single">{sliders::temperature(scene)}</div>
                <div class="aside">{legend()} {in_lab()}</div>
            </div>
        }
        .into_any(),
        Lesson::Cascade => {
            cascade::bench(scene, move || finding(scene, lesson, Some(View::Cascade)))
        }
        Lesson::Shift => shift::bench(scene, finding(scene, lesson, Some(View::Shift))),
    }
}

/// `home` is the view that the lesson borrows from.
fn finding(scene: Scene, lesson: Lesson, home: Option<View>) -> AnyView {
    let bins = scene.setting(|settings| settings.bins);
    widgets::folded("what-to-notice", "What to notice", move || {
        let words = move || {
            lesson
                .finding(&scene.run.record(), bins.get())
                .as_deref()
                .map(explained)
        };
        let link = home.map(|view| view! {
            <p><a href=move || scene.navigation.address().seen_in(view).to_string()>"Go on from here under " {view.title()}</a></p>
        });
        view! { <p data-testid="finding">{words}</p> {link} }.into_any()
    })
}

fn one_diagram(scene: Scene, finding: AnyView) -> AnyView {
    let panel = Panel::new(scene, Side::Left);
    view! {
        <div class="bench study">
            {panel.alone()}
            <div class="card controls single">{run_controls::bins(scene)}</div>
            <div class="aside">{legend()} {finding}</div>
            <div class="card contents">{details::bins(panel)}</div>
        </div>
    }
    .into_any()
}

fn two_diagrams(scene: Scene, control: Option<AnyView>, finding: AnyView) -> AnyView {
    view! {
        <div class="bench">
            {Side::BOTH.map(|side| Panel::new(scene, side).fixed())}
            <div class="card controls single">{control}</div>
            <div class="aside">{legend()} {finding}</div>
        </div>
    }
    .into_any()
}
