//! Bounds for each answered class, which must hold together.

use candor_calibration::abstention::{AnsweredAs, ClassTargets};
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_test_support::random;
use rand::RngExt;

use crate::simulations::rates;

const CLASSES: usize = 4;
const OWN: [f64; 3] = [0.02, 0.05, 0.08];
const OVERALL: f64 = 0.1;

/// The true error of the answers that name a class, from a confidence on. The chance of a mistake is linear in the confidence.
type Error = fn(usize, f64) -> f64;

fn target(class: usize) -> f64 {
    *OWN.get(class).unwrap_or(&OVERALL)
}

fn certified(error: Error, images: usize, seed: u64) -> ClassTargets {
    let random = &mut random(seed);
    let mut image = |_| -> AnsweredAs {
        let (class, confidence) = (random.random_range(0..CLASSES), random.random::<f64>());
        let chance = 2.0 * error(class, confidence) - error(class, 1.0);
        Some((
            class,
            Outcome {
                confidence: Fraction::clamped(confidence),
                correct: !random.random_bool(chance),
            },
        ))
    };
    let all = Vec::from_iter((0..2 * images).map(&mut image));
    let mut rules = ClassTargets::new(&Vec::from_iter(
        OWN.map(Fraction::clamped).into_iter().enumerate(),
    ))
    .unwrap();
    let result = rules.certify(
        &all[..images],
        &all[images..],
        Fraction::clamped(OVERALL),
        CLASSES,
    );
    assert_eq!(
        result.is_ok(),
        (0..CLASSES).any(|class| rules.threshold(class).is_some())
    );
    rules
}

#[test]
fn all_of_the_bounds_hold_together_nineteen_times_in_twenty() {
    let models: [(&str, Error); 3] = [
        ("just over every target", |class, _| 1.001 * target(class)),
        ("crossing every target", |class, from| {
            2.0 * target(class) * (1.0 - from)
        }),
        ("very accurate", |_, from| 0.002 * (1.0 - from)),
    ];
    for (name, error) in models {
        for images in [8, 400, 3000] {
            let [failed, has_all] = rates(1000, |seed| {
                let rules = certified(error, images, seed);
                let is_broken = |class| {
                    rules
                        .threshold(class)
                        .is_some_and(|from| error(class, from.get()) > target(class))
                };
                [
                    (0..CLASSES).any(is_broken),
                    (0..CLASSES).all(|class| rules.threshold(class).is_some()),
                ]
            });
            println!(
                "{name}, {images} images: some bound failed {failed}, and all were certified {has_all}"
            );
            assert!(failed <= 0.05);
            assert!(name != "very accurate" || images < 3000 || has_all > 0.9);
        }
    }
}

#[test]
fn a_class_that_cannot_meet_its_target_goes_to_review_and_the_others_do_not() {
    let rules = certified(|class, _| if class == 0 { 0.06 } else { 0.0 }, 3000, 0);
    assert_eq!(
        [0, 1, 2, 3].map(|class| rules.threshold(class).is_some()),
        [false, true, true, true]
    );
    // 0.98 to this power is the first under a quarter of 5%.
    assert_eq!(
        rules.fewest_answers(Fraction::clamped(0.02), CLASSES),
        217.0
    );
}

#[test]
fn a_class_with_too_few_answers_costs_the_others_nothing() {
    let right = |class| {
        Some((
            class,
            Outcome {
                confidence: Fraction::clamped(0.9),
                correct: true,
            },
        ))
    };
    // 29 right answers certify 10% alone, and 36 would be needed beside another bound.
    let images = [vec![right(0); 20], vec![right(1); 29]].concat();
    let mut rules = ClassTargets::new(&[(0, Fraction::clamped(0.02))]).unwrap();
    rules
        .certify(&images, &images, Fraction::clamped(OVERALL), 2)
        .unwrap();
    assert_eq!(
        [0, 1].map(|class| rules.threshold(class).is_some()),
        [false, true]
    );
}
