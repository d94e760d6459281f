//! A backbone's layers in ONNX's operators.

use candor_onnx::{Operator, Value};

use super::layer::{Layer, Shape};
use super::stages::Stages;
use crate::graph::{parameter, tensor};

/// A batch of square maps, channels first.
#[derive(Clone)]
pub(crate) struct Maps {
    pub(crate) values: Value,
    pub(crate) side: usize,
}

impl Maps {
    /// The features, if these maps have been pooled.
    pub(crate) fn flattened(&self) -> Value {
        Operator::new("Flatten").of(&[&self.values])
    }
}

impl Stages {
    /// Batch norms stay apart, since folding one into a convolution would take its weights out of int8.
    pub(crate) fn graph(&self, maps: Maps) -> Maps {
        self.stages
            .iter()
            .fold(maps, |maps, stage| run(&stage.layers, maps))
    }
}

fn run(layers: &[Layer], maps: Maps) -> Maps {
    layers.iter().fold(maps, |maps, layer| apply(layer, &maps))
}

fn apply(layer: &Layer, maps: &Maps) -> Maps {
    let (input, side) = (&maps.values, maps.side);
    let window = |name, kernel: usize, stride: usize, [before, after]: [usize; 2]| {
        Operator::new(name)
            .ints("kernel_shape", &[kernel; 2])
            .ints("strides", &[stride; 2])
            .ints("pads", &[before, before, after, after])
    };
    let (values, side) = match layer {
        Layer::Conv(conv) => {
            let (kernel, stride) = (conv.kernel_size[0], conv.stride[0]);
            let operator =
                window("Conv", kernel, stride, [kernel / 2; 2]).int("group", conv.groups as i64);
            (
                operator.of(&[input, &parameter(&conv.weight)]),
                side.div_ceil(stride),
            )
        }
        Layer::Norm(norm) => {
            let [scale, shift] = [&norm.gamma, &norm.beta].map(parameter);
            let [mean, variance] =
                [&norm.running_mean, &norm.running_var].map(|state| tensor(state.value()));
            let operator =
                Operator::new("BatchNormalization").float("epsilon", norm.epsilon as f32);
            (
                operator.of(&[input, &scale, &shift, &mean, &variance]),
                side,
            )
        }
        Layer::Relu(_) => (input.relu(), side),
        // Runtimes disagree on `ceil_mode`, so the overhang is padding.
        Layer::MaxPool(pool) => {
            let pool = Shape { side, channels: 1 }.max_pool(pool);
            let reach = (pool.output_side() - 1) * pool.stride + pool.kernel;
            let margins = [
                pool.margin,
                reach.saturating_sub(side + pool.margin).max(pool.margin),
            ];
            (
                window("MaxPool", pool.kernel, pool.stride, margins).of(&[input]),
                pool.output_side(),
            )
        }
        Layer::AveragePool(_) => (window("AveragePool", 2, 2, [0; 2]).of(&[input]), side / 2),
        Layer::GlobalPool(_) => (Operator::new("GlobalAveragePool").of(&[input]), 1),
        Layer::Sum(branches) | Layer::Join(branches) => {
            let outputs = branches.iter().map(|branch| run(branch, maps.clone()));
            let (values, sides): (Vec<_>, Vec<_>) =
                outputs.map(|maps| (maps.values, maps.side)).unzip();
            let joined = match layer {
                Layer::Sum(_) => values[1..]
                    .iter()
                    .fold(values[0].clone(), |sum, term| sum + term),
                _ => Value::concat(&values, 1),
            };
            (joined, sides[0])
        }
    };
    Maps { values, side }
}
