//! From the networks' logits for one image to each method's answer.

use serde::{Deserialize, Serialize};

use crate::cascade::Cascade;
use crate::combiners::{average, vote};
use crate::method::{Metamodel, Method};
use crate::probability::{Answer, Logits, Probabilities};
use crate::temperature::Temperature;

/// What methods need besides logits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub temperature: Temperature,
    pub cascade: Cascade,
}

/// Every network's logits for one image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// The base model, which is also the cascade's first member.
    pub base: Logits,
    pub heads: Vec<Logits>,
    pub metamodels: [Logits; Metamodel::ALL.len()],
    /// The cascade's members after the first.
    pub later_members: Vec<Logits>,
}

impl Outputs {
    /// `method` must be one of this run's.
    pub fn answer(&self, method: Method, rules: &Rules) -> Answer {
        match method {
            Method::Vote => vote(&self.head_probabilities()),
            _ => self.probabilities(method, rules).top(),
        }
    }

    /// The distribution behind a method's answer. A vote's is the heads' mean.
    pub fn probabilities(&self, method: Method, rules: &Rules) -> Probabilities {
        match method {
            Method::Base => self.base.softmax(),
            Method::Head(number) => self.heads[number.get() - 1].softmax(),
            Method::Average | Method::Vote => average(&self.head_probabilities()),
            Method::Metamodel(kind) => self.metamodels[kind as usize].softmax(),
            Method::Cascade => match rules.cascade.route(&self.member_answers()).member() {
                0 => self.base.softmax(),
                member => self.later_members[member - 1].softmax(),
            },
            Method::Temperature => rules.temperature.apply(&self.base),
        }
    }

    /// What each member of the cascade would answer.
    pub fn member_answers(&self) -> Vec<Answer> {
        let members = std::iter::once(&self.base).chain(&self.later_members);
        members.map(|logits| logits.softmax().top()).collect()
    }

    /// The largest difference between two matching logits, or infinity if the shapes differ.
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

    fn flattened(&self) -> Vec<f32> {
        let networks = std::iter::once(&self.base)
            .chain(&self.heads)
            .chain(&self.metamodels)
            .chain(&self.later_members);
        networks.flat_map(Logits::values).copied().collect()
    }

    fn head_probabilities(&self) -> Vec<Probabilities> {
        self.heads.iter().map(Logits::softmax).collect()
    }
}
