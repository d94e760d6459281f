//! Whether verdicts, intervals and sets keep their stated rates, where the truth is known.

use candor_calibration::comparison::Difference;
use candor_calibration::conformal::{Certified, ConformalError};
use candor_calibration::metrics::{BinCount, Headline, Reliability, Scorecard, Verdict};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::{Answer, Probabilities};
use rand::RngExt;

use candor_test_support::{answer, assert_close, draw, logits, random, reliability};

const RUNS: u64 = 1000;
/// Three standard errors of a rate of 5% over that many runs.
const SLACK: f64 = 0.021;

/// What a model says, given how often such an answer is right.
type Claim = fn(f64) -> f64;
const CALIBRATED: Claim = |truth| truth;
const SLIGHTLY_TOO_SURE: Claim = |truth| truth.powf(0.9);
const TOO_SURE: Claim = |truth| truth.powf(0.4);
const TOO_MODEST: Claim = |truth| truth * truth;
const TOO_EXTREME: Claim = |truth| truth.powi(4) / (truth.powi(4) + (1.0 - truth).powi(4));

/// Most rows are easy, as with real models. The mean is 0.8.
fn chance_of_right(quantile: f64) -> f64 {
    1.0 - 0.8 * quantile.powi(3)
}

/// Each row's chance of being right, and its label. Answers are always class 1.
fn sample(rows: usize, seed: u64) -> (Vec<f64>, Vec<usize>) {
    let random = &mut random(seed);
    let row = |_| {
        let chance = chance_of_right(random.random());
        (chance, usize::from(random.random_bool(chance)))
    };
    (0..rows).map(row).unzip()
}

fn answers(chances: &[f64], claim: Claim) -> Vec<Answer> {
    chances
        .iter()
        .map(|&chance| answer(1, claim(chance)))
        .collect()
}

fn headline(rows: usize, seed: u64, claim: Claim) -> Headline {
    let (chances, labels) = sample(rows, seed);
    Reliability::of_answers(&answers(&chances, claim), &labels, BinCount::default())
        .unwrap()
        .into()
}

fn population() -> impl Iterator<Item = f64> {
    (0..100_000).map(|step| chance_of_right((f64::from(step) + 0.5) / 1e5))
}

fn true_ece(claim: Claim) -> f64 {
    let mut excess = [0.0; 15];
    for chance in population() {
        excess[(claim(chance) * 15.0).min(14.0) as usize] += (claim(chance) - chance) / 1e5;
    }
    excess.map(f64::abs).iter().sum()
}

/// How often each of several things happens.
pub(crate) fn rates<const N: usize>(runs: u64, run: impl Fn(u64) -> [bool; N]) -> [f64; N] {
    let results = Vec::from_iter((0..runs).map(run));
    std::array::from_fn(|thing| {
        results.iter().filter(|all| all[thing]).count() as f64 / runs as f64
    })
}

#[test]
fn a_calibrated_model_is_called_miscalibrated_once_in_twenty_times() {
    for rows in [50, 500, 5000] {
        let [alarms, above_median] = rates(RUNS, |seed| {
            let found = headline(rows, seed, CALIBRATED);
            [
                found.verdict != Verdict::NotDistinguishable,
                found.equal_width.ece > found.noise_floor.median,
            ]
        });
        println!("{rows} rows: {alarms} false alarms, {above_median} above the median");
        assert_close(alarms, 0.05, SLACK);
        assert_close(above_median, 0.5, 0.05);
    }
}

#[test]
fn the_verdict_names_the_kind_of_fault() {
    for (claim, verdict) in [
        (TOO_SURE, Verdict::Overconfident),
        (TOO_MODEST, Verdict::Underconfident),
    ] {
        assert_eq!(
            rates(50, |seed| [headline(2000, seed, claim).verdict == verdict]),
            [1.0]
        );
    }
    let rows = [
        (0.9, true),
        (0.9, false),
        (0.3, true),
        (0.3, true),
        (0.3, false),
    ]
    .repeat(100);
    assert_eq!(
        Headline::from(reliability(&rows, 15)).verdict,
        Verdict::Mixed
    );
}

#[test]
fn the_intervals_of_accuracy_and_ece_cover_the_truth() {
    for claim in [
        CALIBRATED,
        SLIGHTLY_TOO_SURE,
        TOO_SURE,
        TOO_MODEST,
        TOO_EXTREME,
    ] {
        let truth = true_ece(claim);
        for rows in [200, 5000] {
            let [accuracy, ece, is_narrow] = rates(RUNS / 2, |seed| {
                let Headline {
                    accuracy_interval,
                    ece_interval,
                    ..
                } = headline(rows, seed, claim);
                let is_narrow = ece_interval.high - ece_interval.low < 3.0 / (rows as f64).sqrt();
                [
                    accuracy_interval.contains(0.8),
                    ece_interval.contains(truth),
                    is_narrow,
                ]
            });
            println!("ECE {truth:.3}, {rows} rows: accuracy covered {accuracy}, ECE {ece}");
            assert_close(accuracy, 0.95, 1.5 * SLACK);
            assert!(
                ece >= 0.95 - 1.5 * SLACK && is_narrow > 0.95,
                "{ece} {is_narrow}"
            );
        }
    }
}

#[test]
fn the_debiased_errors_of_a_calibrated_model_are_near_zero() {
    let errors = Vec::from_iter((0..200).map(|seed| headline(500, seed, CALIBRATED).equal_width));
    let total = |of: fn(&_) -> f64| errors.iter().map(of).sum::<f64>();
    assert!(total(|all| all.ece_debiased) < 0.2 * total(|all| all.ece));
    assert!(total(|all| all.ece_l2_debiased) < 0.35 * total(|all| all.ece_l2));
}

#[test]
fn paired_intervals_cover_the_true_difference_and_find_a_real_one() {
    let brier = |claim: Claim| {
        population()
            .map(|chance| (claim(chance) - chance).powi(2) / 1e5)
            .sum::<f64>()
    };
    for (ours, theirs) in [
        (CALIBRATED, TOO_SURE),
        (SLIGHTLY_TOO_SURE, CALIBRATED),
        (TOO_MODEST, TOO_SURE),
    ] {
        let (ece, brier) = (
            true_ece(ours) - true_ece(theirs),
            brier(ours) - brier(theirs),
        );
        let [covers_ece, covers_brier, excludes_zero] = rates(RUNS, |seed| {
            let (chances, labels) = sample(1000, seed);
            let [ours, theirs] = [ours, theirs].map(|claim| answers(&chances, claim));
            let found = Difference::new(&ours, &theirs, &labels, BinCount::default()).unwrap();
            [
                found.ece_interval.contains(ece),
                found.top_label_brier_interval.contains(brier),
                !found.ece_interval.contains(0.0),
            ]
        });
        println!(
            "A difference of {ece:.3}: ECE covered {covers_ece}, Brier {covers_brier}, found {excludes_zero}"
        );
        assert!(covers_ece >= 0.95 - SLACK);
        assert_close(covers_brier, 0.95, SLACK);
        assert!(ece.abs() < 0.08 || excludes_zero > 0.9);
    }
}

/// The hard cases are gaps of about one standard error, which no estimate can tell from chance.
#[test]
fn the_paired_interval_of_ece_is_possible_and_covers_small_differences() {
    type Rows = Vec<(f64, [f64; 2])>;
    let true_difference = |all: &Rows| {
        let ece = |side: usize| {
            let mut excess = [0.0; 15];
            for (chance, claims) in all {
                excess[(claims[side] * 15.0).min(14.0) as usize] += claims[side] - chance;
            }
            excess.map(f64::abs).iter().sum::<f64>() / all.len() as f64
        };
        ece(0) - ece(1)
    };
    for rows in [20, 100, 1000, 10_000] {
        let error = |chance: f64| (chance * (1.0 - chance) * 11.0 / rows as f64).sqrt();
        let off = |chance: f64, errors: f64| (chance + errors * error(chance)).clamp(0.0, 1.0);
        let in_one_bin = |chance: f64| {
            if (0.4..0.467).contains(&chance) {
                off(chance, -8.0)
            } else {
                chance
            }
        };
        let even = |claims: &dyn Fn(f64) -> [f64; 2]| -> Rows {
            (0..100_000)
                .map(|step| 0.3 + 0.7 * f64::from(step) / 1e5)
                .map(|p| (p, claims(p)))
                .collect()
        };
        let accurate = (0..100_000).map(|step| 1.0 - 0.3 * (f64::from(step) / 1e5).powi(30));
        for (name, all) in [
            (
                "off in every bin, against calibrated",
                even(&|p| [off(p, 1.0), p]),
            ),
            (
                "off in every bin, against one bin",
                even(&|p| [off(p, 1.0), in_one_bin(p)]),
            ),
            (
                "off in opposite ways",
                even(&|p| [off(p, 1.0), off(p, -1.0)]),
            ),
            (
                "99% right",
                accurate.map(|p| (p, [p, p.powf(0.3)])).collect(),
            ),
        ] {
            let truth = true_difference(&all);
            let [covered] = rates(RUNS, |seed| {
                let random = &mut random(seed);
                let drawn =
                    Vec::from_iter((0..rows).map(|_| all[random.random_range(0..all.len())]));
                let labels = Vec::from_iter(
                    drawn
                        .iter()
                        .map(|&(p, _)| usize::from(random.random_bool(p))),
                );
                let [ours, theirs] = [0, 1].map(|side| {
                    Vec::from_iter(drawn.iter().map(|(_, claims)| answer(1, claims[side])))
                });
                let found = Difference::new(&ours, &theirs, &labels, BinCount::default()).unwrap();
                if seed < 20 {
                    let [ours, theirs] = [&ours, &theirs].map(|answers| {
                        Headline::from(
                            Reliability::of_answers(answers, &labels, BinCount::default()).unwrap(),
                        )
                        .ece_interval
                    });
                    assert!(
                        found.ece_interval.low >= -theirs.high
                            && found.ece_interval.high <= ours.high
                    );
                }
                [found.ece_interval.contains(truth)]
            });
            println!("{name}, {rows} rows: a difference of {truth:.4} covered {covered}");
            assert!(covered >= 0.95 - SLACK, "{name}, {rows} rows: {covered}");
        }
    }
}

#[test]
fn the_paired_interval_of_accuracy_covers_the_true_difference() {
    let [covered] = rates(RUNS, |seed| {
        let (chances, labels) = sample(1000, seed);
        // Giving up on the hardest answers, those with a chance under a half.
        let changed = Vec::from_iter(
            chances
                .iter()
                .map(|&chance| answer(usize::from(chance >= 0.5), 0.9)),
        );
        let found = Difference::new(
            &changed,
            &answers(&chances, CALIBRATED),
            &labels,
            BinCount::default(),
        );
        [found.unwrap().accuracy_interval.contains(GAIN)]
    });
    /// The integral of 1 − 2 × chance over those rows.
    const GAIN: f64 = 0.041_241;
    assert_close(covered, 0.95, SLACK);
}

#[test]
fn the_intervals_of_nll_brier_and_auroc_cover_the_truth() {
    let mean = |of: fn(f64) -> f64| population().map(of).sum::<f64>() / 1e5;
    let nll = mean(|p| -p * p.ln() - (1.0 - p) * (1.0 - p).max(1e-300).ln());
    let brier = mean(|p| 2.0 * p * (1.0 - p));
    // The population runs from the surest row down.
    let (mut right_above, mut auroc) = (0.0, 0.0);
    for chance in population() {
        auroc += (1.0 - chance) / 0.2e5 * right_above;
        right_above += chance / 0.8e5;
    }
    let covered = rates(RUNS / 2, |seed| {
        let (chances, labels) = sample(500, seed);
        let row = |&p: &f64| Prediction {
            answer: answer(1, p),
            ..Probabilities::try_from(vec![1.0 - p, p]).unwrap().into()
        };
        let found = Scorecard::new(
            &Vec::from_iter(chances.iter().map(row)),
            &labels,
            BinCount::default(),
        )
        .unwrap();
        let all = found.distribution.unwrap();
        [
            all.nll_interval.contains(nll),
            all.brier_interval.contains(brier),
            found.auroc_interval.unwrap().contains(auroc),
        ]
    });
    println!("NLL, Brier and AUROC covered {covered:?}");
    covered
        .into_iter()
        .for_each(|rate| assert_close(rate, 0.95, 1.5 * SLACK));
}

#[test]
fn conformal_sets_cover_at_their_rate_although_the_model_is_too_sure() {
    for (certify, coverage) in [(19, 0.9), (99, 0.95), (499, 0.8)] {
        let sets = |seed| {
            let random = &mut random(seed);
            let row = |_| {
                let values = [0; 6].map(|_| random.random_range(0.0..4.0));
                let label = draw(logits(&values).softmax().values(), random);
                (logits(&values.map(|logit| 3.0 * logit)).softmax(), label)
            };
            let (rows, labels): (Vec<_>, Vec<_>) = (0..certify + 200).map(row).unzip();
            let certified = Certified::new(&rows[..certify], &labels[..certify]);
            let rule = certified.at(coverage.try_into().unwrap()).unwrap();
            rule.score(&rows[certify..], &labels[certify..])
        };
        let runs = Vec::from_iter((0..RUNS).map(sets));
        let mean = runs.iter().map(|run| run.covered).sum::<f64>() / RUNS as f64;
        let [as_expected] = rates(RUNS, |run| {
            [runs[run as usize]
                .expected
                .contains(runs[run as usize].covered)]
        });
        // The range is a normal one for a skewed count, and errs on the wide side.
        assert!(
            (0.95 - SLACK..0.985).contains(&as_expected),
            "{as_expected}"
        );
        println!("Sets for {coverage} from {certify} rows covered {mean:.4}");
        assert_close(mean, coverage, 0.007);
    }
}

#[test]
fn a_coverage_that_the_certify_rows_cannot_give_says_how_many_it_takes() {
    let rows = vec![logits(&[1.0, 0.0]).softmax(); 98];
    assert_eq!(
        Certified::new(&rows, &[0; 98]).at(0.99.try_into().unwrap()),
        Err(ConformalError::NotEnoughData {
            coverage: 0.99,
            needed: 99,
            found: 98
        })
    );
}
