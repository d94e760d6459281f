//! The penalised log loss of a structured scaling, and its derivatives.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, s};
use wide::f32x4;

use crate::exponential::exp_of_gap;
use crate::parallel::in_parts;

/// A block of rows has about so many numbers, which stay in the cache between its products.
const BLOCK: usize = 32_768;

/// Its parameters are b, v, and then any M, row by row.
pub(super) struct Objective<'a> {
    pub(super) inputs: ArrayView2<'a, f32>,
    pub(super) labels: &'a [usize],
    pub(super) penalty: f64,
    pub(super) matrix_penalty: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Derivative {
    First,
    /// Only the diagonal of the Hessian.
    Second,
}

impl Objective<'_> {
    pub(super) fn value_and_gradient(&self, parameters: &[f64]) -> (f64, Vec<f64>) {
        let (mut value, mut gradient) = self.mean_loss(parameters, Derivative::First);
        for (at, (slope, parameter)) in gradient.iter_mut().zip(parameters).enumerate() {
            value += self.penalty_at(at) * parameter * parameter;
            *slope += 2.0 * self.penalty_at(at) * parameter;
        }
        // With no slope, M's diagonal stays at zero.
        let classes = self.inputs.ncols();
        gradient[2 * classes..]
            .iter_mut()
            .step_by(classes + 1)
            .for_each(|slope| *slope = 0.0);
        (value, gradient)
    }

    pub(super) fn curvature_at_zero(&self) -> Vec<f64> {
        let classes = self.inputs.ncols();
        let zeros = vec![0.0; classes * (2 + self.matrix_penalty.map_or(0, |_| classes))];
        let (_, curvature) = self.mean_loss(&zeros, Derivative::Second);
        curvature
            .iter()
            .enumerate()
            .map(|(at, own)| own + 2.0 * self.penalty_at(at))
            .collect()
    }

    fn penalty_at(&self, parameter: usize) -> f64 {
        self.matrix_penalty
            .filter(|_| parameter >= 2 * self.inputs.ncols())
            .unwrap_or(self.penalty)
    }

    fn mean_loss(&self, parameters: &[f64], derivative: Derivative) -> (f64, Vec<f64>) {
        let (rows, classes) = self.inputs.dim();
        let parameters = Vec::from_iter(parameters.iter().map(|&value| value as f32));
        let parts = in_parts(rows, classes, |part| {
            let (mut loss, mut sums) = (0.0, vec![0.0; parameters.len()]);
            let block = (BLOCK / classes).max(128);
            for start in part.clone().step_by(block) {
                loss += self.add_block(
                    start..part.end.min(start + block),
                    &parameters,
                    derivative,
                    &mut sums,
                );
            }
            (loss, sums)
        });
        let mean =
            |at: usize| parts.iter().map(|part| f64::from(part.1[at])).sum::<f64>() / rows as f64;
        (
            parts.iter().map(|part| part.0).sum::<f64>() / rows as f64,
            (0..parameters.len()).map(mean).collect(),
        )
    }

    /// Adds these rows' derivatives to `sums`, and gives their summed loss.
    fn add_block(
        &self,
        rows: Range<usize>,
        parameters: &[f32],
        derivative: Derivative,
        sums: &mut [f32],
    ) -> f64 {
        let (inputs, classes) = (self.inputs.slice(s![rows.clone(), ..]), self.inputs.ncols());
        let mut outputs = Array2::zeros(inputs.dim());
        if let Ok(matrix) = ArrayView2::from_shape((classes, classes), &parameters[2 * classes..]) {
            general_mat_mul(1.0, &inputs, &matrix.t(), 0.0, &mut outputs);
        }
        let squares = (derivative == Derivative::Second).then(|| inputs.pow2());
        let factors = squares.as_ref().map_or(inputs, |squares| squares.view());
        let (mut loss, mut own) = (0.0, vec![0.0; sums.len()]);
        let (by_bias, rest) = own.split_at_mut(classes);
        let (by_diagonal, by_matrix) = rest.split_at_mut(classes);
        let [all_inputs, all_factors] = [inputs, factors].map(|block| {
            block
                .to_slice()
                .expect("its rows are adjacent")
                .chunks(classes)
        });
        let all_outputs = outputs
            .as_slice_mut()
            .expect("its rows are adjacent")
            .chunks_mut(classes);
        for (((row, inputs), factors), &label) in all_outputs
            .zip(all_inputs)
            .zip(all_factors)
            .zip(&self.labels[rows])
        {
            for (((output, input), bias), scale) in row
                .iter_mut()
                .zip(inputs)
                .zip(parameters)
                .zip(&parameters[classes..])
            {
                *output += bias + (1.0 + scale) * input;
            }
            loss += softmax_and_loss(row, label);
            match derivative {
                Derivative::First => row[label] -= 1.0,
                Derivative::Second => row.iter_mut().for_each(|p| *p *= 1.0 - *p),
            }
            for (((slope, factor), bias), scale) in row
                .iter()
                .zip(factors)
                .zip(by_bias.iter_mut())
                .zip(by_diagonal.iter_mut())
            {
                *bias += slope;
                *scale += slope * factor;
            }
        }
        if let Ok(mut by_matrix) = ndarray::ArrayViewMut2::from_shape((classes, classes), by_matrix)
        {
            general_mat_mul(1.0, &outputs.t(), &factors, 0.0, &mut by_matrix);
        }
        sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        loss
    }
}

/// Turns logits into probabilities, and gives the log loss of `label`.
fn softmax_and_loss(row: &mut [f32], label: usize) -> f64 {
    let own = row[label];
    let (fours, rest) = row.as_chunks_mut::<4>();
    let largest = fours.iter().fold(f32x4::splat(f32::MIN), |largest, &four| {
        largest.fast_max(four.into())
    });
    let largest = largest
        .to_array()
        .iter()
        .chain(&*rest)
        .copied()
        .fold(f32::MIN, f32::max);
    let mut totals = f32x4::ZERO;
    for four in fours {
        let weights = exp_of_gap(f32x4::from(*four) - largest);
        (*four, totals) = (weights.to_array(), totals + weights);
    }
    rest.iter_mut()
        .for_each(|logit| *logit = (*logit - largest).exp());
    let total = totals.reduce_add() + rest.iter().sum::<f32>();
    let scale = total.recip();
    row.iter_mut().for_each(|weight| *weight *= scale);
    f64::from(total).ln() + f64::from(largest - own)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_gradient_and_the_curvature_are_the_values_derivatives() {
        let (random, classes) = (&mut ChaCha8Rng::seed_from_u64(0), 7);
        let inputs = Array2::from_shape_simple_fn((40, classes), || random.random_range(-4.0..0.0));
        let labels = Vec::from_iter((0..40).map(|row| row % classes));
        let objective = Objective {
            inputs: inputs.view(),
            labels: &labels,
            penalty: 0.3,
            matrix_penalty: Some(0.7),
        };
        let curvature = objective.curvature_at_zero();
        let is_free =
            |at: &usize| *at < 2 * classes || !(at - 2 * classes).is_multiple_of(classes + 1);
        let start = Vec::from_iter(
            (0..curvature.len()).map(|at| f64::from(is_free(&at)) * random.random_range(-0.1..0.1)),
        );
        let moved = |from: &[f64], at: usize, change: f64| {
            let mut parameters = from.to_vec();
            parameters[at] += change;
            objective.value_and_gradient(&parameters)
        };
        for at in (0..start.len()).filter(is_free) {
            let slope = (moved(&start, at, 1e-2).0 - moved(&start, at, -1e-2).0) / 2e-2;
            assert!((moved(&start, at, 0.0).1[at] - slope).abs() < 1e-3, "{at}");
            let [up, down] =
                [1e-2, -1e-2].map(|change| moved(&vec![0.0; start.len()], at, change).1[at]);
            assert!((curvature[at] - (up - down) / 2e-2).abs() < 1e-3, "{at}");
        }
    }
}
