//! Any convolution as one product, with a row for the patch under each output pixel.

use std::ops::Range;

use crate::route::{Geometry, ProductShape, Results, Route};

pub(crate) struct Patches(pub(crate) Geometry);

impl Patches {
    /// Calls `visit` for each row of each patch, with the part of it that is inside the image and where that starts there.
    fn each_run(&self, mut visit: impl FnMut(Range<usize>, usize)) {
        let Geometry {
            side,
            channels,
            kernel,
            stride,
            ..
        } = self.0;
        let (out, margin) = (self.0.output_side(), kernel / 2);
        let inside =
            |at: usize| margin.saturating_sub(at * stride)..kernel.min(side + margin - at * stride);
        for y in 0..out {
            for x in 0..out {
                let columns = inside(x);
                for row in inside(y) {
                    let patch = ((y * out + x) * kernel + row) * kernel;
                    let pixel =
                        (y * stride + row - margin) * side + x * stride + columns.start - margin;
                    visit(
                        (patch + columns.start) * channels..(patch + columns.end) * channels,
                        pixel * channels,
                    );
                }
            }
        }
    }
}

impl Route for Patches {
    fn plan(&self) -> ProductShape {
        ProductShape {
            products: 1,
            rows: self.0.output_side().pow(2),
            depth: self.0.kernel.pow(2) * self.0.channels,
        }
    }

    fn spread_filter(&self, taps: &[f32], operand: &mut [f32]) {
        operand.copy_from_slice(taps);
    }

    fn collect_filter(&self, results: Results, taps: &mut [f32]) {
        taps.copy_from_slice(results.row(0, 0));
    }

    fn spread_input(&self, image: &[f32], operands: &mut [f32]) {
        operands.fill(0.0);
        self.each_run(|run, start| {
            let run = &mut operands[run];
            run.copy_from_slice(&image[start..][..run.len()]);
        });
    }

    fn collect_input(&self, results: Results, image: &mut [f32]) {
        self.each_run(|run, start| crate::layout::add(&mut image[start..], &results.values[run]));
    }

    fn collect_output(&self, results: Results, image: &mut [f32]) {
        image.copy_from_slice(&results.values[..image.len()]);
    }

    fn spread_output(&self, image: &[f32], operands: &mut [f32]) {
        operands.copy_from_slice(image);
    }
}
