//! The certified threshold: by hand, and in simulations where the truth is known.

use candor_calibration::abstention::{
    Abstention, ErrorBound, Standing, Triage, certify, lowest_certifiable_error,
};
use candor_calibration::metrics::Outcome;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Beta, StandardNormal};

use candor_test_support::{assert_close, fraction, logits, random};

const TARGET: f64 = 0.05;
const RUNS: u64 = 2000;
/// A folder's usual shares, of 10% and 15%.
const SIZES: [usize; 2] = [367, 550];

/// From each confidence, with how many right and wrong answers have it.
pub(crate) fn images(levels: &[(f64, usize, usize)]) -> Vec<Option<Outcome>> {
    let level = |&(confidence, right, wrong): &(f64, usize, usize)| {
        (0..right + wrong).map(move |row| {
            Some(Outcome {
                confidence: fraction(confidence),
                correct: row < right,
            })
        })
    };
    levels.iter().flat_map(level).collect()
}

#[test]
fn the_search_stops_at_the_first_threshold_that_fails() {
    let validation = images(&[(0.99, 100, 0), (0.9, 20, 4), (0.8, 20, 4), (0.7, 20, 4)]);
    // By SciPy, the bounds are 1.5%, 3.2%, 5.7% and 1.9%.
    let held_out = images(&[(0.99, 200, 0), (0.9, 38, 3), (0.8, 5, 5), (0.7, 500, 0)]);
    let bound = certify(&validation, &held_out, fraction(TARGET)).unwrap();
    assert_eq!(
        (bound.threshold.get(), bound.accepted, bound.mistakes),
        (0.9, 241, 3)
    );
}

#[test]
fn too_little_data_is_told_from_too_many_mistakes() {
    let right = |count| images(&[(0.99, count, 0)]);
    let attempt = |held_out: &[_]| certify(&right(40), held_out, fraction(TARGET));
    assert!(attempt(&right(59)).is_ok());
    // By hand: with an error of 2 in 98, (1.645 √0.0475 + 0.842 √0.02)² / 0.0296² is 261.
    let message = attempt(&right(58)).unwrap_err().to_string();
    assert!(
        message.contains("about 270 certify images or more, and there are 58"),
        "{message}"
    );
    assert_eq!(attempt(&right(58)).unwrap_err().reachable, Some(0.15));
    // Half of all images go to review as none of the classes, so it takes twice as many.
    let halved = [right(58), vec![None; 98]].concat();
    assert_eq!(attempt(&halved).unwrap_err().needed, Some(530));
    assert_eq!(
        attempt(&images(&[(0.99, 400, 100)])).unwrap_err().needed,
        None
    );
    assert!(certify(&[None], &right(100), fraction(TARGET)).is_err());
    assert_close(lowest_certifiable_error(299), 0.009_969_147, 1e-8);
}

#[test]
fn new_images_confirm_or_break_the_bound_only_beyond_chance() {
    let rule = Some(Abstention {
        threshold: fraction(0.9),
        target_error: fraction(TARGET),
        broken_on_test: false,
    });
    // With an error of 5%, 100 answers have up to 1 wrong 3.7% of the time, and 10 or more 2.8%.
    for (wrong, standing) in [
        (1, Standing::Confirmed),
        (2, Standing::Undecided),
        (9, Standing::Undecided),
        (10, Standing::Broken),
    ] {
        let all = [
            images(&[(0.9, 100 - wrong, wrong), (0.8, 0, 50)]),
            vec![None; 50],
        ]
        .concat();
        let copies = Triage::new(&all, &Vec::from_iter((0..200).map(|image| image < 4)), rule);
        assert_eq!(
            (copies.accepted, copies.standing),
            (100, Standing::Undecided)
        );
        let triage = Triage::new(&all, &[true; 200], rule);
        assert_eq!(
            (triage.coverage, triage.error, triage.standing),
            (0.5, Some(wrong as f64 / 100.0), standing)
        );
    }
    let nothing = Triage::new(&[None], &[true], rule);
    assert_eq!(
        (nothing.error, nothing.standing),
        (None, Standing::Undecided)
    );
}

/// Each image's confidence, and its true chance of being right.
type Population = Vec<(f64, f64)>;

fn population(image: impl Fn(&mut ChaCha8Rng) -> (f64, f64)) -> Population {
    let random = &mut random(RUNS);
    (0..20_000).map(|_| image(random)).collect()
}

/// Ten classes with Gaussian scores, far enough apart for an accuracy of 90%.
fn gaussian(random: &mut ChaCha8Rng) -> f64 {
    const GAP: f32 = 2.98;
    let mut score = |class| random.sample::<f32, _>(StandardNormal) + GAP * f32::from(class == 0);
    let scores = Vec::from_iter((0..10).map(|class| GAP * score(class)));
    logits(&scores).softmax().top().confidence.get()
}

/// How often the true error is above the target, and how often more than half of the answers are accepted.
fn rates(name: &str, population: &Population) -> [f64; 2] {
    let (mut failures, mut useful, mut coverage) = (0, 0, 0.0);
    for seed in 0..RUNS {
        let random = &mut random(seed);
        let mut image = |_| {
            let (confidence, chance) = population[random.random_range(..population.len())];
            Some(Outcome {
                confidence: fraction(confidence),
                correct: random.random_bool(chance),
            })
        };
        let [validation, held_out] = SIZES.map(|size| Vec::from_iter((0..size).map(&mut image)));
        let Ok(bound) = certify(&validation, &held_out, fraction(TARGET)) else {
            continue;
        };
        let accepted = population
            .iter()
            .filter(|row| row.0 >= bound.threshold.get());
        let (count, right) = accepted.fold((0.0, 0.0), |sums, row| (sums.0 + 1.0, sums.1 + row.1));
        failures += u32::from(1.0 - right / count > TARGET);
        useful += u32::from(count > population.len() as f64 / 2.0);
        coverage += count / population.len() as f64 / RUNS as f64;
    }
    let rates = [failures, useful].map(|runs| f64::from(runs) / RUNS as f64);
    let accuracy = population.iter().map(|row| row.1).sum::<f64>() / population.len() as f64;
    println!("{name}: accuracy {accuracy:.3}, failed and useful {rates:?}, coverage {coverage:.3}");
    rates
}

#[test]
fn simulations_keep_the_bound_and_accept_most_of_a_good_models_answers() {
    for (name, power) in [("calibrated", 1.0), ("too sure", 0.4), ("too modest", 2.0)] {
        let model = population(|random| {
            let chance = gaussian(random);
            (chance.powf(power), chance)
        });
        let accuracy = model.iter().map(|row| row.1).sum::<f64>() / model.len() as f64;
        assert_close(accuracy, 0.9, 0.003);
        let [failed, useful] = rates(name, &model);
        assert!(failed <= 0.05 && useful >= 0.9, "{name}");
    }
}

#[test]
fn simulations_keep_the_bound_where_confidence_tells_little_or_nothing() {
    let spread = Beta::new(4.5, 0.5).unwrap();
    let weak = population(|random| [random.sample(spread); 2].into());
    // The worst case: every threshold is just too low.
    let blind = population(|random| (gaussian(random), 1.0 - TARGET - 1e-4));
    for (name, model) in [("weak", weak), ("blind", blind)] {
        assert!(rates(name, &model)[0] <= 0.05, "{name}");
    }
}

#[test]
fn the_bound_agrees_with_scipy_up_to_millions_of_rows() {
    assert_close(
        lowest_certifiable_error(7_000_000) / 4.279_616_617_9e-7,
        1.0,
        1e-6,
    );
    assert_close(
        lowest_certifiable_error(8_000_000) / 3.744_664_640_8e-7,
        1.0,
        1e-6,
    );
    for (wrong, rows, expected) in [
        (3, 100, 0.075_710_793_750),
        (99, 100, 0.999_487_198_584),
        (5, 10_000_000, 1.051_303_201_1e-6),
        (1_000_000, 20_000_000, 0.050_080_233_357),
    ] {
        let confidence = fraction(0.9);
        let outcomes = Vec::from_iter((0..rows).map(|row| Outcome {
            confidence,
            correct: row >= wrong,
        }));
        assert_close(
            ErrorBound::new(&outcomes, confidence, fraction(0.01)).bound / expected,
            1.0,
            1e-6,
        );
    }
}

#[test]
fn a_modest_model_that_is_always_right_gets_a_threshold() {
    let levels = Vec::from_iter((0..60).map(|step| (0.5 + f64::from(step) / 120.0, 1, 0)));
    let bound = certify(&images(&levels), &images(&levels), fraction(0.1));
    assert!(bound.is_ok_and(|bound| bound.accepted == 60));
}
