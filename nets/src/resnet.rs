//! ResNet-18 (He et al. 2016), with timm's names for its parameters.

use burn::module::Module;
use burn::nn::conv::Conv2d;
use burn::nn::pool::{MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

use crate::conv::{conv, convolve, padding};
use crate::weights::{WeightsError, load_pytorch};
use crate::{Classifier, Random, Rows};

const IMAGENET_CLASSES: usize = 1000;
const LAST_STAGE_CHANNELS: usize = 256;

/// The base model: early stages that stay as they were pretrained, and a last one that is tuned.
#[derive(Module, Debug)]
pub struct ResNet {
    early: EarlyStages,
    pub last: LastStage,
}

#[derive(Module, Debug)]
struct EarlyStages {
    conv1: Conv2d,
    bn1: BatchNorm,
    pool: MaxPool2d,
    layer1: Vec<Block>,
    layer2: Vec<Block>,
    layer3: Vec<Block>,
}

/// The fourth stage and the classifier.
#[derive(Module, Debug)]
pub struct LastStage {
    layer4: Vec<Block>,
    fc: Linear,
}

#[derive(Module, Debug)]
struct Block {
    conv1: Conv2d,
    bn1: BatchNorm,
    conv2: Conv2d,
    bn2: BatchNorm,
    downsample: Option<(Conv2d, BatchNorm)>,
}

impl ResNet {
    pub const FEATURES: usize = 512;

    /// A network to load weights into.
    pub fn blank(classes: usize, device: &Device) -> Self {
        let pool = MaxPool2dConfig::new([3, 3]).with_strides([2, 2]);
        Self {
            early: EarlyStages {
                conv1: conv([3, 64], 7, 2, device),
                bn1: BatchNormConfig::new(64).init(device),
                pool: pool.with_padding(padding(3)).init(),
                layer1: stage([64, 64], 1, device),
                layer2: stage([64, 128], 2, device),
                layer3: stage([128, LAST_STAGE_CHANNELS], 2, device),
            },
            last: LastStage {
                layer4: stage([LAST_STAGE_CHANNELS, Self::FEATURES], 2, device),
                fc: LinearConfig::new(Self::FEATURES, classes).init(device),
            },
        }
    }

    /// Reads an ImageNet classifier from timm's or torchvision's safetensors.
    pub fn pretrained(bytes: Vec<u8>, device: &Device) -> Result<Self, WeightsError> {
        let renames = [
            (r"^(conv1|bn1|layer[123])\.", "early.$1."),
            (r"^(layer4|fc)\.", "last.$1."),
        ];
        load_pytorch(Self::blank(IMAGENET_CLASSES, device), bytes, &renames)
    }

    /// Network inputs → what the last stage reads.
    pub fn early_activations(&self, inputs: &Rows, device: &Device) -> Rows {
        Rows::read(self.early.forward(inputs.tensor(device)))
    }

    /// `[images, 3 × side²]` → `[images, FEATURES]`
    pub(crate) fn features(&self, inputs: Tensor<2>) -> Tensor<2> {
        self.last.pooled(self.early.forward(inputs))
    }
}

impl EarlyStages {
    /// `[images, 3 × side²]` → `[images, 256 × (side / 16)²]`
    fn forward(&self, inputs: Tensor<2>) -> Tensor<2> {
        let stem = relu(self.bn1.forward(convolve(&self.conv1, as_maps(inputs, 3))));
        let blocks = self.layer1.iter().chain(&self.layer2).chain(&self.layer3);
        let maps = blocks.fold(self.pool.forward(stem), |maps, block| block.forward(maps));
        maps.flatten(1, 3)
    }
}

impl LastStage {
    /// Replaces the classifier with an untrained one.
    pub fn with_classes(mut self, classes: usize, random: &mut Random, device: &Device) -> Self {
        self.fc = random.linear(ResNet::FEATURES, classes, device);
        self
    }

    /// Early activations → the features that heads read.
    pub fn features(&self, activations: &Rows, device: &Device) -> Rows {
        Rows::read(self.pooled(activations.tensor(device)))
    }

    /// `[images, FEATURES]` → `[images, classes]`
    pub(crate) fn classify(&self, features: Tensor<2>) -> Tensor<2> {
        self.fc.forward(features)
    }

    fn pooled(&self, activations: Tensor<2>) -> Tensor<2> {
        let maps = as_maps(activations, LAST_STAGE_CHANNELS);
        let maps = self
            .layer4
            .iter()
            .fold(maps, |maps, block| block.forward(maps));
        maps.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2)
    }
}

impl Classifier for LastStage {
    fn forward(&self, activations: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        self.classify(self.pooled(activations))
    }
}

impl Block {
    fn new(channels @ [inputs, outputs]: [usize; 2], stride: usize, device: &Device) -> Self {
        let norm = || BatchNormConfig::new(outputs).init(device);
        let changes_shape = stride != 1 || inputs != outputs;
        Self {
            conv1: conv(channels, 3, stride, device),
            bn1: norm(),
            conv2: conv([outputs, outputs], 3, 1, device),
            bn2: norm(),
            downsample: changes_shape.then(|| (conv(channels, 1, stride, device), norm())),
        }
    }

    fn forward(&self, maps: Tensor<4>) -> Tensor<4> {
        let hidden = relu(self.bn1.forward(convolve(&self.conv1, maps.clone())));
        let shortcut = match &self.downsample {
            Some((conv, norm)) => norm.forward(convolve(conv, maps)),
            None => maps,
        };
        relu(self.bn2.forward(convolve(&self.conv2, hidden)) + shortcut)
    }
}

fn stage(channels @ [_, outputs]: [usize; 2], stride: usize, device: &Device) -> Vec<Block> {
    vec![
        Block::new(channels, stride, device),
        Block::new([outputs, outputs], 1, device),
    ]
}

/// Unflattens rows into square feature maps.
fn as_maps(rows: Tensor<2>, channels: usize) -> Tensor<4> {
    let [images, width] = rows.dims();
    let side = (width / channels).isqrt();
    rows.reshape([images, channels, side, side])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_torchvisions_parameter_count() {
        // Burn counts batch norm's running statistics, two for each of 4,800 channels.
        let parameters = ResNet::blank(1000, &Device::flex()).num_params() - 2 * 4800;
        assert_eq!(parameters, 11_689_512);
    }
}
