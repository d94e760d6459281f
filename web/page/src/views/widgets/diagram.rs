//! A reliability diagram with its figures.

use candor_calibration::metrics::Headline;
use candor_calibration::probability::Fraction;
use candor_calibration::text::{percent, percent_range};
use candor_page_core::lab::{diagram_caption, verdict};
use candor_report::chart::{Key, Mark, uncaptioned_diagram};
use leptos::prelude::*;

use super::exhibits::{self, chart_downloads, pointed_at};
use crate::views::glossary::{Term, term};

pub(crate) struct Diagram {
    /// The start of its parts' test ids.
    pub(crate) name: &'static str,
    /// There is none until there are answers.
    pub(crate) headline: Memo<Option<Headline>>,
    /// The method's name and the data's, for its downloads.
    pub(crate) source: Signal<[String; 2]>,
    pub(crate) mark: Signal<Option<Mark>>,
    /// Gets the bin that was clicked.
    pub(crate) pick: Option<Callback<usize>>,
}

impl Diagram {
    pub(crate) fn plain(
        name: &'static str,
        headline: Memo<Option<Headline>>,
        source: impl Fn() -> [String; 2] + Send + Sync + 'static,
    ) -> Self {
        let (mark, pick) = (Signal::stored(None), None);
        Self {
            name,
            headline,
            source: Signal::derive(source),
            mark,
            pick,
        }
    }

    pub(crate) fn view(self) -> AnyView {
        let Self {
            name,
            headline,
            source,
            mark,
            pick,
        } = self;
        let caption =
            Signal::derive(move || diagram_caption(headline.read().as_ref(), source.get()));
        let svg = Memo::new(move |_| {
            let draw = |headline| uncaptioned_diagram(headline, mark.read().as_ref()).into_string();
            headline.read().as_ref().map(draw).unwrap_or_default()
        });
        let on_click = move |event| {
            let confidence = pointed_at(&event).and_then(|share| Fraction::try_from(share).ok());
            let bins = headline
                .read_untracked()
                .as_ref()
                .map(|all| all.reliability.bin_count());
            if let (Some(pick), Some(confidence), Some(bins)) = (pick, confidence, bins) {
                pick.run(bins.index_of(confidence));
            }
        };
        view! {
            <div class="reliability" hidden=move || headline.read().is_none()>
                <div class="chart" class:pickable=pick.is_some() data-testid=format!("{name}-diagram") on:click=on_click inner_html=svg></div>
                <p class="says" data-testid=format!("{name}-verdict")>{move || headline.read().as_ref().map(verdict)}</p>
                {figures(name, headline)}
                {chart_downloads(&format!("{name}-diagram"), svg.into(), caption)}
            </div>
        }
        .into_any()
    }
}

fn figures(name: &'static str, headline: Memo<Option<Headline>>) -> AnyView {
    let figure = move |id: &str, title: AnyView, of: fn(&Headline) -> (f64, String)| {
        let shown = Memo::new(move |_| headline.read().as_ref().map(of));
        let value = move || shown.read().as_ref().map(|(value, _)| *value);
        view! {
            <div>
                <dt>{title}</dt>
                <dd class="value" data-testid=format!("{name}-{id}") data-value=value>{move || value().map(percent)}</dd>
                <dd class="note">{move || shown.get().map(|(_, range)| range)}</dd>
            </div>
        }
    };
    view! {
        <dl class="figures">
            {figure("accuracy", "Right".into_any(), |all| (all.accuracy, percent_range(all.accuracy_interval)))}
            {figure("ece", term(Term::Ece, "Average gap"), |all| (all.equal_width.ece, percent_range(all.ece_interval)))}
            {figure("noise-floor", term(Term::NoiseFloor, "Gap by luck"), |all| (all.noise_floor.median, format!("up to {}", percent(all.noise_floor.p95))))}
        </dl>
    }
    .into_any()
}

/// One serves all the diagrams of a view.
pub(crate) fn legend() -> AnyView {
    view! {
        <div class="key">
            {exhibits::key(Key::RELIABILITY)}
            <p class="note">{term(Term::Diagram, "How to read the chart")} " and " {term(Term::Interval, "the ranges")}</p>
        </div>
    }
    .into_any()
}
