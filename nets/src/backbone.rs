//! The backbones, each as four stages and a linear classifier.

mod builder;
mod cost;
mod densenet;
mod frozen;
mod googlenet;
mod graph;
mod layer;
mod resnet;
mod stages;
mod training;

use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use candor_bundle::architecture::{Backbone, Stem};

use crate::random::dropout;
use crate::torch_file::TorchFile;
use crate::{Frozen, Net, Random, WeightsError};
use builder::Builder;
pub(crate) use graph::Maps;
use layer::Layer;
use resnet::Block;
use stages::Stage;
pub use stages::Stages;

/// A whole network, or its last stages and its classifier.
#[derive(Module, Debug)]
pub struct Network {
    body: Stages,
    dropout: f32,
    classifier: Linear,
}

/// A network that was read from a PyTorch file.
pub struct Pretrained {
    /// It has the file's own classes.
    pub network: Network,
    /// The file has the other stem, so the first convolution is untrained.
    pub has_new_stem: bool,
}

impl Network {
    /// A network to load weights into.
    pub fn blank(backbone: Backbone, stem: Stem, classes: usize, device: &Device) -> Self {
        Self::build(
            backbone,
            stem,
            &mut Builder::new(None, None, classes, device),
        )
    }

    /// A network with random weights, drawn as PyTorch draws them.
    pub fn untrained(
        backbone: Backbone,
        stem: Stem,
        classes: usize,
        random: &mut Random,
        device: &Device,
    ) -> Self {
        Self::build(
            backbone,
            stem,
            &mut Builder::new(None, Some(random), classes, device),
        )
    }

    /// Reads a safetensors file with torchvision's names for its tensors, which timm uses too.
    pub fn pretrained(
        backbone: Backbone,
        stem: Stem,
        bytes: &[u8],
        random: &mut Random,
        device: &Device,
    ) -> Result<Pretrained, WeightsError> {
        let mut file = TorchFile::read(bytes)?;
        let classes = file.classes();
        let mut builder = Builder::new(Some(&mut file), Some(random), classes, device);
        let network = Self::build(backbone, stem, &mut builder);
        let has_new_stem = builder.has_new_stem;
        file.finish()?;
        Ok(Pretrained {
            network,
            has_new_stem,
        })
    }

    /// A network of no stages, which reads features.
    pub(crate) fn linear(features: usize, device: &Device) -> Self {
        Self::of(Vec::new(), 0.0, LinearConfig::new(features, 1).init(device))
    }

    fn build(backbone: Backbone, stem: Stem, builder: &mut Builder) -> Self {
        match backbone {
            Backbone::Resnet18 => resnet::build(builder, stem, Block::Basic, [2, 2, 2, 2]),
            Backbone::Resnet34 => resnet::build(builder, stem, Block::Basic, [3, 4, 6, 3]),
            Backbone::Resnet50 => resnet::build(builder, stem, Block::Bottleneck, [3, 4, 6, 3]),
            Backbone::Resnet101 => resnet::build(builder, stem, Block::Bottleneck, [3, 4, 23, 3]),
            Backbone::Resnext50 => resnet::build(builder, stem, Block::Grouped, [3, 4, 6, 3]),
            Backbone::Densenet121 => densenet::build(builder, stem, [6, 12, 24, 16]),
            Backbone::Densenet169 => densenet::build(builder, stem, [6, 12, 32, 32]),
            Backbone::Googlenet => googlenet::build(builder, stem),
        }
    }

    /// Adds the pooling that ends the last stage.
    fn of(mut stages: Vec<Stage>, dropout: f32, classifier: Linear) -> Self {
        if let Some(last) = stages.last_mut() {
            last.layers.push(Layer::global_pool());
        }
        Self {
            body: Stages { stages },
            dropout,
            classifier,
        }
    }

    /// How many numbers its classifier reads.
    pub fn features(&self) -> usize {
        self.classifier.weight.lazy_shape()[0]
    }

    /// Its last layer, as a bundle stores it.
    pub fn last_layer(&self) -> Linear {
        self.classifier.clone()
    }

    /// Replaces the classifier with an untrained one.
    pub fn with_classes(mut self, classes: usize, random: &mut Random, device: &Device) -> Self {
        self.classifier = random.linear(self.features(), classes, device);
        self
    }

    /// Its first stages, and the rest of it.
    pub fn split(mut self, stages: usize) -> (Stages, Self) {
        let stages = self.body.stages.drain(..stages).collect();
        (Stages { stages }, self)
    }

    /// All its stages, and its last layer alone, which reads features.
    pub fn split_off_classifier(self) -> (Stages, Self) {
        let stages = self.body.stages.len();
        self.split(stages)
    }

    /// Undoes `split`.
    pub fn after(mut self, first: Stages) -> Self {
        self.body.stages.splice(..0, first.stages);
        self
    }

    /// Keeps nearly all values far from a ReLU's kink, where mere rounding would switch a gradient on or off.
    pub(crate) fn without_kinks(mut self) -> Self {
        for stage in &mut self.body.stages {
            layer::remove_kinks(&mut stage.layers);
        }
        self
    }

    /// All its stages.
    pub fn body(&self) -> &Stages {
        &self.body
    }
}

impl Net for Network {
    fn forward(&self, rows: Tensor<2>, training: Option<&mut Random>) -> Tensor<2> {
        self.classifier.forward(dropout(
            self.body.forward(rows, None),
            self.dropout,
            training,
        ))
    }

    fn frozen(&self, device: &Device) -> Frozen {
        let (body, classifier) = (self.body.frozen(device), self.classifier.clone());
        Frozen::new(device, move |rows| classifier.forward(body.forward(rows)))
    }
}
