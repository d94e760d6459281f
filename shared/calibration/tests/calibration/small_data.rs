//! The whole procedure for few images, where the truth is known: choose the shares, cross-validate, train, and certify or estimate.

use candor_calibration::abstention::{CertifySize, certify, estimate};
use candor_calibration::metrics::Outcome;
use candor_calibration::order::FOLDS;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use candor_test_support::{fraction, random};

const CLASSES: usize = 5;
const RUNS: u64 = 600;

/// Each class is a unit Gaussian around its own axis.
struct Image {
    features: [f64; CLASSES],
    label: usize,
    /// The true chance of each class, given the features.
    truth: [f64; CLASSES],
}

fn softmax(logits: [f64; CLASSES]) -> [f64; CLASSES] {
    let powers = logits.map(f64::exp);
    powers.map(|power| power / powers.iter().sum::<f64>())
}

fn images(count: usize, gap: f64, random: &mut ChaCha8Rng) -> Vec<Image> {
    let image = |_| {
        let label = random.random_range(..CLASSES);
        let mut features = [(); CLASSES].map(|()| random.sample::<f64, _>(StandardNormal));
        features[label] += gap;
        let truth = softmax(features.map(|feature| gap * feature));
        Image {
            features,
            label,
            truth,
        }
    };
    (0..count).map(image).collect()
}

/// It answers by the nearest of the classes' means.
struct Classifier([[f64; CLASSES]; CLASSES]);

impl Classifier {
    fn train<'a>(images: impl Iterator<Item = &'a Image>) -> Self {
        let (mut means, mut sizes) = ([[0.0; CLASSES]; CLASSES], [0.0; CLASSES]);
        for image in images {
            sizes[image.label] += 1.0;
            for (mean, feature) in means[image.label].iter_mut().zip(image.features) {
                *mean += (feature - *mean) / sizes[image.label];
            }
        }
        Self(means)
    }

    fn answer(&self, image: &Image) -> (usize, f64) {
        let logit = |mean: [f64; CLASSES]| {
            mean.iter()
                .zip(image.features)
                .map(|(mean, x)| mean * (x - mean / 2.0))
                .sum()
        };
        let answers = softmax(self.0.map(logit)).into_iter().enumerate();
        answers.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    }

    fn outcome(&self, image: &Image) -> Option<Outcome> {
        let (class, confidence) = self.answer(image);
        Some(Outcome {
            confidence: fraction(confidence),
            correct: class == image.label,
        })
    }

    fn true_error(&self, population: &[Image], threshold: f64) -> f64 {
        let answers = population.iter().map(|image| (image, self.answer(image)));
        let accepted = answers.filter(|(_, answer)| answer.1 >= threshold);
        let errors = Vec::from_iter(accepted.map(|(image, answer)| 1.0 - image.truth[answer.0]));
        errors.iter().sum::<f64>() / errors.len().max(1) as f64
    }
}

/// The shares of runs that certify and that break their bound, and the estimates' mean true error.
fn rates(count: usize, gap: f64, target: f64) -> [f64; 3] {
    let population = images(2000, gap, &mut random(RUNS));
    let (mut certified, mut broken, mut estimates) = (0, 0, Vec::new());
    for seed in 0..RUNS {
        let all = images(count, gap, &mut random(seed));
        let (held_out, pool) = all.split_at(
            match CertifySize::choose(count, CLASSES, fraction(target)) {
                CertifySize::Enough(size) => size,
                CertifySize::TooFew(_) => 0,
            },
        );
        let mut folds = Vec::new();
        for fold in 0..FOLDS {
            let others = pool
                .iter()
                .enumerate()
                .filter(|(image, _)| image % FOLDS != fold);
            let model = Classifier::train(others.map(|(_, image)| image));
            folds.extend(
                pool.iter()
                    .skip(fold)
                    .step_by(FOLDS)
                    .map(|image| model.outcome(image)),
            );
        }
        let model = Classifier::train(pool.iter());
        let held_out = Vec::from_iter(held_out.iter().map(|image| model.outcome(image)));
        if let Ok(bound) = certify(&folds, &held_out, fraction(target)) {
            certified += 1;
            broken += u32::from(model.true_error(&population, bound.threshold.get()) > target);
        } else if let Some(rule) = estimate(&[folds, held_out].concat(), fraction(target)) {
            estimates.push(model.true_error(&population, rule.threshold.get()));
        }
    }
    let [certified, broken] = [certified, broken].map(|runs| f64::from(runs) / RUNS as f64);
    let estimated = estimates.iter().sum::<f64>() / estimates.len().max(1) as f64;
    let accuracy = 1.0 - Classifier::train(population.iter()).true_error(&population, 0.0);
    println!(
        "{count} images, {accuracy:.3} right, target {target}: certified {certified:.3}, broken {broken:.3}; {} estimates erred {estimated:.3}",
        estimates.len()
    );
    [certified, broken, estimated]
}

#[test]
fn simulations_of_the_whole_procedure_keep_the_bound_and_estimates_come_near_it() {
    // These gaps give accuracies of about 81%, 88%, 94%, 96% and 99.9%.
    for gap in [2.1, 2.5, 2.95, 3.2, 5.0] {
        for (count, target) in [
            (60, 0.05),
            (150, 0.05),
            (400, 0.05),
            (480, 0.1),
            (2000, 0.05),
        ] {
            let [certified, broken, estimated] = rates(count, gap, target);
            assert!(broken <= 0.05 && estimated <= 1.2 * target);
            assert!(gap < 3.2 || count < 400 || certified >= 0.8);
        }
    }
}

#[test]
fn the_share_to_certify_falls_as_images_grow_many_and_leaves_each_class_some_to_train_on() {
    use CertifySize::{Enough, TooFew};
    // By hand: 5% takes 59 right answers, or 66 images. At a true error of 3% it takes 631 answers, or 701 images.
    for (images, classes, target, expected) in [
        (0, 2, 0.05, TooFew(0)),
        (119, 2, 0.05, TooFew(65)),
        (120, 2, 0.05, Enough(66)),
        (400, 5, 0.05, Enough(220)),
        (400, 30, 0.05, Enough(100)),
        (400, 40, 0.05, TooFew(0)),
        (400, 5, 0.01, TooFew(220)),
        (5000, 5, 0.05, Enough(701)),
    ] {
        assert_eq!(
            CertifySize::choose(images, classes, fraction(target)),
            expected
        );
    }
}

#[test]
fn an_estimate_counts_one_more_mistake_and_takes_equal_confidences_together() {
    let threshold = |levels: &[(f64, usize, usize)]| {
        estimate(&crate::abstention::images(levels), fraction(0.05))
            .map(|rule| rule.threshold.get())
    };
    assert_eq!(threshold(&[]), None);
    assert_eq!(threshold(&[(0.9, 18, 0)]), None);
    assert_eq!(threshold(&[(0.9, 19, 0), (0.8, 10, 1)]), Some(0.9));
    assert_eq!(
        threshold(&[(0.9, 19, 0), (0.8, 10, 1), (0.7, 9, 0), (0.6, 9, 9)]),
        Some(0.7)
    );
}
