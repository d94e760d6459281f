//! L-BFGS (Liu and Nocedal 1989) for a convex function, from zero, with its curvature as the first guess of the Hessian.

use std::collections::VecDeque;

const MEMORY: usize = 8;
const MAX_STEPS: usize = 500;
/// It stops when a step promises less than this, which is near the rounding of a loss in f32.
const LEAST_GAIN: f64 = 2e-7;

/// A step that was taken, and the change of the gradient over it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
}

pub(super) fn minimise(
    value_and_gradient: impl Fn(&[f64]) -> (f64, Vec<f64>),
    curvature: &[f64],
) -> Vec<f64> {
    let mut point = vec![0.0; curvature.len()];
    let (mut value, mut gradient) = value_and_gradient(&point);
    let mut secants = VecDeque::new();
    for _ in 0..MAX_STEPS {
        let uphill = inverse_hessian_times(&gradient, &secants, curvature);
        let gain = dot(&uphill, &gradient);
        let lengths = (0..)
            .map(|tries| 0.3_f64.powi(tries))
            .take_while(|length| length * gain > LEAST_GAIN);
        let mut tries = lengths.map(|length| {
            let next = plus(&point, -length, &uphill);
            (value_and_gradient(&next), next, length)
        });
        let Some(((lower, slopes), next, _)) =
            tries.find(|((lower, _), _, length)| *lower < value - 1e-4 * length * gain)
        else {
            break;
        };
        let secant = Secant {
            step: plus(&next, -1.0, &point),
            change: plus(&slopes, -1.0, &gradient),
        };
        if dot(&secant.step, &secant.change) > 0.0 {
            secants.truncate(MEMORY - 1);
            secants.push_front(secant);
        }
        (point, value, gradient) = (next, lower, slopes);
    }
    point
}

/// The two-loop recursion. The latest secant comes first.
fn inverse_hessian_times(
    gradient: &[f64],
    secants: &VecDeque<Secant>,
    curvature: &[f64],
) -> Vec<f64> {
    let scaled = |values: &[f64]| {
        Vec::from_iter(values.iter().zip(curvature).map(|(value, own)| value / own))
    };
    let (mut result, mut weights) = (gradient.to_vec(), Vec::new());
    for Secant { step, change } in secants {
        let weight = dot(step, &result) / dot(step, change);
        result = plus(&result, -weight, change);
        weights.push(weight);
    }
    let scale = secants.front().map_or(1.0, |Secant { step, change }| {
        dot(step, change) / dot(change, &scaled(change))
    });
    result = scaled(&result)
        .into_iter()
        .map(|value| value * scale)
        .collect();
    for (Secant { step, change }, weight) in secants.iter().zip(weights).rev() {
        result = plus(
            &result,
            weight - dot(change, &result) / dot(step, change),
            step,
        );
    }
    result
}

fn plus(start: &[f64], factor: f64, direction: &[f64]) -> Vec<f64> {
    start
        .iter()
        .zip(direction)
        .map(|(start, along)| start + factor * along)
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    ndarray::aview1(a).dot(&ndarray::aview1(b))
}
