//! A convolution of maps so small that each output pixel sees all of its image.
//!
//! Most of a filter then lies on padding. Each output pixel gets a product of its own, with only the taps that it uses.

use crate::layout::add;
use crate::route::{Geometry, ProductShape, Results, Route};

struct WholeMap(Geometry);

pub(crate) fn route(geometry: Geometry) -> Option<Box<dyn Route>> {
    let applies = geometry.side <= geometry.kernel / 2 + 1;
    applies.then(|| Box::new(WholeMap(geometry)) as _)
}

impl WholeMap {
    /// Where the taps start that lie on each input pixel, for one output pixel.
    fn taps(&self, output: usize) -> impl Iterator<Item = usize> {
        let Geometry {
            side,
            channels,
            kernel,
            stride,
            ..
        } = self.0;
        let across = self.0.output_side();
        let [top, left] = [output / across, output % across].map(|at| kernel / 2 - at * stride);
        (0..side * side).map(move |at| ((top + at / side) * kernel + left + at % side) * channels)
    }
}

impl Route for WholeMap {
    fn plan(&self) -> ProductShape {
        ProductShape {
            products: self.0.output_side().pow(2),
            rows: 1,
            depth: self.0.sizes()[0],
        }
    }

    fn spread_filter(&self, taps: &[f32], operand: &mut [f32]) {
        let starts = (0..self.plan().products).flat_map(|output| self.taps(output));
        for (pixel, start) in operand.chunks_mut(self.0.channels).zip(starts) {
            pixel.copy_from_slice(&taps[start..][..pixel.len()]);
        }
    }

    fn collect_filter(&self, results: Results, taps: &mut [f32]) {
        taps.fill(0.0);
        for output in 0..self.plan().products {
            let pixels = results.row(output, 0).chunks(self.0.channels);
            for (pixel, start) in pixels.zip(self.taps(output)) {
                add(&mut taps[start..], pixel);
            }
        }
    }

    fn spread_input(&self, image: &[f32], operands: &mut [f32]) {
        for operand in operands.chunks_mut(image.len()) {
            operand.copy_from_slice(image);
        }
    }

    fn collect_input(&self, results: Results, image: &mut [f32]) {
        (0..self.plan().products).for_each(|output| add(image, results.row(output, 0)));
    }

    fn collect_output(&self, results: Results, image: &mut [f32]) {
        for (output, pixel) in image.chunks_mut(results.width).enumerate() {
            pixel.copy_from_slice(results.row(output, 0));
        }
    }

    fn spread_output(&self, image: &[f32], operands: &mut [f32]) {
        operands.copy_from_slice(image);
    }
}
