//! Multi-head attention: `softmax(Q Kᵀ) V` for each head of each image (Vaswani et al. 2017).

use rayon::prelude::*;
use rten_gemm::GemmInputB::Unpacked;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::Tokens;
use crate::lengths::exactly;
use crate::product::{multiply, operand};
use crate::scratch::Scratch;

/// `projected` is `[image][token][query, key or value][head][channel]`, and `attended` is `[image][token][head][channel]`.
pub(super) fn attend(projected: &[f32], shape: Tokens, attended: &mut [f32]) {
    exactly("projected", projected, 3 * attended.len());
    let (size, channels) = (shape.count * shape.width, shape.width / shape.heads);
    for (image, attended) in projected.chunks(3 * size).zip(attended.chunks_mut(size)) {
        let mut by_head = Scratch::new(size);
        let heads = by_head.par_chunks_mut(shape.count * channels).enumerate();
        heads.for_each(|(head, result)| {
            let [queries, keys, values] = [0, 1, 2].map(|part| {
                operand(
                    image,
                    part * shape.heads + head,
                    [3 * shape.heads, channels],
                )
            });
            let mut scores = Scratch::new(shape.count.pow(2));
            multiply(queries, Unpacked(keys.transposed()), 0.0, &mut scores);
            for row in scores.chunks_mut(shape.count) {
                Softmax::new_mut(row).dispatch();
            }
            let weights = operand(&scores, 0, [1, shape.count]);
            multiply(weights, Unpacked(values), 0.0, result);
        });
        for (position, part) in attended.chunks_mut(channels).enumerate() {
            let (token, head) = (position / shape.heads, position % shape.heads);
            part.copy_from_slice(&by_head[(head * shape.count + token) * channels..][..channels]);
        }
    }
}
