//! What a model's networks give for one image.

use candor_calibration::probability::{Answer, Logits};
use serde::{Deserialize, Serialize};

/// The networks' outputs for one image. An optional part that was not run has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outputs {
    /// The first member's logits.
    pub base: Logits,
    /// How far the first member's features are from those of the training images.
    pub novelty: f32,
    pub heads: Vec<Logits>,
    /// In the order of [`Metamodel::ALL`](crate::method::Metamodel::ALL).
    pub metamodels: Vec<Logits>,
    /// The logits of the members after the first.
    pub later_members: Vec<Logits>,
    /// The logarithms of the dropout head's probabilities, averaged over its passes.
    pub mc_dropout: Option<Logits>,
}

/// The first member's view of a labelled image that it was not trained on. Calibrators and thresholds are fitted on these.
#[derive(Clone, Debug)]
pub struct HeldOut {
    pub base: Logits,
    pub novelty: f32,
    pub label: usize,
}

impl Outputs {
    /// The outputs of the first member alone.
    pub fn new(base: Logits, novelty: f32) -> Self {
        Self {
            base,
            novelty,
            heads: Vec::new(),
            metamodels: Vec::new(),
            later_members: Vec::new(),
            mc_dropout: None,
        }
    }

    /// What calibration reads of this image, whose true class is `label`.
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

    /// The largest difference from `reference`, among the parts that were run here. It is infinite if `reference` lacks one.
    pub fn distance(&self, reference: &Self) -> f32 {
        let pairs = self.parts().into_iter().zip(reference.parts());
        let distances = pairs.map(|(ours, theirs)| match ours.len() {
            0 => 0.0,
            length if length != theirs.len() => f32::INFINITY,
            _ => largest(ours.iter().zip(theirs).map(|(a, b)| a - b)),
        });
        largest(distances)
    }

    /// The size of the largest output.
    pub fn magnitude(&self) -> f32 {
        largest(self.parts().into_iter().flatten())
    }

    pub(crate) fn networks(&self) -> impl Iterator<Item = &Logits> {
        std::iter::once(&self.base)
            .chain(&self.heads)
            .chain(&self.metamodels)
            .chain(&self.later_members)
            .chain(&self.mc_dropout)
    }

    fn parts(&self) -> [Vec<f32>; 6] {
        let values =
            |networks: &[Logits]| networks.iter().flat_map(Logits::values).copied().collect();
        [
            self.base.values().to_vec(),
            vec![self.novelty],
            values(&self.heads),
            values(&self.metamodels),
            values(&self.later_members),
            values(self.mc_dropout.as_slice()),
        ]
    }
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f32::abs).fold(0.0, f32::max)
}
