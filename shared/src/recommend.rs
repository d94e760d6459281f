//! Chooses among a run's methods, on validation images alone.

use crate::method::Method;
use crate::metrics::brier;
use crate::outputs::{Outputs, Rules};
use crate::probability::first_largest;
use crate::temperature::Temperature;

const FOLDS: usize = 5;

/// Each method's mean Brier score on images with these outputs and true classes.
///
/// The temperature is fitted on these same images, so its score is cross-validated.
pub fn validation_scores(
    images: &[(Outputs, usize)],
    methods: &[Method],
    rules: &Rules,
) -> Vec<(Method, f64)> {
    // Dealing images out in class order gives every fold the same mix of classes.
    let mut images = Vec::from_iter(images);
    images.sort_by_key(|(_, class)| *class);
    let rules_without = |fold: usize| {
        let others = images.iter().enumerate().filter(|(i, _)| i % FOLDS != fold);
        let rows: Vec<_> = others
            .map(|(_, (out, class))| (&out.base, *class))
            .collect();
        let (temperature, _) = Temperature::fit(&rows);
        Rules {
            temperature,
            ..rules.clone()
        }
    };
    let folds: Vec<Rules> = (0..FOLDS).map(rules_without).collect();
    let mean_score = |method| {
        let dealt = images.iter().zip(folds.iter().cycle());
        let scores =
            dealt.map(|((out, class), rules)| brier(&out.probabilities(method, rules), *class));
        scores.sum::<f64>() / images.len() as f64
    };
    methods.iter().map(|&m| (m, mean_score(m))).collect()
}

/// The method with the lowest score. Ties go to the earliest.
pub fn best(scores: &[(Method, f64)]) -> Method {
    scores[first_largest(scores.iter().map(|(_, score)| -score))].0
}
