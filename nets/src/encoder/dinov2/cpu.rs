//! Runs DINOv2 on the CPU's kernels.

use candor_kernels::transformer::Dense;
use rayon::prelude::*;

use super::layers::{Layers, PATCH, WIDTH, add, tokens};
use crate::Rows;

/// About so many tokens go through all the layers together, so that each weight is fetched once for many of them.
const TOKENS_IN_A_PART: usize = 512;

pub(super) fn features(layers: &Layers<Dense>, pictures: &Rows, across: usize) -> Rows {
    let (shape, blank) = (tokens(across), layers.blank_tokens(across));
    let part = TOKENS_IN_A_PART.div_ceil(shape.count) * pictures.width();
    let parts = pictures.values().par_chunks(part).map(|part| {
        let mut tokens = blank.repeat(part.len() / pictures.width());
        for (picture, tokens) in (part.chunks(pictures.width())).zip(tokens.chunks_mut(blank.len()))
        {
            (layers.embed).add_to(&patches(picture, across), &mut tokens[WIDTH..]);
        }
        for block in &layers.blocks {
            block.apply(&mut tokens, shape);
        }
        let mut normalised = vec![0.0; tokens.len()];
        shape.normalise(&tokens, &mut normalised);
        let pictures = normalised.chunks(blank.len());
        Vec::from_iter(pictures.flat_map(|tokens| pooled(layers, tokens)))
    });
    Rows::new(parts.collect::<Vec<_>>().concat(), 2 * WIDTH)
}

/// From `[channel][row][column]` to `[patch][channel][row][column]`.
fn patches(picture: &[f32], across: usize) -> Vec<f32> {
    let (side, mut patches) = (across * PATCH, Vec::with_capacity(picture.len()));
    for patch in 0..across.pow(2) {
        let corner = patch / across * PATCH * side + patch % across * PATCH;
        for channel in picture.chunks(side * side) {
            for row in 0..PATCH {
                patches.extend_from_slice(&channel[corner + row * side..][..PATCH]);
            }
        }
    }
    patches
}

/// One picture's features, from its normalised tokens.
fn pooled(layers: &Layers<Dense>, tokens: &[f32]) -> Vec<f32> {
    let (class_token, patches) = tokens.split_at(WIDTH);
    let mut sum = vec![0.0; WIDTH];
    patches.chunks(WIDTH).for_each(|token| add(&mut sum, token));
    let mean = sum.iter().map(|sum| sum / (patches.len() / WIDTH) as f32);
    let affine = layers.last.scale.iter().zip(&layers.last.shift).cycle();
    (class_token.iter().copied().chain(mean).zip(affine))
        .map(|(value, (scale, shift))| value * scale + shift)
        .collect()
}
