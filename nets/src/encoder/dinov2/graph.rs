//! DINOv2 in ONNX's operators.

use std::f64::consts::SQRT_2;

use candor_kernels::transformer::{Block, Tokens};
use candor_onnx::{Operator, Value};

use super::layers::{Factors, Layers, Linear, PATCH, WIDTH, tokens};
use crate::graph::weights;

pub(super) struct Dense {
    /// `[inputs, outputs]`
    weights: Value,
    bias: Value,
}

impl Dense {
    /// The runtime multiplies the factors in as it loads the file, so that the file keeps the weights in int8.
    pub(super) fn new(linear: &Linear) -> Self {
        let stored = weights(&[linear.bias.len(), linear.inputs()], &linear.weights);
        let folded = match &linear.factors {
            Factors::None => stored,
            Factors::OfInputs(factors) => stored * Value::list(factors),
            Factors::OfOutputs(factors) => stored * Value::constant(&[factors.len(), 1], factors),
        };
        Self {
            weights: folded.permute(&[1, 0]),
            bias: Value::list(&linear.bias),
        }
    }

    fn apply(&self, rows: &Value) -> Value {
        rows.matmul(&self.weights) + &self.bias
    }
}

pub(super) fn features(layers: &Layers<Dense>, pictures: &Value, across: usize) -> Value {
    let shape = tokens(across);
    let [grid, patch] = [across, PATCH].map(|size| size as i64);
    let patches = pictures
        .reshape(&[0, 3, grid, patch, grid, patch])
        .permute(&[0, 2, 4, 1, 3, 5]);
    let patches = layers
        .embed
        .apply(&patches.reshape(&[0, grid * grid, 3 * patch * patch]));
    let with_class_token =
        Operator::new("Pad").of(&[&patches, &Value::list(&[0_i64, 1, 0, 0, 0, 0])]);
    let tokens =
        with_class_token + Value::constant(&[shape.count, WIDTH], &layers.blank_tokens(across));
    let tokens = (layers.blocks.iter()).fold(tokens, |tokens, block| run(block, &tokens, shape));
    let tokens = normalised(&tokens, shape);
    let pooled = Value::concat(
        &[
            tokens.narrow(1, 0, 1),
            tokens.narrow(1, 1, shape.count - 1).mean(1),
        ],
        1,
    );
    (pooled * Value::list(&layers.last.scale) + Value::list(&layers.last.shift))
        .reshape(&[0, 2 * WIDTH as i64])
}

/// `tokens` is `[images, tokens, width]`.
fn run(block: &Block<Dense>, tokens: &Value, shape: Tokens) -> Value {
    let projected = block.project.apply(&normalised(tokens, shape));
    let tokens = tokens + block.merge.apply(&attended(&projected, shape));
    let hidden = block.widen.apply(&normalised(&tokens, shape));
    // Runtimes know GELU in this form, and fuse it.
    let hidden = &hidden * ((&hidden / SQRT_2).erf() + 1.0) * 0.5;
    tokens + block.narrow.apply(&hidden)
}

fn normalised(tokens: &Value, shape: Tokens) -> Value {
    let [scale, shift] = [1.0_f32, 0.0].map(|value| Value::list(&[value; WIDTH]));
    Operator::new("LayerNormalization")
        .float("epsilon", shape.epsilon)
        .of(&[tokens, &scale, &shift])
}

fn attended(projected: &Value, shape: Tokens) -> Value {
    let part = |part: usize, axes: &[usize]| {
        let heads = [0, 0, shape.heads as i64, (WIDTH / shape.heads) as i64];
        projected
            .narrow(2, part * WIDTH, WIDTH)
            .reshape(&heads)
            .permute(axes)
    };
    let weights = part(0, &[0, 2, 1, 3])
        .matmul(part(1, &[0, 2, 3, 1]))
        .softmax();
    weights
        .matmul(part(2, &[0, 2, 1, 3]))
        .permute(&[0, 2, 1, 3])
        .reshape(&[0, 0, WIDTH as i64])
}
