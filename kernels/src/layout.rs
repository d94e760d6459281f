//! Moving numbers about.

use rayon::prelude::*;

use crate::lengths::whole;

/// Transposes each of some matrices of this shape. With pixels and channels, it changes between channels-first and -last.
pub fn transposed(matrices: &[f32], shape: [usize; 2]) -> Vec<f32> {
    let (mut all, size) = (vec![0.0; matrices.len()], shape[0] * shape[1]);
    whole("matrices", matrices, size);
    let pairs = matrices.par_chunks(size).zip(all.par_chunks_mut(size));
    pairs.for_each(|(matrix, target)| transpose(matrix, shape, target));
    all
}

pub(crate) fn transpose(matrix: &[f32], [rows, columns]: [usize; 2], target: &mut [f32]) {
    // So many rows stay in the first cache while their columns are read.
    const BAND: usize = 16;
    for (number, band) in matrix.chunks(BAND * columns).enumerate() {
        let height = band.len() / columns;
        for (column, line) in target.chunks_exact_mut(rows).enumerate() {
            for (row, value) in line[number * BAND..][..height].iter_mut().enumerate() {
                *value = band[row * columns + column];
            }
        }
    }
}

pub(crate) fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += term);
}

/// Puts the channels of several maps side by side. Each has this many pixels.
pub fn joined(maps: &[&[f32]], pixels: usize) -> Vec<f32> {
    let mut all = Vec::with_capacity(maps.iter().map(|each| each.len()).sum());
    let channels = Vec::from_iter(maps.iter().map(|each| whole("maps", each, pixels)));
    for pixel in 0..pixels {
        for (each, &channels) in maps.iter().zip(&channels) {
            all.extend_from_slice(&each[pixel * channels..][..channels]);
        }
    }
    all
}

/// Undoes [`joined`], for the one `at` this position among `count` maps of `width` channels each.
pub(crate) fn columns(maps: &[f32], width: usize, [at, count]: [usize; 2]) -> Vec<f32> {
    let mut own = Vec::with_capacity(whole("maps", maps, width * count) * width);
    for pixel in maps.chunks(width * count) {
        own.extend_from_slice(&pixel[at * width..][..width]);
    }
    own
}

/// Unlike `max`, this lets a NaN through to be noticed.
pub(crate) fn rectified(value: f32, relu: bool) -> f32 {
    if relu & (value < 0.0) { 0.0 } else { value }
}
