//! Whether new, unlabelled images differ from those that a model was checked on.
//!
//! Five two-sample tests share the chance of a false alarm. They assume that each image is a draw of its own.

mod brightness;
mod shares;
mod two_samples;

use serde::{Deserialize, Serialize};

use crate::classes::class_sizes;
pub use brightness::Brightness;
pub use shares::{ShareModel, reweighted};
pub use two_samples::{Gaps, Tails};

/// The chance of a false alarm, from all tests together. It is under 5%, since real photos are never quite independent.
pub const FALSE_ALARMS: f64 = 0.04;
const TESTS: f64 = 5.0;

/// What a model made of one image. The numbers are as precise as a bundle stores them, so that ties stay ties.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub answer: usize,
    pub confidence: f32,
    pub novelty: f32,
    pub is_none_of_these: bool,
}

/// The images that new ones are compared with.
#[derive(Clone, Debug)]
pub struct Reference {
    /// There is at least one.
    pub images: Vec<Observation>,
    /// Each image's true class. A position past the last class stands for none.
    pub labels: Vec<usize>,
    pub classes: usize,
    /// Whether the model itself answered them. The folds' networks are less sure than it, so only a fall from their confidence counts.
    pub is_own: bool,
    pub has_novelty: bool,
}

/// What has changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Its figures are means.
    Confidence,
    /// Its figures are medians.
    Novelty,
    /// Its figures are medians.
    Brightness,
    /// The share of images that are flagged.
    NoneOfThese,
    /// The share of answers that name this class.
    Share(usize),
}

/// A difference that chance does not explain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub measure: Measure,
    pub before: f64,
    pub now: f64,
    /// That of its own test. A class's is corrected for the number of classes.
    pub p_value: f64,
}

impl Reference {
    /// What differs in one or more new images. Where nothing does, something is found with a chance of `false_alarms` at most.
    pub fn changes(&self, new: &[Observation], false_alarms: f64) -> Vec<Change> {
        let mut changes = self.compare_looks(new, &vec![1.0; self.images.len()]);
        let answers =
            |all: &[Observation]| class_sizes(all.iter().map(|image| image.answer), self.classes);
        let sizes = [self.images.len(), new.len()];
        for (class, (before, now)) in answers(&self.images)
            .into_iter()
            .zip(answers(new))
            .enumerate()
        {
            let Tails { lower, upper } = Tails::of_shares([before, now], sizes);
            // With two classes, the second test only repeats the first.
            let tests = if self.classes == 2 { 1 } else { self.classes };
            changes.push(Change {
                measure: Measure::Share(class),
                before: before as f64 / sizes[0] as f64,
                now: now as f64 / sizes[1] as f64,
                p_value: 2.0 * lower.min(upper) * tests as f64,
            });
        }
        let flagged = [&self.images[..], new]
            .map(|all| all.iter().filter(|image| image.is_none_of_these).count());
        changes.extend(self.has_novelty.then(|| Change {
            measure: Measure::NoneOfThese,
            before: flagged[0] as f64 / sizes[0] as f64,
            now: flagged[1] as f64 / sizes[1] as f64,
            p_value: Tails::of_shares(flagged, sizes).upper,
        }));
        changes.retain(|change| change.p_value <= false_alarms / TESTS);
        changes
    }

    /// Whether the new images look like the reference would, if its classes had these `shares`. It is a check, and no proof.
    pub fn differs_only_in_shares(&self, new: &[Observation], shares: &[f64]) -> bool {
        let changes = self.compare_looks(new, &weights(&self.labels, shares));
        changes
            .iter()
            .all(|change| change.p_value > FALSE_ALARMS / TESTS)
    }

    /// Tests the confidences and the novelties. Only a rise in novelty counts, since more familiar images do no harm.
    fn compare_looks(&self, new: &[Observation], weights: &[f64]) -> Vec<Change> {
        let values = |of: fn(&Observation) -> f32| {
            [&self.images[..], new].map(|all| Vec::from_iter(all.iter().map(of)))
        };
        let [before, now] = values(|image| image.confidence);
        let Tails { lower, upper } = Gaps::between(&before, weights, &now).tails();
        let mut changes = vec![Change {
            measure: Measure::Confidence,
            before: mean(&before),
            now: mean(&now),
            p_value: if self.is_own {
                2.0 * lower.min(upper)
            } else {
                lower
            },
        }];
        let [before, now] = values(|image| image.novelty);
        changes.extend(self.has_novelty.then(|| Change {
            measure: Measure::Novelty,
            p_value: Gaps::between(&before, weights, &now).tails().upper,
            before: median(before),
            now: median(now),
        }));
        changes
    }
}

/// The mean confidence of the images that are not flagged. It is their accuracy only while the model is calibrated on them.
pub fn estimated_accuracy(images: &[Observation]) -> Option<f64> {
    let familiar = images.iter().filter(|image| !image.is_none_of_these);
    let confidences = Vec::from_iter(familiar.map(|image| image.confidence));
    (!confidences.is_empty()).then(|| mean(&confidences))
}

/// The weights that give images with these labels these shares of the classes.
fn weights(labels: &[usize], shares: &[f64]) -> Vec<f64> {
    let known = labels.iter().copied().filter(|&label| label < shares.len());
    let sizes = class_sizes(known, shares.len());
    let weight = |&label: &usize| match sizes.get(label) {
        Some(&size) => shares[label] * labels.len() as f64 / size as f64,
        None => 1.0,
    };
    labels.iter().map(weight).collect()
}

fn mean(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64
}

fn median(mut values: Vec<f32>) -> f64 {
    let middle = values.len() / 2;
    (*values.select_nth_unstable_by(middle, f32::total_cmp).1).into()
}
