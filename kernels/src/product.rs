//! Matrix products, by `rten-gemm`, which picks the processor's widest instructions at run time.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::Matrix;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// One product's matrix, among operands that are laid out as `[row][product][width]`.
pub(crate) fn operand(all: &[f32], product: usize, [products, width]: [usize; 2]) -> Matrix<'_> {
    let (shape, strides) = (
        [all.len() / (products * width), width],
        [products * width, 1],
    );
    Matrix::from_slice_with_strides(shape, &all[product * width..], strides)
        .expect("the operands are whole")
}

pub(crate) fn pack(matrix: Matrix) -> PackedBMatrix<f32> {
    GEMM.with(|gemm| gemm.prepack_b(matrix))
}

/// `result` becomes the product, plus `kept` times what it was.
pub(crate) fn multiply(left: Matrix, right: GemmInputB<f32>, kept: f32, result: &mut [f32]) {
    multiply_and_add(left, right, None, kept, result);
}

/// As [`multiply`], and any `bias` is added to each row.
pub(crate) fn multiply_and_add(
    left: Matrix,
    right: GemmInputB<f32>,
    bias: Option<&[f32]>,
    kept: f32,
    result: &mut [f32],
) {
    let options = GemmOptions {
        beta: kept,
        bias: bias.map(BiasVector::Row),
        ..GemmOptions::default()
    };
    let done = GEMM.with(|gemm| gemm.gemm(result, GemmInputA::Unpacked(left), right, options));
    done.expect("the shapes agree");
}
