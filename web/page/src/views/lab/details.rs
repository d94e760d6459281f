//! What opens under Compare's diagrams.

use candor_calibration::order::sort;
use candor_calibration::text::{count, percent};
use candor_page_core::choices::{Detail, Side, Subject};
use candor_page_core::key;
use candor_page_core::lab::{self, Standing};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;

use super::Panel;
use crate::views::glossary::{Term, term};
use crate::views::scene::Scene;
use crate::views::widgets::controls::select;
use crate::views::widgets::exhibits::{Choosable, table};
use crate::views::widgets::{pictures::gallery, reveal};

/// How long the sliders must rest before every method is scored again.
const REST_MS: u32 = 150;

pub(super) fn tabs(scene: Scene, panels: [Panel; 2]) -> AnyView {
    let open = scene.setting(|settings| settings.detail);
    let side = scene.setting(|settings| settings.side);
    // A link that opens one of them is about that one.
    Effect::new(move || {
        if open.get().is_some() {
            reveal(".detail");
        }
    });
    let tab = |detail: Detail| {
        let is_open = move || open.get() == Some(detail);
        let toggle = move |_| match untrack(is_open) {
            true => scene
                .navigation
                .go(|address| address.without(key::SHOW).without(key::BIN)),
            false => scene.navigation.set(key::SHOW, detail.id()),
        };
        view! { <button data-testid=format!("show-{}", detail.id()) aria-expanded=move || is_open().to_string() on:click=toggle>{detail.title()}</button> }
    };
    let of_side = move |contents: fn(Panel) -> AnyView| {
        let sides = Side::BOTH.map(|side| (side.key().to_owned(), side.letter()));
        let chosen = Signal::derive(move || side.get().key().to_owned());
        let menu = select(key::SIDE, "Side", sides.into(), chosen, move |id| {
            scene.navigation.set(key::SIDE, id)
        });
        (menu, move || contents(panels[side.get() as usize])).into_any()
    };
    let contents = move || {
        let detail = open.get()?;
        let contents = untrack(|| match detail {
            Detail::Bins => of_side(bins),
            Detail::Mistakes => of_side(mistakes),
            Detail::Ranking => ranking(scene),
            Detail::Risk => super::risk::view(scene, panels),
        });
        Some(view! { <section class="card detail" aria-label=detail.title()>{contents}</section> })
    };
    view! { <div class="tabs">{Detail::ALL.map(tab)}</div> {contents} }.into_any()
}

pub(crate) fn bins(panel: Panel) -> AnyView {
    let Panel {
        scene,
        headline,
        answers,
        bins,
        ..
    } = panel;
    let picked = scene.setting(|settings| settings.bin);
    let filled = Memo::new(move |_| {
        Vec::from_iter(
            headline
                .read()
                .iter()
                .flat_map(|all| all.reliability.bins()),
        )
    });
    let rows = Choosable {
        chosen: Signal::derive(move || {
            filled
                .read()
                .iter()
                .position(|&(bin, _)| Some(bin) == picked.get())
        }),
        choose: Callback::new(move |row: usize| panel.pick(filled.get_untracked()[row].0)),
    };
    let counts = Signal::derive(move || {
        headline
            .read()
            .as_ref()
            .map(|all| lab::bin_table(&all.reliability))
            .unwrap_or_default()
    });
    let images = Memo::new(move |_| {
        let (answers, bins, picked) = (answers.read(), bins.get(), picked.get());
        let all = answers.iter().flatten().copied().enumerate();
        Vec::from_iter(all.filter(|(_, answer)| Some(bins.index_of(answer.confidence)) == picked))
    });
    let sentence = move || match (picked.get(), rows.chosen.get()) {
        (Some(index), Some(row)) => {
            let (_, bin) = filled.read()[row];
            format!(
                "{} was {} sure of {} images, and right on {} of them ({}).",
                panel.title(),
                lab::bin_span(bins.get(), index),
                count(bin.count()),
                count(bin.correct()),
                percent(bin.accuracy()),
            )
        }
        (Some(index), None) => format!(
            "{} was never {} sure.",
            panel.title(),
            lab::bin_span(bins.get(), index)
        ),
        (None, _) => "Choose a bin, in the table or in the diagram, to see its images.".to_owned(),
    };
    view! {
        <div class="inside">
            <div class="bin-images">
                <p class="sentence" data-testid="bin-sentence" role="status">{sentence}</p>
                {gallery(scene.run, images)}
            </div>
            <div>{table("bin-counts", "The bins", counts, Some(rows))}</div>
        </div>
    }
    .into_any()
}

fn mistakes(panel: Panel) -> AnyView {
    let run = panel.scene.run;
    let images = Memo::new(move |_| {
        let answers = panel.answers.read();
        let answers = answers.as_deref().unwrap_or_default();
        let images = lab::mistakes(answers, &run.record().labels).into_iter();
        Vec::from_iter(images.map(|image| (image, answers[image])))
    });
    let sentence = move || {
        format!(
            "{} is wrong on {} images. It was surest of these:",
            panel.title(),
            count(images.read().len())
        )
    };
    view! { <p class="sentence">{sentence}</p> {gallery(run, images)} }.into_any()
}

fn ranking(scene: Scene) -> AnyView {
    let wanted = scene.setting(|settings| (settings.images, settings.bins));
    let (standings, is_stale) = (RwSignal::new(Vec::<Standing>::new()), RwSignal::new(true));
    Effect::new(move || {
        let ((images, bins), record) = (wanted.get(), scene.run.record());
        is_stale.set(true);
        spawn_local_scoped_with_cancellation(async move {
            TimeoutFuture::new(REST_MS).await;
            let mut all = Vec::new();
            for (method, recorded) in record.methods.iter().enumerate() {
                let headline = lab::headline(&recorded.answers[..images], &record.labels, bins);
                all.extend(headline.map(|headline| Standing { method, headline }));
                // One method at a time, so that a slider is never kept waiting.
                TimeoutFuture::new(0).await;
            }
            sort(&mut all, |a, b| {
                a.headline
                    .equal_width
                    .ece
                    .total_cmp(&b.headline.equal_width.ece)
            });
            standings.set(all);
            is_stale.set(false);
        });
    });
    let shown = scene.setting(|settings| settings.subjects[Side::Right as usize]);
    let rows = Choosable {
        chosen: Signal::derive(move || {
            standings
                .read()
                .iter()
                .position(|row| shown.get() == Subject::Recorded(row.method))
        }),
        choose: Callback::new(move |row: usize| {
            let method = standings.read_untracked()[row].method;
            scene
                .navigation
                .set(key::RIGHT, &scene.run.record().methods[method].id);
        }),
    };
    let contents =
        Signal::derive(move || lab::ranking_table(&standings.read(), &scene.run.record()));
    view! {
        <p class="note">
            "By " {term(Term::Ece, "average gap (ECE)")} ", the smallest first. “At least” and “at most” are its " {term(Term::Interval, "95% interval")}
            ", so the order of near neighbours is mostly chance. Click a method to show it as B."
        </p>
        <div class="ranking" aria-busy=move || is_stale.get().to_string()>{table("ranking", "Every method", contents, Some(rows))}</div>
    }
    .into_any()
}
