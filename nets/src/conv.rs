//! Convolution, by the faster of two routes.

use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::tensor::{Device, Int, Tensor, TensorData};

/// Up to this output side, one product for the batch beats the CPU back end's one product for each image.
const SMALL_SIDE: usize = 6;

/// A square convolution without bias, padded to keep the size at stride 1.
pub(crate) fn conv(
    channels: [usize; 2],
    kernel: usize,
    stride: usize,
    groups: usize,
    device: &Device,
) -> Conv2d {
    let margin = kernel / 2;
    Conv2dConfig::new(channels, [kernel, kernel])
        .with_stride([stride, stride])
        .with_groups(groups)
        .with_padding(PaddingConfig2d::Explicit(margin, margin, margin, margin))
        .with_bias(false)
        .init(device)
}

/// Applies a layer made by `conv` to square maps.
pub(crate) fn convolve(layer: &Conv2d, maps: Tensor<4>) -> Tensor<4> {
    let [images, channels, side, _] = maps.dims();
    let [filters, _, kernel, _] = layer.weight.dims();
    let stride = layer.stride[0];
    let out = side.div_ceil(stride);
    let device = maps.device();
    if out > SMALL_SIDE || layer.groups > 1 || device != Device::flex() {
        return layer.forward(maps);
    }

    // One row for each channel, with a last column of zeros that stands for the padding.
    let columns = images * side * side;
    let rows = maps.swap_dims(0, 1).reshape([channels, columns]);
    let rows = Tensor::cat(vec![rows, Tensor::zeros([channels, 1], &device)], 1);

    let source = |at: usize, tap: usize| {
        (at * stride + tap)
            .checked_sub(kernel / 2)
            .filter(|&i| i < side)
    };
    let mut taps = Vec::with_capacity(kernel * kernel * images * out * out);
    for tap in 0..kernel * kernel {
        for position in 0..images * out * out {
            let (image, y, x) = (position / (out * out), position / out % out, position % out);
            let pixel = source(y, tap / kernel).zip(source(x, tap % kernel));
            taps.push(pixel.map_or(columns, |(y, x)| (image * side + y) * side + x) as i32);
        }
    }
    let count = taps.len();
    let taps = Tensor::<1, Int>::from_data(TensorData::new(taps, [count]), &device);

    let depth = channels * kernel * kernel;
    let patches = rows.select(1, taps).reshape([depth, images * out * out]);
    let product = layer.weight.val().reshape([filters, depth]).matmul(patches);
    product.reshape([filters, images, out, out]).swap_dims(0, 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn small_maps_get_burns_own_values_and_gradients() {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex().autodiff());
        for (side, kernel, stride) in [
            (1, 3, 1),
            (3, 3, 1),
            (6, 3, 2),
            (5, 3, 2),
            (6, 1, 2),
            (7, 1, 2),
            (12, 3, 2),
        ] {
            let mut layer = conv([4, 5], kernel, stride, 1, device);
            layer.weight = random.parameter([5, 4, kernel, kernel], 1, device);
            let maps = random.parameter([3, 4, side, side], 1, device).val();
            let results = |output: Tensor<4>| {
                let gradients = output.clone().square().sum().backward();
                let gradient = |of: &Tensor<4>| of.grad(&gradients).unwrap();
                [
                    output.inner(),
                    gradient(&maps),
                    gradient(&layer.weight.val()),
                ]
            };
            let ours = results(convolve(&layer, maps.clone()));
            let burns = results(layer.forward(maps.clone()));
            for (ours, burns) in ours.into_iter().zip(burns) {
                assert_eq!(ours.dims(), burns.dims());
                let difference: f32 = (ours - burns).abs().max().into_scalar();
                assert!(
                    difference < 1e-3,
                    "side {side}, kernel {kernel}, stride {stride}: {difference}"
                );
            }
        }
    }
}
