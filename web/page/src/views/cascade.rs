//! Cascade: where the test images stop, under thresholds and rules that the visitor sets.

use candor_bundle::method::Method;
use candor_calibration::cascade::{Cascade, Consensus, Plan, Score};
use candor_calibration::probability::Answer;
use candor_calibration::text::{count, percent};
use candor_page_core::key;
use candor_page_core::lab::headline;
use candor_page_core::record::Chain;
use candor_page_core::routing::{Routing, comparison, curve, histograms};
use candor_page_core::settings::{CONSENSUS_RULES, SCORES};
use candor_report::chart::{Tradeoff, flow, histogram};
use leptos::prelude::*;

use super::glossary::Term;
use super::scene::Scene;
use super::widgets::controls::{Slider, select};
use super::widgets::diagram::{Diagram, legend};
use super::widgets::exhibits::{chart, table};
use super::widgets::{self, pictures::gallery};

const NO_CASCADE: &str =
    "A cascade needs several models. Under Yours, choose several prediction files at once.";
const FLATTERED: &str = "These photos chose the run's own settings, so the figures here flatter it. Try and the report test each photo on settings that others chose.";
const NONE_BY_THIS_SCORE: &str = "Measured as 1 − confidence, doubt lets no answer through for being unsure. Choose the paper's score to see some.";
const NONE_AT_THESE_THRESHOLDS: &str =
    "None does at these thresholds. With few classes, a confidence is seldom low enough.";

#[derive(Clone, Copy)]
struct Bench {
    scene: Scene,
    chain: StoredValue<Chain>,
    rules: Memo<Cascade>,
    routing: Memo<Routing>,
}

pub(super) fn view(scene: Scene) -> AnyView {
    let lead = view! { "In a " {Term::Cascade.said("cascade")} ", each member answers the images that it is sure of, and passes the others on." };
    let heading = widgets::heading(
        "Who should get the hard images?",
        lead.into_any(),
        scene.app.run_picker(),
    );
    let contents = Bench::new(scene).map(|bench| {
        let histograms = widgets::folded(
            "histograms",
            "Each member's doubt and confidence",
            move || bench.histograms(),
        );
        (bench.view(().into_any()), histograms).into_any()
    });
    (
        heading,
        contents.unwrap_or_else(|| scene.lacking(NO_CASCADE)),
    )
        .into_any()
}

/// The view without its heading, for a lesson. `finding` goes under the first row.
pub(super) fn bench(scene: Scene, finding: AnyView) -> AnyView {
    Bench::new(scene).map_or_else(|| scene.lacking(NO_CASCADE), |bench| bench.view(finding))
}

impl Bench {
    fn new(scene: Scene) -> Option<Self> {
        let chain = StoredValue::new(scene.run.record().chain.clone()?);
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

    fn view(self, finding: AnyView) -> AnyView {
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
                "With the run's own settings, the cascade is calibrated as a whole. With others, each answer has its member's confidence. "
            }
            false => "Each answer has the confidence of the member that gave it. ",
        };
        let alone = score(&chain.read_value().members.answers(&Plan::Alone(0)));
        let alone = alone.map(|all| {
            format!(
                "{} alone: accuracy {}, ECE {}.",
                chain.read_value().names[0],
                percent(all.accuracy),
                percent(all.equal_width.ece),
            )
        });
        let svg = Memo::new(move |_| flow(&routing.read().stops).into_string());
        let cost = move || routing.read().members_asked;
        view! {
            <div class="bench">
                {self.tradeoff()}
                <section class="card panel">
                    <h3>"Where the images stop"</h3>
                    <p class="note about">{chain.read_value().description.clone()}</p>
                    <div>{chart("flow", svg.into())}</div>
                    <ul class="legend">
                        <li><span class="swatch right"></span>"Right"</li>
                        <li><span class="swatch wrong"></span>"Wrong"</li>
                        <li><span class="swatch stream"></span>"Passed on"</li>
                    </ul>
                    <p data-testid="cost" data-value=cost><b>{move || format!("{:.2}", cost())}</b> " members are asked about each image, on average."</p>
                </section>
                <section class="card controls" aria-label="Settings">{self.controls()}</section>
            </div>
            {finding}
            <section class="card own">
                <div class="stack">
                    <h3>"Can its confidence be trusted?"</h3>
                    <p class="note">{source} {alone}</p>
                    {legend()}
                </div>
                <div>{Diagram::plain("cascade", figures).view()}</div>
            </section>
            {widgets::folded("unsure", "The unsure answers that get through", move || self.unsure())}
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
        let alone = chain.read_value().members.alone();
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
                <p class="note about">"The line is the cascade, as its members allow less and less doubt. Higher and further left is better."</p>
                <div>{chart("accuracy-cost", svg.into())}</div>
                <p data-testid="tradeoff" data-value=move || routing.read().point.cost>{move || comparison(&chain.read_value(), &routing.read().point)}</p>
                {chain.read_value().is_flattered.then(|| view! { <p class="note">{FLATTERED}</p> })}
            </section>
        }
        .into_any()
    }

    fn controls(self) -> AnyView {
        let Self {
            scene,
            chain,
            rules,
            routing,
        } = self;
        let threshold = |(member, name): (usize, String)| {
            let slider = Slider {
                key: key::of_threshold(member),
                label: format!("Doubt allowed: {name}"),
                range: 0.0..=1.0,
                step: 0.01,
                state: Memo::new(move |_| {
                    let threshold = rules.read().thresholds[member].get();
                    (threshold, format!("{threshold:.2}"))
                }),
            };
            slider.plain(scene.navigation)
        };
        let names = chain.read_value().names.clone();
        let very_unsure = move || {
            let images = routing.read().very_unsure.len();
            let right = count(routing.read().very_unsure_right(&scene.run.record().labels));
            (rules.read().score == Score::Paper).then(|| view! {
                <p data-testid="very-unsure" data-value=images><b>{count(images)}</b> " answers get through for being very unsure, and " {right} " of them are right."</p>
            })
        };
        view! {
            {names.into_iter().enumerate().map(threshold).collect_view()}
            <p class="note" hidden=move || rules.read().consensus != Consensus::Last>"The last member answers whatever its doubt, so its slider changes no answer."</p>
            {self.rule(key::SCORE, "Doubt is", SCORES, |rules| rules.score)}
            {self.rule(key::CONSENSUS, "If none is sure, ask", CONSENSUS_RULES, |rules| rules.consensus)}
            {very_unsure}
        }
        .into_any()
    }

    fn rule<T: PartialEq + Copy + Send + Sync + 'static>(
        self,
        key: &'static str,
        label: &str,
        choices: [(T, &'static str, &'static str); 2],
        of: fn(&Cascade) -> T,
    ) -> AnyView {
        let chosen = Signal::derive(move || {
            let chosen = choices
                .iter()
                .filter(|choice| choice.0 == self.rules.with(of));
            chosen.map(|choice| choice.1).collect()
        });
        let options = choices.map(|(_, id, title)| (id.to_owned(), title.to_owned()));
        select(key, label, options.into(), chosen, move |id| {
            self.scene.navigation.set(key, id)
        })
    }

    fn unsure(self) -> AnyView {
        let Self {
            scene,
            rules,
            routing,
            ..
        } = self;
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
                "The paper's score takes a very low confidence for low doubt. It accepts {} such answers, and {} of them are right.",
                count(images),
                count(routing.read().very_unsure_right(&scene.run.record().labels)),
            ),
        };
        view! { <p class="sentence">{sentence}</p> {gallery(scene.run, images)} }.into_any()
    }

    fn histograms(self) -> AnyView {
        let Self {
            scene,
            chain,
            rules,
            routing,
        } = self;
        let member = scene.setting(|settings| settings.member);
        let score = Memo::new(move |_| rules.read().score);
        let bins = Memo::new(move |_| histograms(&chain.read_value(), member.get(), score.get()));
        let plot = |(which, quantity): (usize, &'static str)| {
            let svg = Signal::derive(move || {
                bins.read()
                    .as_ref()
                    .map(|bins| histogram(&bins[which], quantity).into_string())
                    .unwrap_or_default()
            });
            view! { <div>{chart(&format!("{}-histogram", quantity.to_lowercase()), svg)}</div> }
        };
        let members = (1..)
            .map(|number: usize| number.to_string())
            .zip(chain.read_value().names.clone());
        let chosen = Signal::derive(move || (member.get() + 1).to_string());
        view! {
            {select(key::MEMBER, "Member", members.collect(), chosen, move |number| scene.navigation.set(key::MEMBER, number))}
            <p class="note">"Figures 3 and 4 of Rosales et al., here on all the test images. A threshold can keep out only the wrong answers that lie apart from the right ones."</p>
            <div class="thirds">
                {[(0, "Doubt"), (1, "Confidence")].map(plot)}
                <div>{table("stops", "Where the images stop", Signal::derive(move || routing.read().table()), None)}</div>
            </div>
            <ul class="legend">
                <li><span class="swatch right"></span>"Right"</li>
                <li><span class="swatch wrong"></span>"Wrong"</li>
            </ul>
        }
        .into_any()
    }
}
