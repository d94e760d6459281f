//! A convolution whose gradients are only forward convolutions and matrix products.
//!
//! Burn's own gradients in f16 can be 40% off on an H100, depending on which kernels autotune chooses.

use burn::backend::Autodiff;
#[cfg(any(feature = "gpu", feature = "cuda"))]
use burn::backend::Cube as Backend;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
// A build without a GPU still tests the arithmetic.
#[cfg(not(any(feature = "gpu", feature = "cuda")))]
use burn::backend::Flex as Backend;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use burn::tensor::{FloatDType, Tensor};

/// The weights' gradient is a sum over all pixels. It is cut into pieces of at least so many, which a GPU takes side by side.
const PIXELS_IN_A_PIECE: usize = 2048;

/// What a convolution keeps for its gradients. Both tensors are in the precision that it computes in.
#[derive(Debug)]
struct Convolution {
    maps: Tensor<4>,
    weights: Tensor<4>,
    stride: usize,
}

/// Its inputs, output and gradients are f32, and channels first. The kernel's side is odd, and the margin is half of it.
pub(super) fn convolve(inputs: [Tensor<4>; 2], stride: usize, precision: FloatDType) -> Tensor<4> {
    let [maps, weights] = inputs.clone().map(|input| input.inner().cast(precision));
    let nodes = inputs.map(|input| {
        let primitive = input.try_into_primitive::<Autodiff<Backend>>();
        primitive.expect("it is in training").into_parts().1
    });
    let output = primitive(plain(maps.clone(), weights.clone(), stride));
    let convolution = Convolution {
        maps,
        weights,
        stride,
    };
    let step = convolution.prepare::<NoCheckpointing>(nodes);
    Tensor::from_primitive::<Autodiff<Backend>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(prepared) => prepared.finish((), output),
        OpsKind::UnTracked(prepared) => prepared.finish(output),
    })
}

fn plain(maps: Tensor<4>, weights: Tensor<4>, stride: usize) -> Tensor<4> {
    let options = ConvOptions::new([stride; 2], [weights.dims()[3] / 2; 2], [1; 2], 1);
    conv2d(maps, weights, None, options)
}

fn primitive(tensor: Tensor<4>) -> FloatTensor<Backend> {
    let primitive = tensor.cast(FloatDType::F32).try_into_primitive::<Backend>();
    primitive.expect("it is on the GPU")
}

impl Convolution {
    /// The output's gradient goes back to the pixels that the kernel was centred on, and meets the kernel turned round.
    fn of_maps(&self, of_output: Tensor<4>) -> Tensor<4> {
        let ([images, filters, across, _], side) = (of_output.dims(), self.maps.dims()[3]);
        let spread = match self.stride {
            1 => of_output,
            stride => {
                let gap = (0, stride - 1);
                (of_output.permute([0, 2, 3, 1]))
                    .reshape([images * across, 1, across, 1, filters])
                    .pad([(0, 0), gap, (0, 0), gap, (0, 0)], 0.0)
                    .reshape([images, across * stride, across * stride, filters])
                    .narrow(1, 0, side)
                    .narrow(2, 0, side)
                    .permute([0, 3, 1, 2])
            }
        };
        plain(spread, self.weights.clone().flip([2, 3]).swap_dims(0, 1), 1)
    }

    fn of_weights(&self, of_output: Tensor<4>) -> Tensor<4> {
        let [images, _, across, _] = of_output.dims();
        let [filters, channels, kernel, _] = self.weights.dims();
        let pixels = images * across * across;
        let mut counts = (1..=images.min(pixels / PIXELS_IN_A_PIECE)).rev();
        let pieces = counts.find(|&count| images % count == 0).unwrap_or(1);
        let margin = (kernel / 2, kernel / 2);
        let patches = (self.maps.clone().permute([0, 2, 3, 1]))
            .pad([(0, 0), margin, margin, (0, 0)], 0.0)
            .unfold::<5, _>(1, kernel, self.stride)
            .unfold::<6, _>(2, kernel, self.stride)
            .permute([0, 1, 2, 4, 5, 3])
            .reshape([pieces, pixels / pieces, kernel * kernel * channels]);
        let of_output =
            (of_output.permute([0, 2, 3, 1])).reshape([pieces, pixels / pieces, filters]);
        (of_output.swap_dims(1, 2).matmul(patches))
            .cast(FloatDType::F32)
            .sum_dim(0)
            .reshape([filters, kernel, kernel, channels])
            .permute([0, 3, 1, 2])
    }
}

impl Backward<Backend, 2> for Convolution {
    type State = ();

    fn backward(self, ops: Ops<(), 2>, all: &mut Gradients, _: &mut Checkpointer) {
        let of_output = Tensor::<4>::from_primitive::<Backend>(all.consume::<Backend>(&ops.node));
        let of_output = of_output.cast(self.maps.dtype());
        let [maps, weights] = ops.parents;
        if let Some(maps) = maps {
            all.register::<Backend>(maps.id, primitive(self.of_maps(of_output.clone())));
        }
        if let Some(weights) = weights {
            all.register::<Backend>(weights.id, primitive(self.of_weights(of_output)));
        }
    }
}

#[cfg(all(test, not(any(feature = "gpu", feature = "cuda"))))]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::Random;
    use crate::rows::values_of;

    #[test]
    fn its_output_and_gradients_are_burns_own() {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let mut draw = |shape| {
            let values: Tensor<4> = random.parameter(shape, 1, device).val();
            Tensor::<4>::from_data(values.into_data(), &device.clone().autodiff())
        };
        // The last is cut into three pieces.
        for (side, kernel, stride) in [
            (5, 3, 1),
            (6, 3, 2),
            (7, 3, 2),
            (6, 1, 2),
            (9, 7, 2),
            (1, 3, 1),
            (36, 3, 1),
        ] {
            let inputs = [[6, 3, side, side], [4, 3, kernel, kernel]].map(&mut draw);
            let of_output = draw([6, 4, side.div_ceil(stride), side.div_ceil(stride)]);
            let results = |run: &dyn Fn([Tensor<4>; 2]) -> Tensor<4>| {
                let inputs = inputs.clone().map(|input| input.detach().require_grad());
                let output = run(inputs.clone());
                let all = (output.clone() * of_output.clone()).sum().backward();
                let [maps, weights] = inputs.map(|input| input.grad(&all).expect("it was tracked"));
                [output, maps, weights].map(values_of)
            };
            let expected = results(&|[maps, weights]| plain(maps, weights, stride));
            for (precision, tolerance) in [(FloatDType::F32, 1e-5), (FloatDType::F16, 3e-3)] {
                let found = results(&|inputs| convolve(inputs, stride, precision));
                for (found, expected) in found.iter().zip(&expected) {
                    let distance = crate::gpu::trial::distance(found, expected);
                    assert!(
                        distance < tolerance,
                        "{side}, {kernel}, {stride}: {distance}"
                    );
                }
            }
        }
    }
}
