//! A linear layer's products by `rten-gemm`.

use rten_gemm::{GemmInputB, PackedBMatrix};
use rten_tensor::Matrix;

use crate::product::{multiply_and_add, operand, pack};

pub(super) struct Weights(PackedBMatrix<f32>);

impl Weights {
    /// `weights` is `[output][input]`.
    pub(super) fn new(weights: &[f32], inputs: usize) -> Self {
        Self(pack(operand(weights, 0, [1, inputs]).transposed()))
    }

    /// Each row of `outputs` becomes the product and the bias, plus what it was if it `is_kept`.
    pub(super) fn multiply(
        &self,
        inputs: &[f32],
        bias: &[f32],
        is_kept: bool,
        outputs: &mut [f32],
    ) {
        let left = Matrix::from_data([outputs.len() / bias.len(), self.0.rows()], inputs);
        multiply_and_add(
            left,
            GemmInputB::Packed(&self.0),
            Some(bias),
            is_kept.into(),
            outputs,
        );
    }
}
