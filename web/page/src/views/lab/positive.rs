//! The probability of one of two classes, in a visitor's file and after a correction.

use candor_protocol::predictions::ClassChart;
use candor_report::chart::{Caption, Key};
use leptos::prelude::*;

use crate::views::scene::Scene;
use crate::views::widgets::exhibits::{self, chart_downloads};

pub(super) fn view(scene: Scene) -> Option<AnyView> {
    let positive = scene.run.positive.get_value()?;
    let card = |(chart, name): (ClassChart, &'static str)| {
        let caption = scene.caption(
            &positive.title,
            &chart.method,
            scene.run.record().labels.len(),
            Key::CLASS,
        );
        let caption = Caption {
            findings: vec![chart.verdict.clone()],
            ..caption
        };
        let downloads = chart_downloads(
            name,
            Signal::stored(chart.svg.clone()),
            Signal::stored(caption),
        );
        view! {
            <section class="card panel">
                <h3>{chart.method}</h3>
                <div class="reliability"><div class="chart" inner_html=chart.svg></div> <p class="note" data-testid=name>{chart.verdict}</p> {downloads}</div>
            </section>
        }
        .into_any()
    };
    let cards = Vec::from_iter(
        positive
            .charts
            .iter()
            .cloned()
            .zip(["positive-given", "positive-corrected"])
            .map(card),
    );
    let view = view! {
        <h3 class="part">{positive.title}</h3>
        <div class="halves">{cards}</div>
        {exhibits::key(Key::CLASS)}
        <h3 class="part">"How sure it is of its answers"</h3>
    };
    Some(view.into_any())
}
