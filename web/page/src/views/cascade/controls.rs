//! The cascade's controls: how sure each member must be, their order, and the rules.

use candor_calibration::cascade::{Cascade, Consensus, Score};
use candor_calibration::text::count;
use candor_page_core::key;
use candor_page_core::settings::{CONSENSUS_RULES, SCORES};
use leptos::prelude::*;

use super::Bench;
use crate::views::widgets::controls::{Slider, select};
use crate::views::widgets::more;

/// Whether the member answers whatever its doubt, so that its threshold changes no answer.
fn answers_the_rest(rules: &Cascade, member: usize) -> bool {
    member + 1 == rules.thresholds.len() && rules.consensus == Consensus::Last
}

/// It reads on from "The member answers".
pub(super) fn rule_in_words(rules: &Cascade, member: usize) -> String {
    let doubt = rules.thresholds[member].get() * 100.0;
    match rules.score {
        _ if answers_the_rest(rules, member) => "all the rest".to_owned(),
        Score::OneMinusP => format!("if {:.0}% sure or more", 100.0 - doubt),
        Score::Paper if doubt >= 50.0 => "always".to_owned(),
        Score::Paper => format!("if over {:.0}% or under {doubt:.0}% sure", 100.0 - doubt),
    }
}

pub(super) fn thresholds(bench: Bench) -> AnyView {
    let Bench {
        scene,
        chain,
        rules,
        routing,
    } = bench;
    let threshold = |(member, name): (usize, String)| {
        let slider = Slider {
            key: key::of_threshold(member),
            label: format!("{name} answers"),
            range: 0.0..=1.0,
            step: 0.01,
            state: Memo::new(move |_| {
                rules.with(|rules| (rules.thresholds[member].get(), rule_in_words(rules, member)))
            }),
        };
        let earlier = (member > 0 && chain.read_value().is_of_files).then(|| view! {
            <button class="link" data-testid=format!("earlier-{}", member + 1) on:click=move |_| ask_earlier(bench, member)>"↑ Ask " {name} " earlier"</button>
        });
        // The setting is the doubt that is allowed, so the slider runs backwards to show how sure that is.
        let is_idle = move || answers_the_rest(&rules.read(), member);
        view! { <div class="backwards" class:idle=is_idle>{slider.plain(scene.navigation)} {earlier}</div> }
    };
    let names = chain.read_value().names.clone();
    let very_unsure = move || {
        let images = routing.read().very_unsure.len();
        let right = count(routing.read().very_unsure_right(&scene.run.record().labels));
        (rules.read().score == Score::Paper).then(|| view! {
            <p data-testid="very-unsure" data-value=images>"This rule, from a research paper, trusts very unsure answers too. " <b>{count(images)}</b> " get through, and " {right} " of them are right."</p>
        })
    };
    (
        names.into_iter().enumerate().map(threshold).collect_view(),
        very_unsure,
    )
        .into_any()
}

fn ask_earlier(Bench { scene, .. }: Bench, member: usize) {
    let mut order = scene.settings.read_untracked().order.clone();
    order.swap(member - 1, member);
    scene.navigation.set(
        key::ORDER,
        Vec::from_iter(order.iter().map(|member| (member + 1).to_string())).join(","),
    );
}

pub(super) fn rules(bench: Bench) -> AnyView {
    let menus = (
        rule(bench, key::SCORE, "A member's doubt is", SCORES, |rules| {
            rules.score
        }),
        rule(
            bench,
            key::CONSENSUS,
            "If none is sure enough, ask",
            CONSENSUS_RULES,
            |rules| rules.consensus,
        ),
    );
    more(
        "more",
        "More settings",
        bench.scene.sets_any(&[key::SCORE, key::CONSENSUS]),
        menus.into_any(),
    )
}

fn rule<T: PartialEq + Copy + Send + Sync + 'static>(
    bench: Bench,
    key: &'static str,
    label: &str,
    choices: [(T, &'static str, &'static str); 2],
    of: fn(&Cascade) -> T,
) -> AnyView {
    let chosen = Signal::derive(move || {
        let chosen = choices
            .iter()
            .filter(|choice| choice.0 == bench.rules.with(of));
        chosen.map(|choice| choice.1).collect()
    });
    let options = choices.map(|(_, id, title)| (id.to_owned(), title.to_owned()));
    select(key, label, options.into(), chosen, move |id| {
        bench.scene.navigation.set(key, id)
    })
}
