//! The twin of [`Cascade::route`](candor_calibration::cascade::Cascade::route). A later member runs only if an image reaches it.

use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::postprocessing::Judge;
use candor_calibration::calibrators::Calibrator;
use candor_calibration::cascade::{Consensus, Score};
use candor_calibration::graph::Predictions;
use candor_nets::{OutputValues, SteppedModel};
use candor_onnx::{Operator, Value};

use crate::pictures::Squares;

/// The logits and the novelty that a judge reads, with one row for each image.
#[derive(Clone)]
pub(crate) struct Evidence {
    pub(crate) logits: Value,
    pub(crate) novelty: Value,
}

/// What one member makes of each image.
#[derive(Clone)]
struct Opinions {
    /// An independent member's logits are scaled, and its novelty is in the last member's units.
    evidence: Evidence,
    score: Value,
}

impl Evidence {
    pub(crate) fn of(outputs: &OutputValues) -> Self {
        Self {
            logits: outputs.members[0].clone(),
            novelty: outputs.novelty.clone(),
        }
    }

    pub(crate) fn is_none_of_these(&self, judge: Judge) -> Value {
        self.novelty.exceeds(f64::from(judge.novelty_threshold()))
    }
}

/// The answering member's logits, and the novelty of the last that was asked. `first` holds the first step's outputs.
pub(crate) fn routed(
    manifest: &Manifest,
    networks: &SteppedModel,
    first: &OutputValues,
    squares: &Squares,
) -> Evidence {
    let (rules, start) = (&manifest.decision.cascade, Evidence::of(first));
    let is_unsure = |own: &Opinions, member: usize| {
        own.score
            .exceeds(rules.thresholds[member].get() + f64::EPSILON)
    };
    let mut standing = opinions(manifest, 0, &start);
    let mut moves_on = is_unsure(&standing, 0);
    for member in 1..rules.thresholds.len() {
        let asked = match first.members.get(member) {
            // It reads the first member's layers, which have run for the whole batch.
            Some(logits) => [logits.clone(), start.novelty.clone()],
            None => {
                let rows = Operator::new("NonZero")
                    .of(&[&moves_on.reshape(&[-1])])
                    .reshape(&[-1, 1]);
                let few = squares.gather(&rows.reshape(&[-1]));
                let own = Evidence::of(
                    &networks.graph(member, &|preprocessing| few.input(preprocessing)),
                );
                [(&start.logits, own.logits), (&start.novelty, own.novelty)]
                    .map(|(all, own)| Operator::new("ScatterND").of(&[all, &rows, &own]))
            }
        };
        // The rows of the images that have been answered are filled in, and never read.
        let is_needed = moves_on.select(1.0, 0.0).sum(0).exceeds(0.0).reshape(&[]);
        let [logits, novelty] =
            is_needed.choose(asked, [start.logits.clone(), start.novelty.clone()]);
        let own = opinions(manifest, member, &Evidence { logits, novelty });
        let answers = match rules.consensus {
            Consensus::Last => moves_on.clone(),
            Consensus::MostConfident => moves_on.and(
                is_unsure(&own, member)
                    .negated()
                    .or(standing.score.exceeds(&own.score)),
            ),
        };
        standing = Opinions {
            evidence: Evidence {
                logits: answers.select(&own.evidence.logits, standing.evidence.logits),
                novelty: moves_on.select(&own.evidence.novelty, standing.evidence.novelty),
            },
            score: answers.select(&own.score, standing.score),
        };
        moves_on = moves_on.and(is_unsure(&own, member));
    }
    standing.evidence
}

/// Only independent members are calibrated, and pass on what they find strange.
fn opinions(manifest: &Manifest, member: usize, raw: &Evidence) -> Opinions {
    let (postprocessor, classes) = (manifest.postprocessor(), manifest.classes.len());
    let (mut evidence, mut answers) = (raw.clone(), Predictions::of_logits(&raw.logits, classes));
    if postprocessor.has_own_judge(Method::Cascade) {
        let last = manifest.architecture.members.len() - 1;
        let [judge, last_judge] =
            [member, last].map(|member| postprocessor.judge(Method::of_member(member)));
        answers = judge
            .fitted(Calibrator::Assessor)
            .graph(&raw.logits, classes);
        evidence.logits = &raw.logits / judge.temperature().get();
        if member < last {
            let is_strange = raw.is_none_of_these(judge);
            answers.confidence = is_strange.select(0.0, answers.confidence);
            answers.doubt = is_strange.select(1.0, answers.doubt);
            let [own, limit] =
                [judge, last_judge].map(|judge| f64::from(judge.novelty_threshold()));
            evidence.novelty = (&raw.novelty / own * limit).min(limit);
        }
    }
    let score = match manifest.decision.cascade.score {
        Score::Paper => answers.confidence.min(answers.doubt),
        Score::OneMinusP => answers.doubt,
    };
    Opinions { evidence, score }
}
