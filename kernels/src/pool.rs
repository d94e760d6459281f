//! The largest or the mean value in each window, channel by channel.

use rayon::prelude::*;

use crate::layout::add;
use crate::lengths::{exactly, whole};

/// The windows of a pooling layer.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The side of the input.
    pub side: usize,
    pub channels: usize,
    pub kernel: usize,
    pub stride: usize,
    pub margin: usize,
    /// Whether a window may hang over the right and bottom edges.
    pub ceil: bool,
}

impl Pool {
    /// One window over the whole map.
    pub fn global(side: usize, channels: usize) -> Self {
        Self {
            side,
            channels,
            kernel: side,
            stride: 1,
            margin: 0,
            ceil: false,
        }
    }

    /// The side of the pooled maps.
    pub fn output_side(self) -> usize {
        let overhang = if self.ceil { self.stride - 1 } else { 0 };
        let windows = (self.side + 2 * self.margin + overhang - self.kernel) / self.stride + 1;
        // None starts beyond the map.
        windows.min((self.side + self.margin).div_ceil(self.stride))
    }

    /// The largest value of each window.
    pub fn max(self, maps: &[f32]) -> Vec<f32> {
        self.reduce(maps, f32::NEG_INFINITY, |largest, pixel| {
            for (largest, &value) in largest.iter_mut().zip(pixel) {
                *largest = if (*largest > value) | largest.is_nan() {
                    *largest
                } else {
                    value
                };
            }
        })
    }

    /// The mean of each window. Every window must lie wholly inside the map.
    pub fn mean(self, maps: &[f32]) -> Vec<f32> {
        let mut means = self.reduce(maps, 0.0, add);
        let size = self.kernel.pow(2) as f32;
        means.iter_mut().for_each(|sum| *sum /= size);
        means
    }

    /// Each window's gradient goes to the first pixel that has its `largest` value.
    pub fn max_gradient(self, maps: &[f32], largest: &[f32], of_output: &[f32]) -> Vec<f32> {
        let [input, output] = self.sizes();
        exactly("largest", largest, whole("maps", maps, input) * output);
        exactly("of_output", of_output, largest.len());
        let mut all = vec![0.0; maps.len()];
        all.par_chunks_mut(input)
            .enumerate()
            .for_each(|(image, sums)| {
                let (maps, mut left) = (
                    &maps[image * input..],
                    of_output[image * output..][..output].to_vec(),
                );
                let windows = left
                    .chunks_mut(self.channels)
                    .zip(largest[image * output..].chunks(self.channels));
                for (window, (left, largest)) in windows.enumerate() {
                    for start in self.pixels(window) {
                        let values = maps[start..].iter().zip(largest);
                        for ((sum, left), (value, largest)) in
                            sums[start..].iter_mut().zip(&mut *left).zip(values)
                        {
                            let taken = if value == largest { *left } else { 0.0 };
                            (*sum, *left) = (*sum + taken, *left - taken);
                        }
                    }
                }
            });
        all
    }

    fn reduce(
        self,
        maps: &[f32],
        start: f32,
        include: impl Fn(&mut [f32], &[f32]) + Sync,
    ) -> Vec<f32> {
        let [input, output] = self.sizes();
        let mut all = vec![start; whole("maps", maps, input) * output];
        maps.par_chunks(input)
            .zip(all.par_chunks_mut(output))
            .for_each(|(image, outputs)| {
                for (window, so_far) in outputs.chunks_mut(self.channels).enumerate() {
                    self.pixels(window)
                        .for_each(|start| include(so_far, &image[start..]));
                }
            });
        all
    }

    fn sizes(self) -> [usize; 2] {
        [self.side, self.output_side()].map(|side| side * side * self.channels)
    }

    /// Where each of a window's pixels starts within its image.
    fn pixels(self, window: usize) -> impl Iterator<Item = usize> {
        let span = move |at: usize| {
            (at * self.stride).saturating_sub(self.margin)
                ..self.side.min(at * self.stride + self.kernel - self.margin)
        };
        let (row, column) = (window / self.output_side(), window % self.output_side());
        span(row).flat_map(move |y| span(column).map(move |x| (y * self.side + x) * self.channels))
    }
}
