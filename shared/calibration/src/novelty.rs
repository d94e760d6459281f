//! The arithmetic behind "none of these": a Mahalanobis distance, and the threshold on it.

/// The share of ordinary images that are flagged.
const FALSE_ALARMS: f64 = 0.05;
/// Keeps features that never vary from dividing by 0.
const LEAST_VARIANCE: f64 = 1e-6;

/// This is added to the novelty of an image that looks like those that the model was taught to refuse. No distance comes near it.
pub const REFUSED: f32 = 1000.0;

/// A square matrix W, row by row, for which the length of W x is the Mahalanobis length of x.
///
/// `scatter` sums the outer products of this many images' deviations. The covariance is shrunk
/// towards a sphere, the more so the fewer images there are for each feature.
pub fn whitening(scatter: &[f64], images: usize) -> Vec<f32> {
    let width = scatter.len().isqrt();
    let shrinkage = width as f64 / (width + images) as f64;
    let variance = scatter.iter().step_by(width + 1).sum::<f64>() / (images * width) as f64;
    let mut matrix = Vec::from_iter(
        scatter
            .iter()
            .map(|sum| (1.0 - shrinkage) * sum / images as f64),
    );
    for diagonal in matrix.iter_mut().step_by(width + 1) {
        *diagonal += (shrinkage * variance).max(LEAST_VARIANCE);
    }
    // Cholesky's elimination. Each column that it clears makes room for one of the factor's inverse.
    for step in 0..width {
        let (pivot, below) = matrix[step * width..].split_at_mut(width);
        let root = std::mem::replace(&mut pivot[step], 1.0).sqrt();
        pivot.iter_mut().for_each(|value| *value /= root);
        for row in below.chunks_mut(width) {
            let factor = std::mem::take(&mut row[step]) / root;
            row.iter_mut()
                .zip(&*pivot)
                .for_each(|(value, above)| *value -= factor * above);
        }
        pivot[step + 1..].fill(0.0);
    }
    matrix.into_iter().map(|value| value as f32).collect()
}

/// From the novelties of one or more ordinary images that nothing was trained on.
pub fn threshold(mut novelties: Vec<f32>) -> f32 {
    // Refusals must not raise the threshold, or strange images would pass.
    for novelty in novelties.iter_mut().filter(|novelty| **novelty >= REFUSED) {
        *novelty -= REFUSED;
    }
    // The new image is one more among them, hence the 1.
    let flagged = ((novelties.len() + 1) as f64 * FALSE_ALARMS) as usize;
    let rank = novelties.len() - flagged.max(1);
    *novelties.select_nth_unstable_by(rank, f32::total_cmp).1
}
