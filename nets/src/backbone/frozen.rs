//! Frozen layers, compiled for the CPU: channels last, weights packed once, and sums and ReLUs fused in.

use burn::module::Param;
use burn::tensor::Tensor;
use candor_kernels::{Affine, Convolution, Finish, Packed, Pool, Statistics, joined, transposed};
use rayon::prelude::*;

use super::layer::{Layer, Shape};
use crate::Rows;
use crate::rows::values_of;

/// So many images go through all the layers together. Another part keeps a thread busy between their steps.
const PART: usize = 32;

/// Frozen layers, compiled for maps of one shape.
pub(super) struct Program {
    steps: Vec<Step>,
    shapes: [Shape; 2],
}

enum Step {
    Conv(Box<Conv>),
    Affine(Affine),
    Max(Pool),
    Mean(Pool),
    /// The convolution ends the first branch, and adds the second as it writes.
    Residual([Vec<Step>; 2], Box<Conv>),
    Join(Vec<Vec<Step>>, Shape),
}

struct Conv {
    packed: Packed,
    bias: Option<Vec<f32>>,
    relu: bool,
}

impl Program {
    /// Compiles folded layers. There is no program if a layer has no fast path.
    pub(super) fn compile(layers: &[Layer], input: Shape) -> Option<Self> {
        let mut shape = input;
        let steps = compile(layers, &mut shape)?;
        Some(Self {
            steps,
            shapes: [input, shape],
        })
    }

    /// Each row holds its maps channel after channel, as everywhere else.
    pub(super) fn run(&self, rows: &Rows) -> Rows {
        let [input, output] = self.shapes.map(|shape| [shape.channels, shape.side.pow(2)]);
        let parts = rows
            .values()
            .par_chunks(PART * input[0] * input[1])
            .map(|part| {
                let maps = transposed(part, input);
                transposed(
                    &run(&self.steps, &maps).unwrap_or(maps),
                    [output[1], output[0]],
                )
            });
        Rows::new(parts.collect::<Vec<_>>().concat(), output[0] * output[1])
    }
}

fn compile(layers: &[Layer], shape: &mut Shape) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for layer in layers {
        let input = *shape;
        let mut branch = |layers| {
            *shape = input;
            Some((compile(layers, shape)?, shape.channels))
        };
        let step = match layer {
            Layer::Relu(_) => {
                match steps.last_mut()? {
                    Step::Conv(conv) | Step::Residual(_, conv) => conv.relu = true,
                    Step::Affine(affine) => affine.relu = true,
                    _ => return None,
                }
                continue;
            }
            Layer::Conv(conv) => {
                let geometry = input.under(conv);
                *shape = Shape {
                    side: geometry.output_side(),
                    channels: geometry.filters,
                };
                Step::Conv(Box::new(Conv {
                    packed: Convolution::new(geometry, conv.groups, &values(&conv.weight)).pack(),
                    bias: conv.bias.as_ref().map(values),
                    relu: false,
                }))
            }
            Layer::Norm(norm) => {
                let [mean, variance] =
                    [&norm.running_mean, &norm.running_var].map(|state| values_of(state.value()));
                let statistics = Statistics {
                    mean,
                    variance,
                    epsilon: norm.epsilon as f32,
                };
                Step::Affine(statistics.normaliser(
                    &values(&norm.gamma),
                    &values(&norm.beta),
                    false,
                ))
            }
            Layer::MaxPool(pool) => Step::Max(input.max_pool(pool)),
            Layer::AveragePool(_) => Step::Mean(Pool {
                kernel: 2,
                stride: 2,
                ..Pool::global(input.side, input.channels)
            }),
            Layer::GlobalPool(_) => Step::Mean(Pool::global(input.side, input.channels)),
            Layer::Sum(branches) => {
                let [main, shortcut] = branches.as_slice() else {
                    return None;
                };
                let (shortcut, mut main) = (branch(shortcut)?.0, branch(main)?.0);
                match main.pop()? {
                    Step::Conv(last) if !last.relu => Step::Residual([main, shortcut], last),
                    _ => return None,
                }
            }
            Layer::Join(branches) => {
                let branches = branches.iter().map(|layers| branch(layers));
                let (branches, channels): (_, Vec<_>) = branches.collect::<Option<_>>()?;
                shape.channels = channels.iter().sum();
                Step::Join(branches, input)
            }
        };
        if let Step::Max(pool) | Step::Mean(pool) = &step {
            shape.side = pool.output_side();
        }
        steps.push(step);
    }
    Some(steps)
}

/// With no steps there is no result, which saves copying the input.
fn run(steps: &[Step], input: &[f32]) -> Option<Vec<f32>> {
    steps.iter().fold(None, |maps, step| {
        Some(step.apply(maps.as_deref().unwrap_or(input)))
    })
}

impl Step {
    fn apply(&self, maps: &[f32]) -> Vec<f32> {
        match self {
            Self::Conv(conv) => conv.apply(maps, None),
            Self::Affine(affine) => affine.apply(maps),
            Self::Max(pool) => pool.max(maps),
            Self::Mean(pool) => pool.mean(maps),
            Self::Residual(branches, last) => {
                let outputs = branches.each_ref().map(|steps| run(steps, maps));
                let [main, shortcut] = outputs
                    .each_ref()
                    .map(|output| output.as_deref().unwrap_or(maps));
                last.apply(main, Some(shortcut))
            }
            Self::Join(branches, input) => {
                let outputs = Vec::from_iter(branches.iter().map(|steps| run(steps, maps)));
                let outputs = outputs
                    .iter()
                    .map(|output| output.as_deref().unwrap_or(maps));
                joined(&Vec::from_iter(outputs), maps.len() / input.channels)
            }
        }
    }
}

impl Conv {
    fn apply(&self, maps: &[f32], residual: Option<&[f32]>) -> Vec<f32> {
        self.packed.apply(
            maps,
            Finish {
                bias: self.bias.as_deref(),
                residual,
                relu: self.relu,
            },
        )
    }
}

fn values<const D: usize>(parameter: &Param<Tensor<D>>) -> Vec<f32> {
    values_of(parameter.val())
}
