//! Resizes the grid of position embeddings as `transformers` does: bicubically (Keys 1981), with no antialiasing.

/// PyTorch's constant of the cubic kernel.
const A: f32 = -0.75;

/// `grid` is `[row][column][channel]`, with `from` rows and columns.
pub(super) fn resized(grid: &[f32], from: usize, to: usize) -> Vec<f32> {
    let rows = along_first_axis(grid, from, to);
    let each = rows.chunks(rows.len() / to);
    each.flat_map(|row| along_first_axis(row, from, to))
        .collect()
}

fn along_first_axis(values: &[f32], from: usize, to: usize) -> Vec<f32> {
    let width = values.len() / from;
    let mut resized = vec![0.0; to * width];
    for (position, sums) in resized.chunks_mut(width).enumerate() {
        let centre = (position as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        for tap in [-1.0, 0.0, 1.0, 2.0].map(|offset| centre.floor() + offset) {
            let (weight, source) = (cubic((tap - centre).abs()), (tap as usize).min(from - 1));
            for (sum, value) in sums.iter_mut().zip(&values[source * width..]) {
                *sum += weight * value;
            }
        }
    }
    resized
}

fn cubic(distance: f32) -> f32 {
    match distance <= 1.0 {
        true => ((A + 2.0) * distance - (A + 3.0)) * distance * distance + 1.0,
        false => A * (((distance - 5.0) * distance + 8.0) * distance - 4.0),
    }
}
