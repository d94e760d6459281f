//! Estimates the classes' shares among unlabelled images, and corrects the probabilities for them.
//!
//! It follows Alexandari et al. (2020): scaling with a bias for each class, and then expectation–maximisation.
//! It holds only while each class still looks as it did.

use serde::{Deserialize, Serialize};

use crate::classes::class_sizes;
use crate::probability::Probabilities;

const MOST_ROUNDS: usize = 200;
const SETTLED: f64 = 1e-5;

/// What temperature-scaled probabilities assume of the classes' shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShareModel {
    /// Each class's share of the held-out images. Half an image is added, so that none is 0.
    pub shares: Vec<f64>,
    /// The factors that bring each class's mean probability to that share. Their logarithms are the biases.
    pub weights: Vec<f64>,
}

impl ShareModel {
    /// With no biases, from some held-out images' true classes.
    pub fn unbiased(labels: &[usize], classes: usize) -> Self {
        let known = labels.iter().copied().filter(|&label| label < classes);
        let share =
            |size: usize| (size as f64 + 0.5) / (labels.len() as f64 + 0.5 * classes as f64);
        Self {
            shares: class_sizes(known, classes).into_iter().map(share).collect(),
            weights: vec![1.0; classes],
        }
    }

    /// From one or more held-out images' probabilities, and their true classes.
    pub fn fit(rows: &[Vec<f32>], labels: &[usize]) -> Self {
        let classes = rows[0].len();
        let Self {
            shares,
            mut weights,
        } = Self::unbiased(labels, classes);
        for _ in 0..MOST_ROUNDS {
            // The added halves count on this side too, or a class that is always right would pull its weight without end.
            let means = mean_of(rows, &weights).into_iter();
            let means = Vec::from_iter(means.map(|mean| {
                (mean * rows.len() as f64 + 0.5) / (rows.len() as f64 + 0.5 * classes as f64)
            }));
            if is_settled(&means, &shares) {
                break;
            }
            for class in 0..classes {
                weights[class] *= shares[class] / means[class];
            }
        }
        Self { shares, weights }
    }

    /// The likeliest shares of the classes among one or more new images.
    pub fn estimate(&self, rows: &[Vec<f32>]) -> Vec<f64> {
        let mut shares = self.shares.clone();
        for _ in 0..MOST_ROUNDS {
            let next = mean_of(rows, &self.weights_for(&shares));
            if is_settled(&std::mem::replace(&mut shares, next), &shares) {
                break;
            }
        }
        shares
    }

    /// The factors that correct the probabilities for images with these shares.
    pub fn weights_for(&self, shares: &[f64]) -> Vec<f64> {
        let factor = |class: usize| self.weights[class] * shares[class] / self.shares[class];
        (0..shares.len()).map(factor).collect()
    }
}

/// One image's probabilities, each times its class's weight, and brought to a sum of 1.
pub fn reweighted(row: &[f32], weights: &[f64]) -> Probabilities {
    let weighted = |(&probability, weight): (&f32, &f64)| {
        (f64::from(probability) * weight).max(f64::MIN_POSITIVE)
    };
    let mut values = Vec::from_iter(row.iter().zip(weights).map(weighted));
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    Probabilities(values)
}

fn mean_of(rows: &[Vec<f32>], weights: &[f64]) -> Vec<f64> {
    let mut means = vec![0.0; weights.len()];
    for row in rows {
        for (mean, value) in means.iter_mut().zip(reweighted(row, weights).0) {
            *mean += value / rows.len() as f64;
        }
    }
    means
}

fn is_settled(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() < SETTLED)
}
