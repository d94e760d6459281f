//! A frozen transformer's layers. A batch of tokens is `[image][token][channel]`.

mod attention;
#[cfg(not(target_arch = "wasm32"))]
mod packed;
#[cfg(any(target_arch = "wasm32", test))]
mod tiles;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::lengths::{exactly, whole};
use crate::scratch::Scratch;
#[cfg(not(target_arch = "wasm32"))]
use packed::Weights;
#[cfg(target_arch = "wasm32")]
use tiles::Weights;

/// A linear layer, with its weights packed once.
pub struct Dense {
    weights: Weights,
    bias: Vec<f32>,
    inputs: usize,
}

impl Dense {
    /// `weights` is `[output][input]`, as PyTorch has it.
    pub fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = whole("weights", weights, bias.len());
        Self {
            weights: Weights::new(weights, inputs),
            bias,
            inputs,
        }
    }

    /// Adds what it makes of each row of `inputs` to that row of `sums`.
    pub fn add_to(&self, inputs: &[f32], sums: &mut [f32]) {
        exactly(
            "sums",
            sums,
            whole("inputs", inputs, self.inputs) * self.bias.len(),
        );
        self.weights.multiply(inputs, &self.bias, true, sums);
    }

    fn apply(&self, inputs: &[f32]) -> Scratch {
        let mut outputs = Scratch::new(whole("inputs", inputs, self.inputs) * self.bias.len());
        self.weights
            .multiply(inputs, &self.bias, false, &mut outputs);
        outputs
    }
}

/// The linear layers of one pre-norm block. Its layer norms have no weights here, since those can be folded into these.
///
/// ```text
/// x += merge(attention(project(norm(x))))
/// x += narrow(gelu(widen(norm(x))))
/// ```
pub struct Block<D = Dense> {
    /// Gives each token's query, key and value, in that order. Attention does not scale the queries again.
    pub project: D,
    pub merge: D,
    pub widen: D,
    pub narrow: D,
}

/// The sizes of one image's tokens.
#[derive(Clone, Copy, Debug)]
pub struct Tokens {
    pub count: usize,
    pub width: usize,
    /// Number of attention heads, which share the width equally.
    pub heads: usize,
    /// What layer norm adds to the variance.
    pub epsilon: f32,
}

impl Block {
    /// Runs the block in place, on the tokens of one or more images.
    pub fn apply(&self, tokens: &mut [f32], shape: Tokens) {
        whole("tokens", tokens, shape.count * shape.width);
        let mut rows = Scratch::new(tokens.len());
        shape.normalise(tokens, &mut rows);
        let projected = self.project.apply(&rows);
        attention::attend(&projected, shape, &mut rows);
        self.merge.add_to(&rows, tokens);

        shape.normalise(tokens, &mut rows);
        let mut hidden = self.widen.apply(&rows);
        Gelu {}.map_mut(&mut hidden);
        self.narrow.add_to(&hidden, tokens);
    }
}

impl Tokens {
    /// Writes each token with a mean of 0 and a variance of 1.
    pub fn normalise(self, tokens: &[f32], normalised: &mut [f32]) {
        whole("tokens", tokens, self.width);
        exactly("normalised", normalised, tokens.len());
        let width = self.width as f32;
        for (token, row) in (tokens.chunks(self.width)).zip(normalised.chunks_mut(self.width)) {
            let mean = Sum::new(token).dispatch() / width;
            let variance = SumSquareSub::new(token, mean).dispatch() / width;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                ..NormalizeOptions::default()
            };
            row.copy_from_slice(token);
            Normalize::new_mut(row, options).dispatch();
        }
    }
}
