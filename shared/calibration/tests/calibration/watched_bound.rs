//! A bound that is checked again after every review.

use candor_calibration::abstention::{Checked, Standing, WatchedBound};
use candor_calibration::probability::Fraction;
use candor_test_support::random;
use rand::RngExt;

use crate::simulations::rates;

fn bound(target: f64, batches: &[[u64; 2]]) -> WatchedBound {
    WatchedBound {
        target_error: Fraction::clamped(target),
        batches: Vec::from_iter(
            batches
                .iter()
                .map(|&[accepted, mistakes]| Checked { accepted, mistakes }),
        ),
        bounds: 1,
    }
}

/// The standing after each review of a year.
fn year(
    target: f64,
    [reviews, answers]: [usize; 2],
    error: impl Fn(usize) -> f64,
    seed: u64,
) -> Vec<Standing> {
    let (random, mut bound) = (&mut random(seed), bound(target, &[]));
    let review = |review| {
        let mistakes = (0..answers)
            .filter(|_| random.random_bool(error(review)))
            .count();
        bound.batches.push(Checked {
            accepted: answers as u64,
            mistakes: mistakes as u64,
        });
        bound.standing()
    };
    (0..reviews).map(review).collect()
}

#[test]
fn an_error_that_is_at_the_target_gets_either_verdict_in_at_most_one_year_in_twenty() {
    for (target, reviews, runs) in [
        (0.1, [52, 30], 2000),
        (0.05, [12, 400], 2000),
        (0.01, [52, 200], 2000),
        (0.3, [52, 1], 2000),
        (0.05, [365, 10], 200),
    ] {
        let [broken, confirmed] = rates(runs, |seed| {
            let standings = year(target, reviews, |_| target, seed);
            [Standing::Broken, Standing::Confirmed].map(|verdict| standings.contains(&verdict))
        });
        println!("{target} with {reviews:?}: ever broken {broken}, ever confirmed {confirmed}");
        assert!(broken <= 0.05 && confirmed <= 0.05);
    }
}

#[test]
fn a_good_record_is_confirmed_and_does_not_hide_a_late_break() {
    let [confirmed, broken] = rates(200, |seed| {
        let standings = year(
            0.1,
            [48, 50],
            |week| if week < 40 { 0.03 } else { 0.25 },
            seed,
        );
        [
            standings[10] == Standing::Confirmed,
            standings.contains(&Standing::Broken),
        ]
    });
    println!("Confirmed {confirmed}, and then broken {broken}");
    assert!(confirmed > 0.95 && broken > 0.95);
}

#[test]
fn the_labels_that_it_asks_for_decide_it() {
    assert_eq!(bound(0.1, &[]).standing(), Standing::Undecided);
    for (so_far, error, verdict) in [
        ([20, 0], 0.01, Standing::Confirmed),
        ([100, 5], 0.05, Standing::Confirmed),
        ([40, 8], 0.2, Standing::Broken),
    ] {
        let more = bound(0.1, &[so_far]).answers_to_decide().unwrap();
        let after = |more: u64| {
            bound(
                0.1,
                &[[
                    so_far[0] + more,
                    so_far[1] + (more as f64 * error).round() as u64,
                ]],
            )
            .standing()
        };
        assert_eq!(
            [after(more / 2), after(more * 5 / 4)],
            [Standing::Undecided, verdict],
            "{so_far:?} {more}"
        );
    }
    assert_eq!(bound(0.1, &[[1000, 100]]).answers_to_decide(), None);
    assert_eq!(
        bound(0.01, &[[5_000_000, 4_000_000]]).standing(),
        Standing::Broken
    );
}
