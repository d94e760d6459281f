//! Logistic regression for "the answer is right", in which some weights may not be negative.

use std::array::from_fn;

use crate::probability::Fraction;

/// No confidence is taken or given as nearer than this to 0 or 1.
pub(super) const MARGIN: f64 = 1e-9;

/// The first feature is 1, for the intercept, and the second is the given confidence's log odds.
pub(super) type Features<const N: usize> = [f64; N];

/// Features, and the probability to aim for.
pub(super) type Example<const N: usize> = (Features<N>, f64);

pub(super) fn log_odds(probability: f64) -> f64 {
    let probability = probability.clamp(MARGIN, 1.0 - MARGIN);
    (probability / (1.0 - probability)).ln()
}

pub(super) fn predict<const N: usize>(weights: &[f64; N], features: &Features<N>) -> Fraction {
    Fraction::clamped(sigmoid(dot(weights, features)).clamp(MARGIN, 1.0 - MARGIN))
}

/// Platt's targets stop short of 0 and 1, by more where there are few rows of their kind.
pub(super) fn smoothed<const N: usize>(rows: &[(Features<N>, bool)]) -> Vec<Example<N>> {
    let right = rows.iter().filter(|(_, correct)| *correct).count() as f64;
    let wrong = rows.len() as f64 - right;
    let targets = [1.0 / (wrong + 2.0), (right + 1.0) / (right + 2.0)];
    let example = |&(features, correct)| (features, targets[usize::from(correct)]);
    rows.iter().map(example).collect()
}

pub(super) fn loss<const N: usize>(weights: &[f64; N], examples: &[Example<N>]) -> f64 {
    let loss = |(features, target): &Example<N>| {
        let sum = dot(weights, features);
        sum.max(0.0) + (-sum.abs()).exp().ln_1p() - target * sum
    };
    examples.iter().map(loss).sum()
}

/// The weights that return the given confidence.
pub(super) fn unchanged<const N: usize>() -> [f64; N] {
    from_fn(|feature| f64::from(feature == 1))
}

/// A penalty of `strength` / 2 times the squared distance from some weights, on standardised features.
#[derive(Clone, Copy)]
pub(super) struct Ridge<const N: usize> {
    pub(super) strength: f64,
    pub(super) towards: [f64; N],
}

impl<const N: usize> Ridge<N> {
    /// Only enough to make a curve level where all confidences are equal. It grows with many rows, whose rounding would swallow it.
    pub(super) fn least(rows: usize) -> Self {
        Self {
            strength: 1e-6 * (rows as f64 / 100.0).max(1.0),
            towards: [0.0; N],
        }
    }
}

/// The weights with the lowest summed log loss plus penalty, by Newton's method with an active set.
///
/// The first `rising` weights after the intercept may not be negative.
pub(super) fn fit<const N: usize>(
    examples: &[Example<N>],
    ridge: Ridge<N>,
    rising: usize,
) -> [f64; N] {
    let is_bounded = |i: usize| (1..=rising).contains(&i);
    let Ridge { strength, towards } = ridge;
    let penalty = standardising_penalty(examples).map(|row| row.map(|entry| strength * entry));
    let pull = |weights: &[f64; N]| {
        let moved: [f64; N] = from_fn(|i| weights[i] - towards[i]);
        let pull = penalty.map(|row| dot(&row, &moved));
        (pull, dot(&pull, &moved) / 2.0)
    };
    let objective = |weights: &[f64; N]| loss(weights, examples) + pull(weights).1;

    let (mut weights, mut lowest) = (towards, objective(&towards));
    for _ in 0..100 {
        let (mut gradient, mut hessian) = (pull(&weights).0, penalty);
        for (features, target) in examples {
            let p = sigmoid(dot(&weights, features));
            for (i, feature) in features.iter().enumerate() {
                gradient[i] += (p - target) * feature;
                hessian[i] = from_fn(|j| hessian[i][j] + p * (1.0 - p) * feature * features[j]);
            }
        }
        let step = allowed_step(|i| is_bounded(i) && weights[i] <= 0.0, hessian, gradient);
        if dot(&step, &gradient) < 1e-12 * examples.len() as f64 {
            break;
        }
        let room = |i: usize| match is_bounded(i) && step[i] > 0.0 {
            true => weights[i] / step[i],
            false => f64::INFINITY,
        };
        let longest = (0..N).map(room).fold(1.0, f64::min);
        // A whole step can overshoot where the model is sure and wrong.
        let mut shorter_steps = (0..50).map(|halvings| {
            let length = longest * 0.5_f64.powi(halvings);
            let moved = from_fn(|i| match length < room(i) {
                true => weights[i] - step[i] * length,
                false => 0.0,
            });
            (moved, objective(&moved))
        });
        match shorter_steps.find(|&(_, value)| value <= lowest) {
            Some(better) => (weights, lowest) = better,
            None => break,
        }
    }
    weights
}

/// Newton's step, to be subtracted. A weight at its limit of 0 that it would make negative is held still.
fn allowed_step<const N: usize>(
    is_at_limit: impl Fn(usize) -> bool,
    hessian: [[f64; N]; N],
    gradient: [f64; N],
) -> [f64; N] {
    let mut is_held: [bool; N] = from_fn(|i| is_at_limit(i) && gradient[i] >= 0.0);
    loop {
        let entry = |i: usize, j: usize| match is_held[i] || is_held[j] {
            true => f64::from(i == j),
            false => hessian[i][j],
        };
        let slopes = from_fn(|i| if is_held[i] { 0.0 } else { gradient[i] });
        let step = solve(from_fn(|i| from_fn(|j| entry(i, j))), slopes);
        match (0..N).find(|&i| is_at_limit(i) && step[i] > 0.0) {
            Some(weight) => is_held[weight] = true,
            None => return step,
        }
    }
}

/// The matrix whose quadratic form is the squared length of weights on standardised features.
fn standardising_penalty<const N: usize>(examples: &[Example<N>]) -> [[f64; N]; N] {
    let mean = |of: &dyn Fn(&Features<N>) -> f64| {
        examples.iter().map(|(row, _)| of(row)).sum::<f64>() / examples.len() as f64
    };
    let means: [f64; N] = from_fn(|i| mean(&|row| row[i]));
    // A feature that hardly varies must not get a huge weight for free.
    let variances: [f64; N] = from_fn(|i| mean(&|row| (row[i] - means[i]).powi(2)).max(1e-3));
    from_fn(|i| from_fn(|j| means[i] * means[j] + f64::from(i == j && i > 0) * variances[i]))
}

/// Gauss–Jordan elimination, which needs no pivoting for a positive definite matrix.
fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut right: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = from_fn(|i| matrix[row][i] - factor * matrix[pivot][i]);
            right[row] -= factor * right[pivot];
        }
    }
    from_fn(|i| right[i] / matrix[i][i])
}

pub(super) fn sigmoid(sum: f64) -> f64 {
    1.0 / (1.0 + (-sum).exp())
}

fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The loss is convex, so this makes the weights the best of all that are allowed.
    #[test]
    fn no_allowed_change_of_a_weight_lowers_the_loss() {
        let mut held = 0;
        for seed in 0..50 {
            let random = &mut ChaCha8Rng::seed_from_u64(seed);
            let truth: [f64; 4] = from_fn(|_| random.random_range(-1.0..1.0));
            let examples = Vec::from_iter((0..300).map(|_| {
                let common = random.random_range(-2.0..2.0);
                let mut features: [f64; 4] = from_fn(|_| common + random.random_range(-0.5..0.5));
                features[0] = 1.0;
                let is_right = random.random_bool(sigmoid(dot(&truth, &features)));
                (features, f64::from(is_right))
            }));
            let (strength, towards) = (1e-9, unchanged());
            let weights = fit(&examples, Ridge { strength, towards }, 2);
            assert!(weights[1..3].iter().all(|&weight| weight >= 0.0));
            held += weights.iter().filter(|&&weight| weight == 0.0).count();
            for (i, change) in (0..4).flat_map(|i| [(i, 1e-3), (i, -1e-3)]) {
                let mut moved = weights;
                moved[i] += change;
                let is_allowed = i == 0 || i == 3 || moved[i] >= 0.0;
                assert!(!is_allowed || loss(&moved, &examples) > loss(&weights, &examples));
            }
        }
        assert!(held > 30, "{held}");
    }
}
