//! Cascade: where the test images stop, under thresholds and rules that the visitor sets.

mod controls;
mod details;

use candor_bundle::method::Method;
use candor_calibration::cascade::{Cascade, Plan};
use candor_calibration::probability::Answer;
use candor_calibration::text::percent;
use candor_page_core::lab::headline;
use candor_page_core::record::Chain;
use candor_page_core::routing::{Routing, best_member, comparison, curve};
use candor_report::chart::{Caption, Key, Tradeoff, flow};
use leptos::prelude::*;

use super::glossary::explained;
use super::scene::Scene;
use super::widgets;
use super::widgets::diagram::{Diagram, legend};
use super::widgets::exhibits::chart;

const NO_CASCADE: &str = "A cascade needs several models. Under Import, bring another model's answers to the same images.";
const FLATTERED: &str = "These photos chose the model's own settings, so the figures here flatter it. Try tests each photo on settings that other photos chose.";

#[derive(Clone, Copy)]
struct Bench {
    scene: Scene,
    /// With its members in the order that the address asks for.
    chain: StoredValue<Chain>,
    rules: Memo<Cascade>,
    routing: Memo<Routing>,
}

pub(super) fn view(scene: Scene) -> AnyView {
    let lead = explained(
        "A cascade is a row of models. Each answers the images that it is sure of, and passes the rest on.",
    );
    let heading = widgets::heading(
        "Who should get the hard images?",
        lead,
        scene.app.run_picker(),
    );
    let contents = with_bench(scene, |bench| {
        (bench.view(().into_any()), details::members(bench)).into_any()
    });
    (heading, contents).into_any()
}

/// The view without its heading, for a lesson.
pub(super) fn bench(scene: Scene, finding: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    with_bench(scene, move |bench| bench.view(finding()))
}

/// Draws `contents` anew for another order of the members.
fn with_bench(scene: Scene, contents: impl Fn(Bench) -> AnyView + Send + 'static) -> AnyView {
    let order = scene.setting(|settings| settings.order.clone());
    let draw = move || {
        let order = order.get();
        untrack(|| Bench::new(scene, &order).map_or_else(|| scene.lacking(NO_CASCADE), &contents))
    };
    draw.into_any()
}

impl Bench {
    fn new(scene: Scene, order: &[usize]) -> Option<Self> {
        let chain = StoredValue::new(scene.run.record().chain.as_ref()?.in_order(order));
        let rules = scene.setting(move |settings| {
            settings
                .cascade
                .clone()
                .unwrap_or_else(|| chain.read_value().rules.clone())
        });
        let routing = Memo::new(move |_| Routing::new(&chain.read_value(), &rules.read()));
        Some(Self {
            scene,
            chain,
            rules,
            routing,
        })
    }

    fn method(self) -> String {
        format!(
            "Cascade of {}",
            self.chain.read_value().names.join(", then ")
        )
    }

    /// A chart's file says how sure each member had to be, and what came of it.
    fn caption(self, title: &'static str, key: Key) -> Signal<Caption> {
        Signal::derive(move || {
            let (chain, rules) = (self.chain.read_value(), self.rules.read());
            let rule = |(member, name)| {
                format!(
                    "{name} answers {}.",
                    controls::rule_in_words(&rules, member)
                )
            };
            let findings = chain
                .names
                .iter()
                .enumerate()
                .map(rule)
                .chain([comparison(&self.routing.read().point, &best_member(&chain))]);
            Caption {
                findings: findings.collect(),
                ..self
                    .scene
                    .caption(title, &self.method(), chain.members.labels.len(), key)
            }
        })
    }

    fn view(self, finding: AnyView) -> AnyView {
        const STOPS: &str = "Where the images stop";
        let Self { chain, routing, .. } = self;
        let svg = Memo::new(move |_| flow(&routing.read().stops).into_string());
        let cost = move || routing.read().members_asked;
        view! {
            <div class="bench">
                {self.tradeoff()}
                <section class="card controls" aria-label="Settings">{controls::thresholds(self)}</section>
                <section class="card panel">
                    <h3>{STOPS}</h3>
                    <p class="note about">{explained(&chain.read_value().description)}</p>
                    {chart("flow", svg.into(), self.caption(STOPS, Key::FLOW))}
                    <p data-testid="cost" data-value=cost><b>{move || format!("{:.2}", cost())}</b> " members are asked about each image, on average."</p>
                </section>
                <div class="aside">{finding} {controls::rules(self)}</div>
            </div>
            {self.calibration()}
            {widgets::folded("unsure", "The unsure answers that get through", move || details::unsure(self))}
        }
        .into_any()
    }

    fn calibration(self) -> AnyView {
        let Self {
            scene,
            chain,
            rules,
            routing,
        } = self;
        let score = move |answers: &[Answer]| {
            let record = scene.run.record();
            headline(answers, &record.labels, record.bins)
        };
        // A cascade of independent members was calibrated as a whole, but only for the run's own rules.
        let is_calibrated = chain.read_value().routed.is_some();
        let figures = Memo::new(move |_| {
            let (record, is_own) = (
                scene.run.record(),
                *rules.read() == chain.read_value().rules,
            );
            match record
                .position(&Method::Cascade.to_string())
                .filter(|_| is_calibrated && is_own)
            {
                Some(recorded) => score(&record.methods[recorded].answers),
                None => score(&routing.read().answers),
            }
        });
        let source = match is_calibrated {
            true => {
                "With the model's own settings, the cascade is calibrated as a whole. With others, each answer is as sure as the member that gave it. "
            }
            false => "Each answer is as sure as the member that gave it. ",
        };
        let alone = score(&chain.read_value().members.answers(&Plan::Alone(0))).map(|all| {
            format!(
                "{} alone is right on {}, with an average gap of {}.",
                chain.read_value().names[0],
                percent(all.accuracy),
                percent(all.equal_width.ece)
            )
        });
        view! {
            <section class="card own">
                <div class="stack">
                    <h3>"Is the cascade right as often as it says?"</h3>
                    <p class="note">{explained(source)} {alone}</p>
                    {legend()}
                </div>
                <div>{Diagram::plain("cascade", figures, move || [self.method(), scene.run.record().dataset.clone()]).view()}</div>
            </section>
        }
        .into_any()
    }

    fn tradeoff(self) -> AnyView {
        let Self {
            chain,
            rules,
            routing,
            ..
        } = self;
        let kind = Memo::new(move |_| rules.with(|rules| (rules.score, rules.consensus)));
        let curves = Memo::new(move |_| {
            kind.with(|&(score, consensus)| [curve(&chain.read_value(), score, consensus)])
        });
        let (alone, best) = chain.with_value(|chain| (chain.members.alone(), best_member(chain)));
        let svg = Memo::new(move |_| {
            let (chain, routing) = (chain.read_value(), routing.read());
            let is_own = *rules.read() == chain.rules;
            let plot = Tradeoff {
                cost: chain.cost_title(),
                curves: &*curves.read(),
                alone: chain.names.iter().cloned().zip(&alone).collect(),
                chosen: (
                    if is_own {
                        "The cascade"
                    } else {
                        "Your cascade"
                    },
                    &routing.point,
                ),
                caption: Vec::new(),
            };
            plot.render().into_string()
        });
        view! {
            <section class="card panel">
                <h3>"Does it pay?"</h3>
                <p data-testid="tradeoff" data-value=move || routing.read().point.cost>{move || comparison(&routing.read().point, &best)}</p>
                {chart("accuracy-cost", svg.into(), self.caption("Accuracy and work", Key::TRADEOFF))}
                {chain.read_value().is_flattered.then(|| view! { <p class="note">{FLATTERED}</p> })}
            </section>
        }
        .into_any()
    }
}
