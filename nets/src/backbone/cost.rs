//! Counts a backbone's arithmetic, as if each convolution were computed directly.

use super::layer::{Layer, Shape};
use super::stages::Stages;

impl Stages {
    /// The multiply-adds of its convolutions, for one image whose maps have this side.
    pub(crate) fn multiply_adds(&self, side: usize) -> u64 {
        let mut side = side;
        let stages = self.stages.iter();
        stages.map(|stage| count(&stage.layers, &mut side)).sum()
    }
}

/// `side` becomes that of the maps which the layers give.
fn count(layers: &[Layer], side: &mut usize) -> u64 {
    let mut total = 0;
    for layer in layers {
        let before = *side;
        match layer {
            Layer::Conv(conv) => {
                *side = before.div_ceil(conv.stride[0]);
                let weights: usize = conv.weight.lazy_shape().iter().product();
                total += weights as u64 * side.pow(2) as u64;
            }
            Layer::MaxPool(pool) => {
                let shape = Shape {
                    side: before,
                    channels: 1,
                };
                *side = shape.max_pool(pool).output_side();
            }
            Layer::AveragePool(_) => *side /= 2,
            Layer::Sum(branches) | Layer::Join(branches) => {
                for branch in branches {
                    *side = before;
                    total += count(branch, side);
                }
            }
            Layer::Norm(_) | Layer::Relu(_) | Layer::GlobalPool(_) => {}
        }
    }
    total
}
