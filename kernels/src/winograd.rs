//! 3 × 3 convolutions with a third or a quarter of the multiplications (Lavin and Gray 2016).

mod transform;

use std::marker::PhantomData;

use crate::layout::add;
use crate::route::{Geometry, ProductShape, Results, Route};
use transform::{Adjoint, LANES, Transform};

/// Output tiles of side `M`, from input tiles of side `N`.
struct Winograd<F, I, O, const M: usize, const N: usize> {
    geometry: Geometry,
    /// One pixel of padding.
    zeros: Vec<f32>,
    transforms: PhantomData<fn(F, I, O)>,
}

macro_rules! transforms {
    ($($name:ident: [$rows:literal, $columns:literal] = $matrix:expr;)*) => {$(
        struct $name;
        impl Transform<$rows, $columns> for $name {
            const MATRIX: [[f32; $columns]; $rows] = $matrix;
        }
    )*};
}

// Toom and Cook's interpolation at 0, 1, −1, 2 and infinity, and for tiles of four also at −2.
transforms! {
    Filter3: [5, 3] = [
        [1. / 2., 0., 0.],
        [-1. / 2., -1. / 2., -1. / 2.],
        [-1. / 6., 1. / 6., -1. / 6.],
        [1. / 6., 1. / 3., 2. / 3.],
        [0., 0., 1.],
    ];
    Input3: [5, 5] = [
        [2., -1., -2., 1., 0.],
        [0., -2., -1., 1., 0.],
        [0., 2., -3., 1., 0.],
        [0., -1., 0., 1., 0.],
        [0., 2., -1., -2., 1.],
    ];
    Output3: [3, 5] = [
        [1., 1., 1., 1., 0.],
        [0., 1., -1., 2., 0.],
        [0., 1., 1., 4., 1.],
    ];
    Filter4: [6, 3] = [
        [1. / 4., 0., 0.],
        [-1. / 6., -1. / 6., -1. / 6.],
        [-1. / 6., 1. / 6., -1. / 6.],
        [1. / 24., 1. / 12., 1. / 6.],
        [1. / 24., -1. / 12., 1. / 6.],
        [0., 0., 1.],
    ];
    Input4: [6, 6] = [
        [4., 0., -5., 0., 1., 0.],
        [0., -4., -4., 1., 1., 0.],
        [0., 4., -4., -1., 1., 0.],
        [0., -2., -1., 2., 1., 0.],
        [0., 2., -1., -2., 1., 0.],
        [0., 4., 0., -5., 0., 1.],
    ];
    Output4: [4, 6] = [
        [1., 1., 1., 1., 1., 0.],
        [0., 1., -1., 2., -2., 0.],
        [0., 1., 1., 4., 4., 0.],
        [0., 1., -1., 8., -8., 1.],
    ];
}

/// With the tiles that waste least over the map's edge, where any apply and pay.
pub(crate) fn route(geometry: Geometry) -> Option<Box<dyn Route>> {
    let Geometry {
        side,
        channels,
        filters,
        kernel,
        stride,
    } = geometry;
    let applies = kernel == 3 && stride == 1 && channels % LANES == 0 && filters % LANES == 0;
    let cost = |tile: usize| side.div_ceil(tile) * (tile + 2);
    (applies && side >= 3).then(|| match cost(3) < cost(4) {
        true => Winograd::<Filter3, Input3, Output3, 3, 5>::boxed(geometry),
        false => Winograd::<Filter4, Input4, Output4, 4, 6>::boxed(geometry),
    })
}

impl<F, I, O, const M: usize, const N: usize> Winograd<F, I, O, M, N> {
    fn boxed(geometry: Geometry) -> Box<dyn Route>
    where
        Self: Route + 'static,
    {
        let zeros = vec![0.0; geometry.channels.max(geometry.filters)];
        Box::new(Self {
            geometry,
            zeros,
            transforms: PhantomData,
        })
    }

    fn tiles_across(&self) -> usize {
        self.geometry.side.div_ceil(M)
    }

    /// The pixel at a row and column of a tile that reaches `margin` beyond its outputs, unless that is padding.
    fn pixel(&self, tile: usize, margin: usize) -> impl Fn(usize, usize) -> Option<usize> {
        let (across, side) = (self.tiles_across(), self.geometry.side);
        let (top, left) = (tile / across * M, tile % across * M);
        let inside = move |at: usize| at.checked_sub(margin).filter(|&at| at < side);
        move |row, column| Some(inside(top + row)? * side + inside(left + column)?)
    }

    /// Turns an image's tiles of side `S` into operands.
    fn spread<T: Transform<N, S>, const S: usize>(&self, image: &[f32], operands: &mut [f32]) {
        let width = image.len() / self.geometry.side.pow(2);
        for (tile, operand) in operands.chunks_mut(N * N * width).enumerate() {
            let pixel = self.pixel(tile, (S - M) / 2);
            T::apply(
                |row, column| pixel(row, column).map_or(&self.zeros, |at| &image[at * width..]),
                operand,
            );
        }
    }

    /// From results to tiles of side `S`, which are added to the image.
    fn collect<T: Transform<S, N>, const S: usize>(&self, results: Results, image: &mut [f32]) {
        let mut whole = vec![0.0; S * S * results.width];
        for tile in 0..self.tiles_across().pow(2) {
            T::apply(
                |row, column| results.row(row * N + column, tile),
                &mut whole,
            );
            let pixel = self.pixel(tile, (S - M) / 2);
            for (place, values) in whole.chunks(results.width).enumerate() {
                if let Some(at) = pixel(place / S, place % S) {
                    add(&mut image[at * results.width..], values);
                }
            }
        }
    }
}

impl<F, I, O, const M: usize, const N: usize> Route for Winograd<F, I, O, M, N>
where
    F: Transform<N, 3>,
    I: Transform<N, N>,
    O: Transform<M, N>,
{
    fn plan(&self) -> ProductShape {
        ProductShape {
            products: N * N,
            rows: self.tiles_across().pow(2),
            depth: self.geometry.channels,
        }
    }

    fn spread_filter(&self, taps: &[f32], operand: &mut [f32]) {
        F::apply(
            |row, column| &taps[(row * 3 + column) * self.geometry.channels..],
            operand,
        );
    }

    fn collect_filter(&self, results: Results, taps: &mut [f32]) {
        <Adjoint<F> as Transform<3, N>>::apply(
            |row, column| results.row(row * N + column, 0),
            taps,
        );
    }

    fn spread_input(&self, image: &[f32], operands: &mut [f32]) {
        self.spread::<I, N>(image, operands);
    }

    fn collect_input(&self, results: Results, image: &mut [f32]) {
        self.collect::<Adjoint<I>, N>(results, image);
    }

    fn collect_output(&self, results: Results, image: &mut [f32]) {
        self.collect::<O, M>(results, image);
    }

    fn spread_output(&self, image: &[f32], operands: &mut [f32]) {
        self.spread::<Adjoint<O>, M>(image, operands);
    }
}
