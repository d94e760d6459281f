//! From the networks' logits for one image to each method's answer.

use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::method::{Metamodel, Method};
use crate::rules::{HeldOut, Rules};
use candor_calibration::combiners::{average, vote};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Logits, Probabilities};

/// Every network's output for one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// The base model, which is also the cascade's first member.
    pub base: Logits,
    pub heads: Vec<Logits>,
    pub metamodels: [Logits; Metamodel::ALL.len()],
    /// The cascade's members after the first.
    pub later_members: Vec<Logits>,
    /// The logarithms of the dropout head's probabilities, averaged over its passes.
    pub mc_dropout: Logits,
    /// How far the base model's features are from those of the training images.
    pub novelty: f32,
}

impl Outputs {
    /// `method` must be one of this run's.
    pub fn answer(&self, method: Method, rules: &Rules) -> Answer {
        self.prediction(method, rules).answer
    }

    /// A method's answer with the scores behind it. A vote's are the heads' mean.
    pub fn prediction(&self, method: Method, rules: &Rules) -> Prediction {
        let logits = match method {
            Method::Base => &self.base,
            Method::Head(number) => &self.heads[number.get() - 1],
            Method::Metamodel(kind) => &self.metamodels[kind as usize],
            Method::Cascade => match rules.cascade.route(&self.member_answers()).member() {
                0 => &self.base,
                member => &self.later_members[member - 1],
            },
            Method::McDropout => &self.mc_dropout,
            Method::Average => return average(&self.head_probabilities()).into(),
            Method::Vote => {
                let heads = self.head_probabilities();
                return Prediction::for_class(vote(&heads).class, average(&heads));
            }
            Method::Calibrated(calibrator) => return rules.calibrate(&self.base, calibrator),
        };
        logits.clone().into()
    }

    /// The base model's probabilities after temperature scaling, which conformal sets are drawn from.
    pub fn scaled(&self, rules: &Rules) -> Probabilities {
        rules.temperature().apply(&self.base)
    }

    /// Whether the image is so unlike the training images that no calibration applies. It changes no answer.
    pub fn is_none_of_these(&self, rules: &Rules) -> bool {
        rules.flags(self.novelty)
    }

    /// Whether `class` may stand as the answer without a person's review. Only the assessor's own can.
    pub fn accepts(&self, class: usize, rules: &Rules) -> bool {
        let assessed = rules.assess(&self.base, self.novelty).zip(rules.abstention);
        assessed.is_some_and(|(own, rule)| own.class == class && own.confidence >= rule.threshold)
    }

    pub fn held_out(&self, label: usize) -> HeldOut {
        HeldOut {
            base: self.base.clone(),
            novelty: self.novelty,
            label,
        }
    }

    /// What each member of the cascade would answer.
    pub fn member_answers(&self) -> Vec<Answer> {
        let members = std::iter::once(&self.base).chain(&self.later_members);
        members.map(|logits| logits.softmax().top()).collect()
    }

    /// The largest difference between two matching numbers, or infinity if the shapes differ.
    pub fn distance(&self, other: &Self) -> f32 {
        let (ours, theirs) = (self.flattened(), other.flattened());
        if ours.len() != theirs.len() {
            return f32::INFINITY;
        }
        let differences = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs());
        differences.fold(0.0, f32::max)
    }

    /// The size of the largest logit.
    pub fn magnitude(&self) -> f32 {
        self.flattened()
            .into_iter()
            .map(f32::abs)
            .fold(0.0, f32::max)
    }

    /// Whether such networks could have given it.
    pub(crate) fn fits(&self, architecture: &Architecture, classes: usize) -> bool {
        self.heads.len() == architecture.heads
            && 1 + self.later_members.len() == architecture.cascade_members
            && self
                .networks()
                .all(|logits| logits.values().len() == classes)
    }

    fn networks(&self) -> impl Iterator<Item = &Logits> {
        std::iter::once(&self.base)
            .chain(&self.heads)
            .chain(&self.metamodels)
            .chain(&self.later_members)
            .chain([&self.mc_dropout])
    }

    fn flattened(&self) -> Vec<f32> {
        let logits = self.networks().flat_map(Logits::values).copied();
        logits.chain([self.novelty]).collect()
    }

    fn head_probabilities(&self) -> Vec<Probabilities> {
        self.heads.iter().map(Logits::softmax).collect()
    }
}
