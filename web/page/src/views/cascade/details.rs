//! What opens under the cascade's charts.

use candor_calibration::cascade::Score;
use candor_calibration::text::count;
use candor_page_core::key;
use candor_page_core::routing::histograms;
use candor_report::chart::{Key, histogram};
use leptos::prelude::*;

use super::Bench;
use crate::views::widgets::controls::select;
use crate::views::widgets::exhibits::{chart, table};
use crate::views::widgets::pictures::gallery;
use crate::views::widgets::{more, reveal};

const NONE_BY_THIS_SCORE: &str = "None does, since only sure answers count here. To see some, change what a member's doubt is, under “More settings”.";
const NONE_AT_THESE_THRESHOLDS: &str =
    "None does at these settings. With few classes, a model is seldom that unsure.";

pub(super) fn unsure(
    Bench {
        scene,
        rules,
        routing,
        ..
    }: Bench,
) -> AnyView {
    let images = Memo::new(move |_| {
        let routing = routing.read();
        Vec::from_iter(
            routing
                .very_unsure
                .iter()
                .map(|&image| (image, routing.answers[image])),
        )
    });
    let sentence = move || match (rules.read().score, images.read().len()) {
        (Score::OneMinusP, _) => NONE_BY_THIS_SCORE.to_owned(),
        (Score::Paper, 0) => NONE_AT_THESE_THRESHOLDS.to_owned(),
        (Score::Paper, images) => format!(
            "This rule, from a research paper, takes 10% sure to be as safe as 90% sure. It lets {} such guesses through, and {} of them are right.",
            count(images),
            count(routing.read().very_unsure_right(&scene.run.record().labels)),
        ),
    };
    view! { <p class="sentence">{sentence}</p> {gallery(scene.run, images)} }.into_any()
}

pub(super) fn members(
    Bench {
        scene,
        chain,
        rules,
        routing,
    }: Bench,
) -> AnyView {
    let (member, is_asked_for) = (
        scene.setting(|settings| settings.member.unwrap_or(0)),
        scene.sets_any(&[key::MEMBER]),
    );
    Effect::new(move || {
        if is_asked_for.get() {
            reveal("[data-testid=histograms]");
        }
    });
    let score = Memo::new(move |_| rules.read().score);
    let bins = Memo::new(move |_| histograms(&chain.read_value(), member.get(), score.get()));
    let plot = |(which, quantity): (usize, &'static str)| {
        let svg = Memo::new(move |_| {
            bins.read()
                .as_ref()
                .map(|bins| histogram(&bins[which], quantity).into_string())
                .unwrap_or_default()
        });
        let caption = Signal::derive(move || {
            let chain = chain.read_value();
            scene.caption(
                &format!("{quantity} of right and wrong answers"),
                &chain.names[member.get()],
                chain.members.labels.len(),
                Key::HISTOGRAM,
            )
        });
        chart(
            &format!("{}-histogram", quantity.to_lowercase()),
            svg.into(),
            caption,
        )
    };
    let members = (1..)
        .map(|number: usize| number.to_string())
        .zip(chain.read_value().names.clone());
    let chosen = Signal::derive(move || (member.get() + 1).to_string());
    let contents = view! {
        {select(key::MEMBER, "Member", members.collect(), chosen, move |number| scene.navigation.set(key::MEMBER, number))}
        <p class="note">"A member can pass on only those of its mistakes that it is less sure of than its right answers. These are Figures 3 and 4 of Rosales et al., on all the test images."</p>
        <div class="thirds">
            {[(0, "Doubt"), (1, "Confidence")].map(plot)}
            <div>{table("stops", "Where the images stop", Signal::derive(move || routing.read().table()), None)}</div>
        </div>
    };
    more(
        "histograms",
        "Each member's doubt and confidence",
        is_asked_for,
        contents.into_any(),
    )
}
