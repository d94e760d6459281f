//! Everything that reads the frozen backbone's features.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor};
use candor_shared::manifest::Architecture;
use candor_shared::method::Metamodel;

use crate::{Classifier, MetamodelNet, Random, ResNet, Rows};

/// One linear layer on the features: a head, or a later member of the cascade.
#[derive(Module, Debug)]
pub struct LinearHead {
    layer: Linear,
}

impl LinearHead {
    pub fn new(classes: usize, random: &mut Random, device: &Device) -> Self {
        let layer = random.linear(ResNet::FEATURES, classes, device);
        Self { layer }
    }

    /// What a metamodel reads: the logits of all these heads, side by side.
    pub fn side_by_side(heads: &[Self], features: &Rows, device: &Device) -> Rows {
        Rows::read(Self::concatenated(heads, &features.tensor(device)))
    }

    fn concatenated(heads: &[Self], features: &Tensor<2>) -> Tensor<2> {
        let logits = heads
            .iter()
            .map(|head| head.forward(features.clone(), None));
        Tensor::cat(logits.collect(), 1)
    }
}

impl Classifier for LinearHead {
    /// `[images, FEATURES]` → `[images, classes]`
    fn forward(&self, features: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        self.layer.forward(features)
    }
}

#[derive(Module, Debug)]
pub struct Ensemble {
    pub heads: Vec<LinearHead>,
    /// In the order of `Metamodel::ALL`.
    pub metamodels: Vec<MetamodelNet>,
    /// The cascade's members after the first, which is the base model.
    pub later_members: Vec<LinearHead>,
}

impl Ensemble {
    /// An ensemble to load weights into.
    pub fn blank(architecture: &Architecture, classes: usize, device: &Device) -> Self {
        let random = &mut Random::new(0, "blank");
        let head = LinearHead::new(classes, random, device);
        let metamodel = |kind| MetamodelNet::new(kind, architecture, classes, random, device);
        Self {
            heads: vec![head.clone(); architecture.heads],
            metamodels: Metamodel::ALL.map(metamodel).into(),
            later_members: vec![head; architecture.cascade_members - 1],
        }
    }

    /// The logits of the heads, the metamodels and the later members, side by side.
    pub(crate) fn forward(&self, features: &Tensor<2>) -> Tensor<2> {
        let heads = LinearHead::concatenated(&self.heads, features);
        let metamodels = self
            .metamodels
            .iter()
            .map(|net| net.forward(heads.clone(), None));
        let members = self
            .later_members
            .iter()
            .map(|net| net.forward(features.clone(), None));
        let all = [heads.clone()].into_iter().chain(metamodels).chain(members);
        Tensor::cat(all.collect(), 1)
    }
}
