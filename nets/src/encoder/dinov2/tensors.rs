//! Runs DINOv2 on Burn's own operations, for a GPU.

use burn::tensor::activation::{gelu, softmax};
use burn::tensor::{Device, Tensor, TensorData};
use candor_kernels::transformer::{Block, Tokens};
use candor_kernels::transposed;

use super::layers::{HIDDEN, Layers, PATCH, WIDTH, tokens};

/// The most numbers in one tensor, unless one picture needs more. WebGPU promises bindings of only 128 MiB.
const LARGEST_TENSOR: usize = 1 << 24;

pub(super) struct Dense {
    /// `[inputs, outputs]`
    weights: Tensor<2>,
    bias: Tensor<2>,
}

impl Dense {
    pub(super) fn new(weights: &[f32], bias: Vec<f32>, device: &Device) -> Self {
        let outputs = bias.len();
        let weights = transposed(weights, [outputs, weights.len() / outputs]);
        Self {
            weights: matrix(weights, outputs, device),
            bias: matrix(bias, outputs, device),
        }
    }

    fn apply(&self, rows: Tensor<2>) -> Tensor<2> {
        rows.matmul(self.weights.clone()) + self.bias.clone()
    }
}

/// Whether the features are the mean over the patches, or each patch's own.
#[derive(Clone, Copy)]
pub(super) enum Places {
    Pooled,
    /// Every patch has the class token too.
    Each,
}

pub(super) fn features(
    layers: &Layers<Dense>,
    pictures: Tensor<2>,
    across: usize,
    places: Places,
) -> Tensor<2> {
    let (shape, device) = (tokens(across), pictures.device());
    let blank = matrix(layers.blank_tokens(across), WIDTH, &device).unsqueeze::<3>();
    let [scale, shift] = [&layers.last.scale, &layers.last.shift]
        .map(|values| matrix(values.repeat(2), 2 * WIDTH, &device).unsqueeze::<3>());
    let largest = shape.count * HIDDEN.max(shape.heads * shape.count);
    let parts = pictures.split((LARGEST_TENSOR / largest).max(1), 0);
    let pooled = parts.into_iter().map(|part| {
        let images = part.dims()[0];
        let patches = layers.embed.apply(patches(part, across));
        let patches = patches.reshape([images, shape.count - 1, WIDTH]);
        let tokens = Tensor::cat(vec![Tensor::zeros([images, 1, WIDTH], &device), patches], 1);
        let tokens = (tokens + blank.clone()).flatten(0, 1);
        let tokens = (layers.blocks.iter()).fold(tokens, |tokens, block| run(block, tokens, shape));
        let tokens = normalised(tokens, shape).reshape([images, shape.count, WIDTH]);
        let patches = tokens.clone().narrow(1, 1, shape.count - 1);
        let patches = match places {
            Places::Pooled => patches.mean_dim(1),
            Places::Each => patches,
        };
        let class_token = tokens.narrow(1, 0, 1).expand(patches.dims());
        Tensor::cat(vec![class_token, patches], 2)
    });
    (Tensor::cat(pooled.collect(), 0) * scale + shift)
        .swap_dims(1, 2)
        .flatten(1, 2)
}

fn matrix(values: Vec<f32>, columns: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / columns, columns];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// `[images, 3 × side × side]` to `[images × patches, 3 × 14 × 14]`.
fn patches(pictures: Tensor<2>, across: usize) -> Tensor<2> {
    let images = pictures.dims()[0];
    let grid = pictures.reshape([images, 3, across, PATCH, across, PATCH]);
    (grid.permute([0, 2, 4, 1, 3, 5])).reshape([images * across * across, 3 * PATCH * PATCH])
}

/// `tokens` is `[images × tokens, width]`.
fn run(block: &Block<Dense>, tokens: Tensor<2>, shape: Tokens) -> Tensor<2> {
    let projected = block.project.apply(normalised(tokens.clone(), shape));
    let tokens = tokens + block.merge.apply(attended(&projected, shape));
    let hidden = gelu(block.widen.apply(normalised(tokens.clone(), shape)));
    tokens + block.narrow.apply(hidden)
}

fn normalised(tokens: Tensor<2>, shape: Tokens) -> Tensor<2> {
    let centred = tokens.clone() - tokens.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + shape.epsilon).sqrt()
}

fn attended(projected: &Tensor<2>, shape: Tokens) -> Tensor<2> {
    let (rows, channels) = (projected.dims()[0], WIDTH / shape.heads);
    let [queries, keys, values] = [0, 1, 2].map(|part| {
        let part = projected.clone().narrow(1, part * WIDTH, WIDTH);
        (part.reshape([rows / shape.count, shape.count, shape.heads, channels])).swap_dims(1, 2)
    });
    let weights = softmax(queries.matmul(keys.transpose()), 3);
    (weights.matmul(values).swap_dims(1, 2)).reshape([rows, WIDTH])
}
