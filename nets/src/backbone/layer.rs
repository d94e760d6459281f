//! The few kinds of layer that all the backbones are made of.

use burn::module::{Module, Param};
use burn::nn::conv::Conv2d;
use burn::nn::pool::{AvgPool2d, AvgPool2dConfig, MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, PaddingConfig2d, Relu};
use burn::tensor::{Device, Tensor, TensorData};
use candor_kernels::{Geometry, Pool};

use crate::mixed_precision;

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

    /// In Burn's own operations, which every device has, on channels-first maps.
    pub(super) fn forward(&self, maps: Tensor<4>) -> Tensor<4> {
        match self {
            // Burn has no matrix kernel for a grouped convolution.
            Self::Conv(layer) if layer.groups == 1 && trains_in_f16(&maps.device()) => {
                mixed_precision::convolve(layer, maps)
            }
            Self::Conv(layer) => layer.forward(maps),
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

fn trains_in_f16(device: &Device) -> bool {
    device.is_autodiff() && mixed_precision::is_on(device)
}

/// Sets every norm so that each of its channels lies four deviations above 0, or as far below.
pub(super) fn remove_kinks(layers: &mut [Layer]) {
    for layer in layers {
        match layer {
            Layer::Norm(norm) => {
                let gamma = norm.gamma.val();
                // No period of this pattern is a power of 2, so every lane of a vector gets both signs.
                let sign = |channel| if channel % 3 == 0 { -1.0_f32 } else { 1.0 };
                let beta = TensorData::new((0..gamma.dims()[0]).map(sign).collect(), gamma.dims());
                norm.beta = Param::from_tensor(Tensor::from_data(beta, &gamma.device()));
                norm.gamma = Param::from_tensor(gamma.full_like(0.25));
            }
            Layer::Sum(branches) | Layer::Join(branches) => {
                branches.iter_mut().for_each(|branch| remove_kinks(branch));
            }
            _ => {}
        }
    }
}

/// The same function, with each batch norm that follows a convolution folded into it. It cannot be trained.
pub(super) fn folded<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Vec<Layer> {
    let mut all = Vec::new();
    for layer in layers {
        let each = |branches: &[Vec<Layer>]| branches.iter().map(folded).collect();
        match (layer, all.last_mut()) {
            (Layer::Norm(norm), Some(Layer::Conv(conv))) if conv.bias.is_none() => {
                let scale = norm.gamma.val() / (norm.running_var.value() + norm.epsilon).sqrt();
                let bias = norm.beta.val() - norm.running_mean.value() * scale.clone();
                let weight = conv.weight.val() * scale.reshape([-1, 1, 1, 1]);
                (conv.weight, conv.bias) =
                    (Param::from_tensor(weight), Some(Param::from_tensor(bias)));
            }
            (Layer::Sum(branches), _) => all.push(Layer::Sum(each(branches))),
            (Layer::Join(branches), _) => all.push(Layer::Join(each(branches))),
            _ => all.push(layer.clone()),
        }
    }
    all
}

/// The shape of one image's maps.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub(super) side: usize,
    pub(super) channels: usize,
}

impl Shape {
    pub(super) fn under(self, conv: &Conv2d) -> Geometry {
        Geometry {
            side: self.side,
            channels: self.channels,
            filters: conv.weight.dims()[0],
            kernel: conv.kernel_size[0],
            stride: conv.stride[0],
        }
    }

    pub(super) fn max_pool(self, pool: &MaxPool2d) -> Pool {
        Pool {
            side: self.side,
            channels: self.channels,
            kernel: pool.kernel_size[0],
            stride: pool.stride[0],
            margin: match pool.padding {
                PaddingConfig2d::Explicit(margin, ..) => margin,
                _ => 0,
            },
            ceil: pool.ceil_mode,
        }
    }
}
