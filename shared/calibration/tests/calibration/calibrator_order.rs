//! No calibrator may turn a coin toss into a sure answer, however accurate the model and however few the rows.

use candor_calibration::calibrators::{Calibrator, FitWarning, Fitted};
use candor_calibration::prediction::Prediction;
use candor_test_support::{answer, assert_close, draw, labelled, logits, random, seeded};
use proptest::prelude::*;
use rand::RngExt;
use rand_distr::Normal;

const COIN_TOSS: f32 = 0.05;
/// Each may give a clearer answer a lower confidence.
const MAY_REORDER: [Calibrator; 2] = [Calibrator::Histogram, Calibrator::ParameterisedTemperature];
/// Each repeats the accuracy of the rows nearest to an answer, even if that is one row.
const TABLES: [Calibrator; 2] = [Calibrator::Histogram, Calibrator::Isotonic];

type Rows = (Vec<Prediction>, Vec<usize>);

fn fit(calibrator: Calibrator, (rows, labels): &Rows) -> (Fitted, Option<FitWarning>) {
    calibrator.fit(&labelled(rows, labels)).unwrap()
}

fn confidence(fitted: &Fitted, values: &[f32]) -> f64 {
    fitted
        .apply(&logits(values).into())
        .unwrap()
        .answer
        .confidence
        .get()
}

/// Whether the confidence ever falls as the winner's lead over `others` grows from 0 to 30.
fn reverses(fitted: &Fitted, others: &[f32]) -> bool {
    let best = others.iter().copied().fold(f32::MIN, f32::max);
    let at = |step: u8| confidence(fitted, &[&[best + f32::from(step) / 4.0], others].concat());
    !Vec::from_iter((0..=120).map(at)).is_sorted_by(|a, b| *a <= b + 1e-12)
}

/// Class 0 leads by a margin from N(`mean`, 2 × `mean`), which makes the model exactly calibrated.
fn calibrated(rows: usize, mean: f32, seed: u64) -> Rows {
    let (random, margins) = (
        &mut random(seed),
        Normal::new(mean, (2.0 * mean).sqrt()).unwrap(),
    );
    (0..rows)
        .map(|_| (logits(&[random.sample(margins), 0.0]).into(), 0))
        .unzip()
}

fn all_right() -> Rows {
    let margins = [2.0, 4.0, 6.0, 8.0, 10.0].repeat(20).into_iter();
    margins
        .map(|margin| (logits(&[margin, 0.0]).into(), 0))
        .unzip()
}

#[test]
fn with_no_mistake_the_assessor_gives_the_scaled_probability() {
    let (assessor, _) = fit(Calibrator::Assessor, &all_right());
    assert_close(confidence(&assessor, &[COIN_TOSS, 0.0]), 0.5125, 0.005);
    assert_close(confidence(&assessor, &[4.0, 0.0]), 0.982, 0.005);
    // The cap is 101 / 102, and answers that reach it stay in order.
    let [sure, surer] = [8.0, 12.0].map(|margin| confidence(&assessor, &[margin, 0.0]));
    assert!(
        0.989 < sure && sure < surer && surer <= 101.0 / 102.0,
        "{sure} {surer}"
    );
}

#[test]
fn no_calibrator_is_sure_of_a_coin_toss_after_seeing_only_sure_answers() {
    for calibrator in Calibrator::ALL {
        let (fitted, warning) = fit(calibrator, &all_right());
        assert_eq!(warning, Some(FitWarning::NoMistakes));
        let found = confidence(&fitted, &[COIN_TOSS, 0.0]);
        assert!((0.45..=0.61).contains(&found), "{calibrator}: {found}");
    }
}

#[test]
fn in_200_accurate_models_a_coin_toss_stays_unsure_and_no_order_is_reversed() {
    for calibrator in Calibrator::ALL
        .into_iter()
        .filter(|one| !TABLES.contains(one))
    {
        let toss = |seed| {
            let (fitted, _) = fit(calibrator, &calibrated(200, 10.0, seed));
            assert!(
                MAY_REORDER.contains(&calibrator) || !reverses(&fitted, &[0.0]),
                "{calibrator}, seed {seed}"
            );
            confidence(&fitted, &[COIN_TOSS, 0.0])
        };
        let highest = (0..200).map(toss).fold(0.0, f64::max);
        println!("{calibrator}: a coin toss got {highest:.3} at most");
        assert!(highest <= 0.75, "{calibrator}: {highest}");
    }
}

#[test]
fn the_assessor_falls_back_on_rows_unlike_those_that_it_was_fitted_on() {
    // Every answer is clear, and wrong labels strike at random, so the best fit is level.
    let random = &mut random(0);
    let row = |_| {
        let margin = random.random_range(8.0..16.0);
        (
            Prediction::from(logits(&[margin, 0.0])),
            usize::from(random.random_bool(0.03)),
        )
    };
    let (assessor, warning) = fit(Calibrator::Assessor, &(0..5000).map(row).unzip());
    assert_eq!(warning, None);
    assert_close(confidence(&assessor, &[9.0, 0.0]), 0.97, 0.01);
    assert_close(confidence(&assessor, &[COIN_TOSS, 0.0]), 0.53, 0.04);
}

#[test]
fn platt_is_level_where_it_has_seen_one_confidence() {
    let rows = (0..100).map(|row| (Prediction::from(answer(0, 1.0)), usize::from(row >= 97)));
    let (platt, warning) = fit(Calibrator::Platt, &rows.unzip());
    let at = |given| {
        platt
            .apply(&answer(0, given).into())
            .unwrap()
            .answer
            .confidence
            .get()
    };
    assert_eq!(warning, Some(FitWarning::FewMistakes));
    // The mean of Platt's targets: (97 × 98 / 99 + 3 / 5) / 100.
    assert_close(at(0.9), 0.966_202, 1e-4);
    assert!(at(0.51) < 0.53);
}

#[test]
fn one_lucky_row_does_not_get_a_table_recommended() {
    let confidences = (0..60)
        .map(|row| 0.95 + f64::from(row) / 1200.0)
        .chain([0.52]);
    let rows: Rows = confidences
        .map(|given| (answer(0, given).into(), 0))
        .unzip();
    let candidates = [
        Calibrator::Platt,
        Calibrator::Histogram,
        Calibrator::Isotonic,
    ];
    let chosen =
        candor_calibration::recommend::calibrator(&candidates, &labelled(&rows.0, &rows.1));
    let toss = fit(chosen.unwrap(), &rows).0.apply(&answer(0, 0.55).into());
    assert!(toss.unwrap().answer.confidence.get() < 0.6);
}

#[test]
fn one_narrow_mistake_does_not_make_a_temperature_tiny() {
    let margins = [-0.001, 0.05, 3.0, 5.0];
    let rows = margins.map(|margin| (Prediction::from(logits(&[margin, 0.0])), 0));
    let (fitted, _) = fit(Calibrator::Temperature, &rows.into_iter().unzip());
    assert_eq!(fitted.temperature().unwrap().get(), 0.5);
}

/// A model whose labels follow its logits divided by `truth`, except for a share that is `mislabelled`.
fn model(rows: usize, classes: usize, [lead, truth, mislabelled]: [f32; 3], seed: u64) -> Rows {
    let (random, noise) = (&mut random(seed), Normal::new(0.0, 2.0).unwrap());
    let row = |_| {
        let mut values = Vec::from_iter((0..classes).map(|_| random.sample::<f32, _>(noise)));
        values[0] += lead;
        let chances = logits(&Vec::from_iter(values.iter().map(|value| value / truth))).softmax();
        let label = match random.random_bool(mislabelled.into()) {
            true => random.random_range(0..classes),
            false => draw(chances.values(), random),
        };
        (Prediction::from(logits(&values)), label)
    };
    (0..rows).map(row).unzip()
}

proptest! {
    #![proptest_config(seeded())]

    /// With two classes the accuracy runs from 50% to 100%, and with more it starts lower.
    #[test]
    fn every_calibrator_keeps_the_order_or_is_known_not_to_and_warns_on_little_data(
        rows in (6_f64.ln()..5000_f64.ln()).prop_map(|log| log.exp().round() as usize),
        classes in prop::sample::select(vec![2, 2, 3, 10]),
        lead in 0.0..25.0_f32,
        truth in 0.7..3.0_f32,
        mislabelled in prop::sample::select(vec![0.0, 0.0, 0.0, 0.01, 0.1, 0.5, 1.0]),
        seed: u64,
    ) {
        let fitting = model(rows, classes, [lead, truth, mislabelled], seed);
        let mistakes = fitting.0.iter().zip(&fitting.1).filter(|(row, label)| row.answer.class != **label).count();
        let one_rival = [&[0.0][..], &vec![-12.0; classes - 2]].concat();
        for calibrator in Calibrator::ALL {
            let (fitted, warning) = fit(calibrator, &fitting);
            prop_assert!(warning.is_some() || (rows >= 100 && mistakes >= 10), "{calibrator} gave no warning");
            for others in [&one_rival, &vec![0.0; classes - 1]] {
                prop_assert!(MAY_REORDER.contains(&calibrator) || !reverses(&fitted, others), "{calibrator}");
            }
            let toss = confidence(&fitted, &[&[COIN_TOSS][..], &one_rival].concat());
            prop_assert!(TABLES.contains(&calibrator) || toss <= 0.75, "{calibrator} gave a coin toss {toss}");
        }
    }
}
