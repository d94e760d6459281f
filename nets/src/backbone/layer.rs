//! The few kinds of layer that all the backbones are made of.

use burn::module::Module;
use burn::nn::conv::Conv2d;
use burn::nn::pool::{AvgPool2d, AvgPool2dConfig, MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, PaddingConfig2d, Relu};
use burn::tensor::Tensor;

use crate::conv::convolve;

#[derive(Module, Debug)]
pub(super) enum Layer {
    Conv(Conv2d),
    Norm(BatchNorm),
    Relu(Relu),
    MaxPool(MaxPool2d),
    AveragePool(AvgPool2d),
    GlobalPool(GlobalPool),
    /// Adds its branches' outputs. A branch without layers passes its input on.
    Sum(Vec<Vec<Layer>>),
    /// Puts its branches' channels side by side.
    Join(Vec<Vec<Layer>>),
}

#[derive(Module, Debug)]
pub(super) struct GlobalPool {}

impl Layer {
    pub(super) fn relu() -> Self {
        Self::Relu(Relu)
    }

    /// With `ceil`, a window may hang over the right and bottom edges.
    pub(super) fn max_pool(kernel: usize, stride: usize, margin: usize, ceil: bool) -> Self {
        let pool = MaxPool2dConfig::new([kernel; 2])
            .with_strides([stride; 2])
            .with_padding(PaddingConfig2d::Explicit(margin, margin, margin, margin))
            .with_ceil_mode(ceil);
        Self::MaxPool(pool.init())
    }

    /// Halves each side.
    pub(super) fn average_pool() -> Self {
        Self::AveragePool(AvgPool2dConfig::new([2, 2]).init())
    }

    pub(super) fn global_pool() -> Self {
        Self::GlobalPool(GlobalPool {})
    }

    fn forward(&self, maps: Tensor<4>) -> Tensor<4> {
        match self {
            Self::Conv(layer) => convolve(layer, maps),
            Self::Norm(layer) => layer.forward(maps),
            Self::Relu(layer) => layer.forward(maps),
            Self::MaxPool(layer) => layer.forward(maps),
            Self::AveragePool(layer) => layer.forward(maps),
            Self::GlobalPool(_) => maps.flatten::<3>(2, 3).mean_dim(2).unsqueeze_dim(3),
            Self::Sum(branches) => {
                let outputs = branches.iter().map(|branch| run(branch, maps.clone()));
                outputs.reduce(Tensor::add).unwrap_or(maps)
            }
            Self::Join(branches) => Tensor::cat(
                branches
                    .iter()
                    .map(|branch| run(branch, maps.clone()))
                    .collect(),
                1,
            ),
        }
    }
}

pub(super) fn run(layers: &[Layer], maps: Tensor<4>) -> Tensor<4> {
    layers.iter().fold(maps, |maps, layer| layer.forward(maps))
}
