//! Matrix products for wasm, in tiles of three rows and twelve columns.
//!
//! Such a tile fits the sixteen registers that x86 gives to wasm. `rten-gemm`'s does not, and takes 1.8 times as long there.

use wide::f32x4;

const ROWS: usize = 3;
const VECTORS: usize = 3;
const COLUMNS: usize = 4 * VECTORS;

/// A linear layer's weights, as `[tile][input][column]`.
pub(super) struct Weights {
    tiles: Vec<[f32x4; VECTORS]>,
    inputs: usize,
}

impl Weights {
    /// `weights` is `[output][input]`.
    pub(super) fn new(weights: &[f32], inputs: usize) -> Self {
        let vectors = |columns: [f32; COLUMNS]| {
            let (lanes, _) = columns.as_chunks();
            std::array::from_fn(|vector| f32x4::from_array(lanes[vector]))
        };
        let tiles = interleaved(weights, inputs).into_iter().map(vectors);
        Self {
            tiles: tiles.collect(),
            inputs,
        }
    }

    /// Each row of `outputs` becomes the product and the bias, plus what it was if it `is_kept`.
    pub(super) fn multiply(
        &self,
        inputs: &[f32],
        bias: &[f32],
        is_kept: bool,
        outputs: &mut [f32],
    ) {
        let (rows, width) = (interleaved::<ROWS>(inputs, self.inputs), bias.len());
        for (first, weights) in (0..).step_by(COLUMNS).zip(self.tiles.chunks(self.inputs)) {
            let bias = &bias[first..width.min(first + COLUMNS)];
            for (rows, outputs) in rows
                .chunks(self.inputs)
                .zip(outputs.chunks_mut(ROWS * width))
            {
                for (output, sums) in outputs.chunks_mut(width).zip(tile(rows, weights)) {
                    let sums = sums.map(f32x4::to_array);
                    for ((value, sum), bias) in output[first..]
                        .iter_mut()
                        .zip(sums.as_flattened())
                        .zip(bias)
                    {
                        *value = sum + bias + if is_kept { *value } else { 0.0 };
                    }
                }
            }
        }
    }
}

/// Puts each `N` rows side by side, as `[group][column][row]`. Zeros fill the last group.
fn interleaved<const N: usize>(rows: &[f32], width: usize) -> Vec<[f32; N]> {
    let mut groups = vec![[0.0; N]; (rows.len() / width).div_ceil(N) * width];
    for (number, row) in rows.chunks(width).enumerate() {
        for (column, &value) in groups[number / N * width..].iter_mut().zip(row) {
            column[number % N] = value;
        }
    }
    groups
}

// Inlined, it would have to share the registers with the loops around it.
#[inline(never)]
fn tile(rows: &[[f32; ROWS]], weights: &[[f32x4; VECTORS]]) -> [[f32x4; VECTORS]; ROWS] {
    let mut sums = [[f32x4::ZERO; VECTORS]; ROWS];
    for (values, weights) in rows.iter().zip(weights) {
        for (sums, &value) in sums.iter_mut().zip(values) {
            let value = f32x4::splat(value);
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum += value * weight;
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_their_definition_when_tiles_are_left_unfilled() {
        for [rows, inputs, width] in [[1, 1, 1], [3, 5, 12], [7, 9, 29]] {
            // Small whole numbers make every sum exact.
            let numbers = |count: usize, step: usize| {
                Vec::from_iter((0..count).map(|at| (at * step % 11) as f32 - 4.0))
            };
            let (left, weights, bias) = (
                numbers(rows * inputs, 3),
                numbers(width * inputs, 7),
                numbers(width, 5),
            );
            for is_kept in [false, true] {
                let mut found = vec![100.0; rows * width];
                Weights::new(&weights, inputs).multiply(&left, &bias, is_kept, &mut found);
                for (at, found) in found.into_iter().enumerate() {
                    let (row, column) = (at / width, at % width);
                    let products = (0..inputs)
                        .map(|input| left[row * inputs + input] * weights[column * inputs + input]);
                    assert_eq!(
                        found,
                        products.sum::<f32>() + bias[column] + f32::from(is_kept) * 100.0
                    );
                }
            }
        }
    }
}
