//! A small, constant matrix applied to both sides of a tile, for many channels at once.

use std::marker::PhantomData;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// Channels come in multiples of this, which every instruction set's lanes divide.
pub(super) const LANES: usize = 16;

/// From tiles of side `I` to tiles of side `O`. It is a type, so that its zeros compile to nothing.
pub(super) trait Transform<const O: usize, const I: usize>: Sized {
    const MATRIX: [[f32; I]; O];

    /// `pixel` gives the channels at a row and column. `target` becomes `[row][column][channel]`.
    fn apply<'a>(pixel: impl Fn(usize, usize) -> &'a [f32], target: &mut [f32]) {
        let source = std::array::from_fn(|row| std::array::from_fn(|column| pixel(row, column)));
        Sandwich::<Self, O, I> {
            source,
            target,
            transform: PhantomData,
        }
        .dispatch();
    }
}

pub(super) struct Adjoint<T>(PhantomData<T>);

impl<T: Transform<I, O>, const O: usize, const I: usize> Transform<O, I> for Adjoint<T> {
    const MATRIX: [[f32; I]; O] = {
        let (mut matrix, mut entry) = ([[0.0; I]; O], 0);
        while entry < O * I {
            matrix[entry / I][entry % I] = T::MATRIX[entry % I][entry / I];
            entry += 1;
        }
        matrix
    };
}

struct Sandwich<'a, 'b, T, const O: usize, const I: usize> {
    source: [[&'a [f32]; I]; I],
    target: &'b mut [f32],
    transform: PhantomData<T>,
}

impl<T: Transform<O, I>, const O: usize, const I: usize> SimdOp for Sandwich<'_, '_, T, O, I> {
    type Output = ();

    // Plain loops, since a closure would be compiled without the chosen instructions.
    #[allow(clippy::needless_range_loop)]
    #[inline(always)]
    fn eval<S: Isa>(self, isa: S) {
        let ops = isa.f32();
        let channels = self.target.len() / (O * O);
        for start in (0..channels).step_by(ops.len()) {
            let mut half = [[ops.zero(); O]; I];
            for row in 0..I {
                let mut line = [ops.zero(); I];
                for column in 0..I {
                    line[column] = ops.load(&self.source[row][column][start..]);
                }
                half[row] = times::<S, T, O, I>(isa, line);
            }
            for column in 0..O {
                let mut line = [ops.zero(); I];
                for row in 0..I {
                    line[row] = half[row][column];
                }
                let line = times::<S, T, O, I>(isa, line);
                for row in 0..O {
                    ops.store(
                        line[row],
                        &mut self.target[(row * O + column) * channels + start..],
                    );
                }
            }
        }
    }
}

#[allow(clippy::needless_range_loop)]
#[inline(always)]
fn times<S: Isa, T: Transform<O, I>, const O: usize, const I: usize>(
    isa: S,
    line: [S::F32; I],
) -> [S::F32; O] {
    let ops = isa.f32();
    // Adding to −0 changes no number, so the compiler drops that addition.
    let mut sums = [ops.splat(-0.0); O];
    for output in 0..O {
        for input in 0..I {
            sums[output] = match T::MATRIX[output][input] {
                0.0 => sums[output],
                1.0 => ops.add(sums[output], line[input]),
                -1.0 => ops.sub(sums[output], line[input]),
                weight => ops.mul_add(line[input], ops.splat(weight), sums[output]),
            };
        }
    }
    sums
}
