//! Counts a backbone's arithmetic, as if each convolution were computed directly, and its memory in training.

use super::layer::{Layer, Shape};
use super::stages::Stages;

#[derive(Default)]
struct Tally {
    multiply_adds: u64,
    activations: usize,
}

impl Stages {
    /// The multiply-adds of its convolutions, for one image whose maps have this side.
    pub(crate) fn multiply_adds(&self, side: usize) -> u64 {
        self.tally(side).multiply_adds
    }

    /// How many values training keeps for the gradients of one image, whose row has this width.
    pub fn activations(&self, width: usize) -> usize {
        let channels = self.stages.first().map_or(1, |stage| stage.channels);
        self.tally((width / channels).isqrt()).activations
    }

    fn tally(&self, mut side: usize) -> Tally {
        let mut tally = Tally::default();
        for stage in &self.stages {
            tally.add(&stage.layers, &mut side);
        }
        tally
    }
}

impl Tally {
    /// `side` becomes that of the maps which the layers give.
    fn add(&mut self, layers: &[Layer], side: &mut usize) {
        for layer in layers {
            let before = *side;
            match layer {
                Layer::Conv(conv) => {
                    *side = before.div_ceil(conv.stride[0]);
                    let shape = conv.weight.lazy_shape();
                    let weights: usize = shape.iter().product();
                    self.multiply_adds += weights as u64 * side.pow(2) as u64;
                    self.activations += shape[0] * side.pow(2);
                }
                Layer::Norm(norm) => self.activations += norm.gamma.lazy_shape()[0] * side.pow(2),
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
                        self.add(branch, side);
                    }
                }
                Layer::Relu(_) | Layer::GlobalPool(_) => {}
            }
        }
    }
}
