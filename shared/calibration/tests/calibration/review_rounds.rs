//! The loop of review and training, with a small learner whose true error is known.

use candor_calibration::abstention::{SpotChecks, certify};
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_test_support::random;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::simulations::rates;

const TARGET: f64 = 0.1;
const CELLS: usize = 60;
const ROUNDS: usize = 3;

/// Its cell, and its class.
type Photo = (usize, bool);

/// The chance that a photo in this cell is of the second class. The lower the `power`, the clearer the classes are.
fn chance(cell: usize, power: i32) -> f64 {
    let doubt = 0.5 * (cell as f64 / CELLS as f64).powf(9.0 / f64::from(power));
    if cell.is_multiple_of(2) {
        doubt
    } else {
        1.0 - doubt
    }
}

/// It counts the classes in each cell, and so is too sure of cells where it has seen few photos.
struct Learner([[f64; 2]; CELLS]);

impl Learner {
    fn answer(&self, cell: usize) -> (bool, Fraction) {
        let [first, second] = self.0[cell];
        (
            second > first,
            Fraction::clamped(first.max(second) / (first + second)),
        )
    }

    fn outcomes(&self, photos: &[Photo]) -> Vec<Option<Outcome>> {
        let outcome = |&(cell, class): &Photo| {
            let (answer, confidence) = self.answer(cell);
            Some(Outcome {
                confidence,
                correct: answer == class,
            })
        };
        photos.iter().map(outcome).collect()
    }

    fn true_error(&self, threshold: Fraction, power: i32) -> f64 {
        let accepted = (0..CELLS).filter(|&cell| self.answer(cell).1 >= threshold);
        let errors = Vec::from_iter(
            accepted.map(|cell| (f64::from(self.answer(cell).0) - chance(cell, power)).abs()),
        );
        errors.iter().sum::<f64>() / errors.len() as f64
    }
}

/// Each round's true error, if it certified.
fn rounds(power: i32, random: &mut ChaCha8Rng) -> [Option<f64>; ROUNDS] {
    let mut photos = |size: usize| {
        let photo = |_| {
            let cell = random.random_range(0..CELLS);
            (cell, random.random_bool(chance(cell, power)))
        };
        Vec::from_iter((0..size).map(photo))
    };
    let (target, validation) = (Fraction::clamped(TARGET), photos(100));
    let (mut learner, mut used_up, mut threshold) = (Learner([[0.5; 2]; CELLS]), photos(180), None);
    [(); ROUNDS].map(|()| {
        let doubtful = photos(300)
            .into_iter()
            .filter(|&(cell, _)| threshold.is_none_or(|least| learner.answer(cell).1 < least));
        for (cell, class) in [Vec::from_iter(doubtful), std::mem::take(&mut used_up)].concat() {
            learner.0[cell][usize::from(class)] += 1.0;
        }
        used_up = photos(SpotChecks::for_target(target).worthwhile);
        let bound = certify(
            &learner.outcomes(&validation),
            &learner.outcomes(&used_up),
            target,
        );
        threshold = bound.ok().map(|bound| bound.threshold);
        threshold.map(|threshold| learner.true_error(threshold, power))
    })
}

#[test]
fn each_rounds_bound_fails_at_most_once_in_twenty_times() {
    for power in [2, 3, 5] {
        let all = Vec::from_iter((0..2000).map(|seed| rounds(power, &mut random(seed))));
        let failed = rates(2000, |run| {
            all[run as usize].map(|error| error > Some(TARGET))
        });
        let certified = rates(2000, |run| all[run as usize].map(|error| error.is_some()));
        println!("Power {power}: the rounds certified {certified:?}, and failed {failed:?}");
        assert!(failed.iter().all(|&rate| rate <= 0.05) && certified[ROUNDS - 1] > 0.3);
    }
}
