//! The second paper's experiment: several cascades, each under every threshold and consensus rule.

use anyhow::Result;
use candor_calibration::cascade::{Cascade, Consensus, Score};
use candor_calibration::comparison::{Gain, accuracy_gain};
use candor_calibration::metrics::{BinCount, Reliability};
use candor_calibration::probability::{Answer, Fraction};
use candor_nets::{Network, Weights};
use candor_training::{CascadeSettings, Depths, Sharing, TrainingSet, train_later_members};
use serde::Serialize;

use super::Baseline;
use crate::io::wording::joined;
use crate::recipe::SweepRecipe;
use crate::run::figures::Figures;

#[derive(Serialize)]
pub(crate) struct Sweep {
    /// The base model first, and each later member once.
    pub(crate) members: Vec<SweptMember>,
    pub(crate) routes: Vec<Route>,
    /// The position of the route that was most accurate on the validation images.
    pub(crate) chosen: usize,
}

#[derive(Serialize)]
pub(crate) struct SweptMember {
    pub(crate) training_thresholds: Vec<Fraction>,
    #[serde(flatten)]
    pub(crate) training: TrainingSet,
    /// Its own, if it answered every test image.
    pub(crate) accuracy: f64,
    /// The training images, by their score and by their confidence.
    #[serde(skip)]
    pub(crate) histograms: [Reliability; 2],
    #[serde(skip)]
    on_validation: Vec<Answer>,
    #[serde(skip)]
    on_test: Vec<Answer>,
    #[serde(skip)]
    parameters: usize,
}

/// One cascade under one threshold and one consensus rule.
#[derive(Serialize)]
pub(crate) struct Route {
    #[serde(flatten)]
    pub(crate) figures: Figures,
    pub(crate) training_thresholds: Vec<Fraction>,
    pub(crate) threshold: Fraction,
    pub(crate) consensus: Consensus,
    pub(crate) validation_accuracy: f64,
    /// How much more accurate it is than the base model.
    pub(crate) accuracy_gain: Gain,
    pub(crate) answered_by_member: Vec<usize>,
    pub(crate) accepted_as_very_unsure: usize,
}

pub(super) fn measure(
    baseline: &Baseline,
    recipe: &SweepRecipe,
    cascade: &CascadeSettings,
) -> Result<Sweep> {
    let (base, score) = (baseline.base, cascade.routing.score);
    let first_set = TrainingSet::whole(base.train.features.labels());
    let mut first = examine(
        baseline,
        score,
        "member 1",
        &base.classifier(),
        Sharing::Encoder,
        first_set,
    )?;
    first.parameters = base.parameters();
    let (mut members, mut routes) = (vec![first], Vec::<Route>::new());

    for thresholds in &recipe.training_thresholds {
        let settings = CascadeSettings {
            training_thresholds: thresholds.clone(),
            ..cascade.clone()
        };
        for (level, member) in train_later_members(baseline.fitter, &settings, base)?
            .iter()
            .enumerate()
        {
            let training_thresholds = thresholds[..=level].to_vec();
            if members
                .iter()
                .all(|known| known.training_thresholds != training_thresholds)
            {
                let (label, network) = (&member.label, &member.fitted.network);
                let examined = examine(
                    baseline,
                    score,
                    label,
                    network,
                    cascade.sharing,
                    member.training_set,
                )?;
                members.push(SweptMember {
                    training_thresholds,
                    ..examined
                });
            }
        }
        let chain = Vec::from_iter(
            members
                .iter()
                .filter(|member| thresholds.starts_with(&member.training_thresholds)),
        );
        for &threshold in &recipe.thresholds {
            for consensus in [Consensus::MostConfident, Consensus::Last] {
                routes.push(route(baseline, score, &chain, threshold, consensus)?);
            }
        }
    }
    // Reversed, so that ties go to the earliest.
    let accuracy = |route: &usize| routes[*route].validation_accuracy;
    let chosen = (0..routes.len())
        .rev()
        .max_by(|a, b| accuracy(a).total_cmp(&accuracy(b)))
        .unwrap_or_default();
    Ok(Sweep {
        members,
        routes,
        chosen,
    })
}

/// Asks one member about every training, validation and test image.
fn examine(
    baseline: &Baseline,
    score: Score,
    label: &str,
    network: &Network,
    sharing: Sharing,
    training: TrainingSet,
) -> Result<SweptMember> {
    let answers = |split, depths: &Depths| {
        baseline.fitter.answers(
            &format!("Asking {label}, {split}"),
            network,
            depths.for_member(sharing),
        )
    };
    let (train, validation) = (
        answers("training", &baseline.base.train)?,
        answers("validation", baseline.validation)?,
    );
    let test = answers("test", &baseline.test)?;
    Ok(SweptMember {
        training_thresholds: Vec::new(),
        training,
        accuracy: Reliability::of_answers(&test, baseline.scorer().labels, BinCount::default())?
            .accuracy(),
        histograms: score.histograms(&train, baseline.base.train.features.labels())?,
        on_validation: validation,
        on_test: test,
        parameters: network.parameters(),
    })
}

fn route(
    baseline: &Baseline,
    score: Score,
    chain: &[&SweptMember],
    threshold: Fraction,
    consensus: Consensus,
) -> Result<Route> {
    let cascade = Cascade {
        score,
        consensus,
        thresholds: vec![threshold; chain.len()],
    };
    let by_image = |answers: fn(&SweptMember) -> &[Answer]| {
        let of_image =
            |image: usize| Vec::from_iter(chain.iter().map(|member| answers(member)[image]));
        Vec::from_iter((0..answers(chain[0]).len()).map(of_image))
    };
    let (validation, test) = (
        by_image(|member| &member.on_validation),
        by_image(|member| &member.on_test),
    );
    let routed = |images: &[Vec<Answer>]| {
        Vec::from_iter(images.iter().map(|members| cascade.answer(members)))
    };
    let on_validation = Reliability::of_answers(
        &routed(&validation),
        baseline.validation.features.labels(),
        BinCount::default(),
    )?;

    let training_thresholds = chain[chain.len() - 1].training_thresholds.clone();
    let trained_at = |separator| joined(&training_thresholds, separator);
    let (at, rule) = (threshold.get(), consensus.to_string());
    let name = format!(
        "cascade-{}-at-{at}-{}",
        trained_at("-"),
        rule.replace(' ', "-")
    );
    let title = format!("Trained at {}, run at {at}, {rule}", trained_at(" and "));
    let parameters = chain.iter().map(|member| member.parameters).sum();
    let figures = baseline
        .scorer()
        .of_answers(&name, &title, &routed(&test))?
        .with_parameters(parameters);
    Ok(Route {
        accuracy_gain: accuracy_gain(
            &figures.answers,
            &chain[0].on_test,
            baseline.scorer().labels,
        ),
        figures,
        training_thresholds,
        threshold,
        consensus,
        validation_accuracy: on_validation.accuracy(),
        answered_by_member: cascade.answered_by_member(&test),
        accepted_as_very_unsure: test
            .iter()
            .filter(|members| cascade.accepts_as_very_unsure(members))
            .count(),
    })
}
