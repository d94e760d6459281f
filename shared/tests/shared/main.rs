#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod abstention;
mod augmentation;
mod bundle;
mod calibrator_order;
mod calibrators;
mod cascade;
mod combiners;
mod comparison;
mod corruption;
mod evidence;
mod file_columns;
mod files;
mod images;
mod likeness;
mod manifest;
mod metrics;
mod novelty;
mod npz;
mod published;
mod scientific_images;
mod simulations;
mod text_and_chart;

use candor_shared::calibrators::Labelled;
use candor_shared::metrics::{Outcome, Reliability};
use candor_shared::prediction::Prediction;
use candor_shared::probability::{Answer, Fraction, Logits};
use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A class, with these probabilities.
fn draw(probabilities: &[f64], random: &mut ChaCha8Rng) -> usize {
    WeightedIndex::new(probabilities).unwrap().sample(random)
}

fn labelled<'a>(rows: &'a [Prediction], labels: &[usize]) -> Vec<Labelled<'a>> {
    rows.iter().zip(labels.iter().copied()).collect()
}

fn fraction(value: f64) -> Fraction {
    value.try_into().unwrap()
}

fn answer(class: usize, confidence: f64) -> Answer {
    Answer {
        class,
        confidence: fraction(confidence),
    }
}

fn logits(values: &[f32]) -> Logits {
    values.to_vec().try_into().unwrap()
}

/// From rows of a confidence and whether the answer was right.
fn reliability(rows: &[(f64, bool)], bins: usize) -> Reliability {
    let outcome = |&(confidence, correct)| Outcome {
        confidence: fraction(confidence),
        correct,
    };
    Reliability::new(rows.iter().map(outcome), bins.try_into().unwrap()).unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, expected {expected}"
    );
}
