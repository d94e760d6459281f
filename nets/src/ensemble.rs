//! All of a bundle's networks but the base model.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::Architecture;
use candor_bundle::method::{Metamodel, Method};
use candor_bundle::rules::Rules;

use crate::{
    DropoutHead, Head, MetamodelNet, Net, Network, Novelty, Random, Weights, WeightsError,
};

#[derive(Module, Debug)]
pub struct Ensemble {
    pub heads: Vec<Head>,
    /// In the order of `Metamodel::ALL`.
    pub metamodels: Vec<MetamodelNet>,
    /// The cascade's members after the first, without the stages that they share with it.
    pub later_members: Vec<Network>,
    pub mc_dropout: DropoutHead,
    pub novelty: Novelty,
}

impl Ensemble {
    pub(crate) fn read(
        file: Vec<u8>,
        architecture: &Architecture,
        [features, classes]: [usize; 2],
        device: &Device,
    ) -> Result<Self, WeightsError> {
        // Checked before any is built, or a small manifest could ask for all of the memory.
        let widths = [&[features], &architecture.head_layers[..], &[classes]].concat();
        let head: u64 = widths
            .windows(2)
            .map(|pair| pair[0] as u64 * pair[1] as u64)
            .sum();
        let metamodels = classes as u64 * (classes + architecture.metamodel_width) as u64;
        let fewest_bytes = 2 * architecture.heads as u64 * (head + metamodels);
        match fewest_bytes <= file.len() as u64 {
            true => Self::blank(architecture, classes, device).load(file),
            false => Err(WeightsError::Mismatch("there are too few".to_owned())),
        }
    }

    fn blank(architecture: &Architecture, classes: usize, device: &Device) -> Self {
        let random = &mut Random::new(0, "blank");
        let network = || Network::blank(architecture.backbone, architecture.stem, classes, device);
        let features = network().features();
        let [head, linear] = [&architecture.head_layers[..], &[]]
            .map(|hidden| Head::new([features, classes], hidden, 0.0, random, device));
        let masks = [architecture.dropout_passes, features];
        let mc_dropout = DropoutHead::new(linear, masks, 0.0, random, device);
        let metamodel = |kind| MetamodelNet::new(kind, architecture, classes, random, device);
        let member = |_| network().split(architecture.shared_stages).1;
        Self {
            heads: vec![head; architecture.heads],
            metamodels: Metamodel::ALL.map(metamodel).into(),
            later_members: (1..architecture.cascade_members).map(member).collect(),
            mc_dropout,
            novelty: Novelty::blank(features, classes, device),
        }
    }

    /// How many each method uses, with those of `base` that it needs.
    pub fn parameters_by_method(&self, base: &Network, rules: &Rules) -> BTreeMap<Method, usize> {
        let (whole, backbone, heads) = (base.parameters(), base.body().parameters(), &self.heads);
        let count = |method| match method {
            Method::Base => whole,
            Method::Head(number) => backbone + heads[number.get() - 1].parameters(),
            Method::Average | Method::Vote => backbone + heads.parameters(),
            Method::Metamodel(kind) => {
                backbone + heads.parameters() + self.metamodels[kind as usize].parameters()
            }
            Method::Cascade => whole + self.later_members.parameters(),
            Method::McDropout => backbone + self.mc_dropout.head.parameters(),
            Method::Calibrated(calibrator) => whole + rules.fitted(calibrator).parameters(),
        };
        let methods = Method::all(heads.len()).into_iter();
        methods.map(|method| (method, count(method))).collect()
    }

    /// The logits of the heads, the metamodels, the later members and the dropout head, and then the novelty.
    /// `members` are the later members' own logits.
    pub(crate) fn forward(
        &self,
        features: Tensor<2>,
        members: impl Iterator<Item = Tensor<2>>,
    ) -> Tensor<2> {
        let heads = self.heads.forward(features.clone(), None);
        let metamodels = self
            .metamodels
            .iter()
            .map(|net| net.forward(heads.clone(), None));
        let all = [heads.clone()].into_iter().chain(metamodels).chain(members);
        let all = all.chain([
            self.mc_dropout.forward(features.clone(), None),
            self.novelty.forward(features, None),
        ]);
        Tensor::cat(all.collect(), 1)
    }
}
