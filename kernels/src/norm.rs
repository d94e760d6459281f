//! Batch normalisation, with the ReLU that usually follows it.

use rayon::prelude::*;

use crate::layout::rectified;
use crate::lengths::{exactly, whole};

/// The number of pixels in a part. Sums are taken over parts of this size and then added in order, so threads cannot change them.
const PART: usize = 256;

/// Each channel times its scale, plus its shift.
pub struct Affine {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub relu: bool,
}

/// The mean and the variance of each channel, over a batch.
pub struct Statistics {
    pub mean: Vec<f32>,
    /// Divided by the number of pixels.
    pub variance: Vec<f32>,
    pub epsilon: f32,
}

impl Affine {
    /// Scales and shifts a batch of maps.
    pub fn apply(&self, maps: &[f32]) -> Vec<f32> {
        self.check(maps);
        each_pixel(maps.len(), self.scale.len(), |start, outputs| {
            let terms = maps[start..].iter().zip(&self.scale).zip(&self.shift);
            for (output, ((value, scale), shift)) in outputs.iter_mut().zip(terms) {
                *output = rectified(value * scale + shift, self.relu);
            }
        })
    }

    fn check(&self, maps: &[f32]) {
        exactly("shift", &self.shift, self.scale.len());
        whole("maps", maps, self.scale.len());
    }

    /// The gradient before the ReLU, for a pixel's channels.
    fn through_relu<'a>(
        &'a self,
        pixel: &'a [f32],
        of_output: &'a [f32],
    ) -> impl Iterator<Item = f32> {
        let terms = pixel
            .iter()
            .zip(&self.scale)
            .zip(&self.shift)
            .zip(of_output);
        terms.map(|(((value, scale), shift), &gradient)| {
            if self.relu & (value * scale + shift <= 0.0) {
                0.0
            } else {
                gradient
            }
        })
    }
}

impl Statistics {
    /// Measures a batch of maps.
    pub fn of(maps: &[f32], channels: usize, epsilon: f32) -> Self {
        let pixels = whole("maps", maps, channels);
        let mean = means(pixels, channels, |pixel, sums| {
            crate::layout::add(sums, &maps[pixel * channels..])
        });
        let variance = means(pixels, channels, |pixel, sums| {
            for ((sum, value), mean) in sums.iter_mut().zip(&maps[pixel * channels..]).zip(&mean) {
                *sum += (value - mean) * (value - mean);
            }
        });
        Self {
            mean,
            variance,
            epsilon,
        }
    }

    /// The step that normalises by these statistics, and then applies gamma and beta.
    pub fn normaliser(&self, gamma: &[f32], beta: &[f32], relu: bool) -> Affine {
        exactly("gamma", gamma, self.mean.len());
        exactly("beta", beta, self.mean.len());
        let scale = Vec::from_iter((0..gamma.len()).map(|c| gamma[c] / self.deviation(c)));
        let shift = (0..gamma.len())
            .map(|c| beta[c] - self.mean[c] * scale[c])
            .collect();
        Affine { scale, shift, relu }
    }

    /// The gradients of the maps, gamma and beta, where these are the maps' own statistics and `affine` is their normaliser.
    pub fn gradients(&self, affine: &Affine, maps: &[f32], of_output: &[f32]) -> [Vec<f32>; 3] {
        let channels = self.mean.len();
        let pixels = maps.len() / channels;
        exactly("scale", &affine.scale, channels);
        exactly("of_output", of_output, maps.len());
        affine.check(maps);
        let both = means(pixels, 2 * channels, |pixel, sums| {
            let (values, (plain, weighted)) =
                (&maps[pixel * channels..], sums.split_at_mut(channels));
            let gradients = affine.through_relu(values, &of_output[pixel * channels..]);
            let terms = gradients.zip(values.iter().zip(&self.mean));
            for ((plain, weighted), (gradient, (value, mean))) in
                plain.iter_mut().zip(weighted).zip(terms)
            {
                (*plain, *weighted) = (*plain + gradient, *weighted + gradient * (value - mean));
            }
        });
        let (plain, weighted) = both.split_at(channels);
        let slope = Vec::from_iter((0..channels).map(|c| weighted[c] / self.deviation(c).powi(2)));
        let of_maps = each_pixel(maps.len(), channels, |start, outputs| {
            let gradients = affine.through_relu(&maps[start..], &of_output[start..]);
            let centred = maps[start..]
                .iter()
                .zip(&self.mean)
                .map(|(value, mean)| value - mean);
            let terms = gradients
                .zip(plain)
                .zip(centred.zip(&slope))
                .zip(&affine.scale);
            for (output, (((gradient, plain), (centred, slope)), scale)) in
                outputs.iter_mut().zip(terms)
            {
                *output = scale * (gradient - plain - centred * slope);
            }
        });
        let of_gamma = (0..channels).map(|c| weighted[c] * pixels as f32 / self.deviation(c));
        let of_beta = plain.iter().map(|mean| mean * pixels as f32);
        [of_maps, of_gamma.collect(), of_beta.collect()]
    }

    fn deviation(&self, channel: usize) -> f32 {
        (self.variance[channel] + self.epsilon).sqrt()
    }
}

/// `include` adds one pixel's terms to the sums.
fn means(pixels: usize, width: usize, include: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut parts = vec![0.0; pixels.div_ceil(PART) * width];
    parts
        .par_chunks_mut(width)
        .enumerate()
        .for_each(|(part, sums)| {
            (part * PART..pixels.min((part + 1) * PART)).for_each(|pixel| include(pixel, sums));
        });
    let total = |column: usize| {
        parts[column..]
            .iter()
            .step_by(width)
            .map(|&sum| f64::from(sum))
            .sum::<f64>()
    };
    (0..width)
        .map(|column| (total(column) / pixels as f64) as f32)
        .collect()
}

/// `fill` gets where a pixel starts, and its channels.
fn each_pixel(size: usize, channels: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut all = vec![0.0; size];
    all.par_chunks_mut(PART * channels)
        .enumerate()
        .for_each(|(part, pixels)| {
            for (pixel, values) in pixels.chunks_mut(channels).enumerate() {
                fill((part * PART + pixel) * channels, values);
            }
        });
    all
}
