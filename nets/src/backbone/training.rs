//! Layers in training on the CPU. Maps are channels-last, and the heavy steps are our kernels.

use burn::nn::BatchNorm;
use burn::nn::conv::Conv2d;
use burn::nn::pool::MaxPool2d;
use burn::tensor::{Tensor, TensorData};
use candor_kernels::{Convolution, Geometry, Statistics};

use super::layer::{Layer, Shape};
use crate::custom::{Input, Values, differentiable};

pub(super) const TO_CHANNELS_LAST: [isize; 4] = [0, 2, 3, 1];
pub(super) const TO_CHANNELS_FIRST: [isize; 4] = [0, 3, 1, 2];

pub(super) fn run(layers: &[Layer], mut maps: Tensor<4>) -> Tensor<4> {
    let mut layers = layers.iter().peekable();
    while let Some(layer) = layers.next() {
        let [_, side, _, channels] = maps.dims();
        let shape = Shape { side, channels };
        let outputs = |branches: &[Vec<Layer>]| {
            Vec::from_iter(branches.iter().map(|branch| run(branch, maps.clone())))
        };
        maps = match layer {
            Layer::Conv(conv) => convolve(conv, shape.under(conv), maps),
            Layer::Norm(norm) => {
                let relu = layers.next_if(|next| matches!(next, Layer::Relu(_)));
                normalise(norm, relu.is_some(), maps)
            }
            Layer::MaxPool(pool) => max_pool(pool, shape, maps),
            Layer::Relu(_) => layer.forward(maps),
            Layer::Sum(branches) => outputs(branches)
                .into_iter()
                .reduce(Tensor::add)
                .unwrap_or(maps),
            Layer::Join(branches) => Tensor::cat(outputs(branches), 3),
            Layer::AveragePool(_) | Layer::GlobalPool(_) => layer
                .forward(maps.permute(TO_CHANNELS_FIRST))
                .permute(TO_CHANNELS_LAST),
        };
    }
    maps
}

fn convolve(conv: &Conv2d, geometry: Geometry, maps: Tensor<4>) -> Tensor<4> {
    let side = geometry.output_side();
    let shape = [maps.dims()[0], side, side, geometry.filters];
    let inputs = [Input::from(maps), Input::from(conv.weight.val())];
    let [maps, weights] = inputs.each_ref().map(Input::values);
    let convolution = Convolution::new(geometry, conv.groups, &weights);
    let output = Values::new(convolution.apply(&maps), shape);
    differentiable(inputs, output, move |of_output, [wants_maps, _]| {
        let gradients = convolution.gradients(&maps, of_output, wants_maps);
        [gradients.maps.unwrap_or_default(), gradients.weights]
    })
}

fn normalise(norm: &BatchNorm, relu: bool, maps: Tensor<4>) -> Tensor<4> {
    let shape = maps.dims();
    let inputs = [
        Input::from(maps),
        Input::from(norm.gamma.val()),
        Input::from(norm.beta.val()),
    ];
    let [maps, gamma, beta] = inputs.each_ref().map(Input::values);
    let statistics = Statistics::of(&maps, shape[3], norm.epsilon as f32);
    for (state, found) in [
        (&norm.running_mean, &statistics.mean),
        (&norm.running_var, &statistics.variance),
    ] {
        let before = state.value_sync();
        let found = Tensor::from_data(TensorData::new(found.clone(), [shape[3]]), &before.device());
        state.update((before * (1.0 - norm.momentum) + found * norm.momentum).detach());
    }
    let affine = statistics.normaliser(&gamma, &beta, relu);
    let output = Values::new(affine.apply(&maps), shape);
    differentiable(inputs, output, move |of_output, _| {
        statistics.gradients(&affine, &maps, of_output)
    })
}

fn max_pool(pool: &MaxPool2d, shape: Shape, maps: Tensor<4>) -> Tensor<4> {
    let (pool, images) = (shape.max_pool(pool), maps.dims()[0]);
    let input = Input::from(maps);
    let (maps, side) = (input.values(), pool.output_side());
    let largest = Values::new(pool.max(&maps), [images, side, side, shape.channels]);
    differentiable([input], largest.clone(), move |of_output, _| {
        [pool.max_gradient(&maps, &largest, of_output)]
    })
}
