//! Weights as one byte each, with a scale for each filter.

use crate::lengths::whole;

/// Each row's scale, and its values as multiples of that. Doing this to `expand`'s result changes nothing.
pub fn quantise(values: &[f32], rows: usize) -> (Vec<f32>, Vec<i8>) {
    let (mut scales, mut steps) = (Vec::new(), Vec::with_capacity(values.len()));
    for row in values.chunks(whole("values", values, rows)) {
        let largest = row
            .iter()
            .fold(0.0_f32, |largest, value| largest.max(value.abs()));
        // Eight spare bits make every multiple exact.
        let scale = f32::from_bits((largest / 127.0).to_bits() & !0xFF).max(f32::MIN_POSITIVE);
        steps.extend(
            row.iter()
                .map(|value| (value / scale + 0.5_f32.copysign(*value)) as i8),
        );
        scales.push(scale);
    }
    (scales, steps)
}

/// Undoes `quantise`.
pub fn expand(scales: &[f32], steps: &[i8]) -> Vec<f32> {
    let mut values = Vec::with_capacity(steps.len());
    for (scale, row) in scales
        .iter()
        .zip(steps.chunks(whole("steps", steps, scales.len())))
    {
        values.extend(row.iter().map(|&step| f32::from(step) * scale));
    }
    values
}
