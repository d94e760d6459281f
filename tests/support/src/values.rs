//! Short ways to write values in a test.

use candor_calibration::calibrators::Labelled;
use candor_calibration::metrics::{Outcome, Reliability};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Fraction, Logits};
use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A class, with these probabilities.
pub fn draw(probabilities: &[f64], random: &mut ChaCha8Rng) -> usize {
    WeightedIndex::new(probabilities).unwrap().sample(random)
}

pub fn labelled<'a>(rows: &'a [Prediction], labels: &[usize]) -> Vec<Labelled<'a>> {
    rows.iter().zip(labels.iter().copied()).collect()
}

pub fn fraction(value: f64) -> Fraction {
    value.try_into().unwrap()
}

pub fn answer(class: usize, confidence: f64) -> Answer {
    Answer {
        class,
        confidence: fraction(confidence),
    }
}

pub fn logits(values: &[f32]) -> Logits {
    values.to_vec().try_into().unwrap()
}

/// From rows of a confidence and whether the answer was right.
pub fn reliability(rows: &[(f64, bool)], bins: usize) -> Reliability {
    let outcome = |&(confidence, correct)| Outcome {
        confidence: fraction(confidence),
        correct,
    };
    Reliability::new(rows.iter().map(outcome), bins.try_into().unwrap()).unwrap()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, expected {expected}"
    );
}
