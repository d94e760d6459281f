//! The few kinds of layer that all the backbones are made of.

use burn::module::{Module, Param};
use burn::nn::conv::Conv2d;
use burn::nn::pool::{AvgPool2d, AvgPool2dConfig, MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, PaddingConfig2d, Relu};
use burn::tensor::Tensor;
use candor_kernels::{Geometry, Pool};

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
    /// The kernels have no grouped convolution.
    pub(super) fn under(self, conv: &Conv2d) -> Option<Geometry> {
        (conv.groups == 1).then(|| Geometry {
            side: self.side,
            channels: self.channels,
            filters: conv.weight.dims()[0],
            kernel: conv.kernel_size[0],
            stride: conv.stride[0],
        })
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
