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
    /// The logits of the members after the first, as far as they were asked.
    pub later_members: Vec<Logits>,
    /// Their novelties, if they are independent.
    #[serde(default)]
    pub later_novelties: Vec<f32>,
    /// The logarithms of the dropout head's probabilities, averaged over its passes.
    pub mc_dropout: Option<Logits>,
    /// Where a later member was run alone, its position. `base` and `novelty` are then its own.
    #[serde(skip)]
    pub skipped_members: usize,
}

/// An image's outputs, and its true class.
pub type LabelledOutputs<'a> = (&'a Outputs, usize);

/// One member's view of a labelled image that it was not trained on. Calibrators and thresholds are fitted on these.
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
            later_novelties: Vec::new(),
            mc_dropout: None,
            skipped_members: 0,
        }
    }

    /// Adds what the next member gave when it was run alone.
    pub fn push_member(&mut self, next: Self) {
        self.later_members.push(next.base);
        self.later_novelties.push(next.novelty);
    }

    /// The logits and the novelty of the member at this position, if it was run. One with no novelty score has 0.
    pub fn member(&self, position: usize) -> Option<(&Logits, f32)> {
        let Some(later) = position.checked_sub(self.skipped_members)?.checked_sub(1) else {
            return Some((&self.base, self.novelty));
        };
        let novelty = self.later_novelties.get(later).copied();
        Some((self.later_members.get(later)?, novelty.unwrap_or(0.0)))
    }

    /// What calibration reads of this image, whose true class is `label`.
    pub fn held_out(&self, label: usize) -> HeldOut {
        HeldOut {
            base: self.base.clone(),
            novelty: self.novelty,
            label,
        }
    }

    /// What each member would answer with no calibration.
    pub(crate) fn raw_answers(&self) -> Vec<Answer> {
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

    fn parts(&self) -> [Vec<f32>; 7] {
        let values =
            |networks: &[Logits]| networks.iter().flat_map(Logits::values).copied().collect();
        [
            self.base.values().to_vec(),
            vec![self.novelty],
            values(&self.heads),
            values(&self.metamodels),
            values(&self.later_members),
            self.later_novelties.clone(),
            values(self.mc_dropout.as_slice()),
        ]
    }
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f32::abs).fold(0.0, f32::max)
}
