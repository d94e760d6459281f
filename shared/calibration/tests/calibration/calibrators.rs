use candor_calibration::calibrators::{
    CalibrationError, Calibrator, FitWarning, Fitted, Temperature,
};
use candor_calibration::metrics::{BinCount, Scorecard};
use candor_calibration::prediction::Prediction;
use candor_calibration::recommend;
use proptest::prelude::*;
use rand::RngExt;

use candor_test_support::{answer, assert_close, labelled, logits, random, seeded};

/// On four rows of the logits 2 and 0.
fn fit(calibrator: Calibrator, labels: [usize; 4]) -> (Fitted, Option<FitWarning>) {
    let row = logits(&[2.0, 0.0]).into();
    calibrator.fit(&labels.map(|label| (&row, label))).unwrap()
}

fn confidence(fitted: &Fitted, row: impl Into<Prediction>) -> f64 {
    fitted.apply(&row.into()).unwrap().answer.confidence.get()
}

/// From rows of a confidence and whether the answer was right.
fn fit_top_label(calibrator: Calibrator, rows: &[(f64, bool)]) -> impl Fn(f64) -> f64 + use<> {
    let predictions = Vec::from_iter(rows.iter().map(|&(p, _)| answer(1, p).into()));
    let labels = Vec::from_iter(rows.iter().map(|&(_, correct)| usize::from(correct)));
    let (fitted, _) = calibrator.fit(&labelled(&predictions, &labels)).unwrap();
    move |p| confidence(&fitted, answer(1, p))
}

#[test]
fn finds_the_temperature_that_matches_the_accuracy() {
    let (fitted, warning) = fit(Calibrator::Temperature, [0, 0, 0, 1]);
    assert_eq!(warning, Some(FitWarning::FewMistakes));
    assert_close(
        fitted.temperature().unwrap().get(),
        2.0 / 3.0_f64.ln(),
        1e-6,
    );
    assert_close(confidence(&fitted, logits(&[2.0, 0.0])), 0.75, 1e-6);
}

#[test]
fn a_model_that_is_mostly_wrong_gets_the_upper_bound_and_a_warning() {
    let (fitted, warning) = fit(Calibrator::Temperature, [1, 1, 1, 0]);
    assert_eq!(
        (fitted.temperature().unwrap().get(), warning),
        (100.0, Some(FitWarning::NoSignal))
    );
}

#[test]
fn without_a_mistake_the_temperature_stays_one_and_the_assessor_below_certainty() {
    assert_eq!(
        fit(Calibrator::Temperature, [0; 4]),
        (
            Fitted::Temperature(Temperature::NEUTRAL),
            Some(FitWarning::NoMistakes)
        )
    );
    let (assessor, warning) = fit(Calibrator::Assessor, [0; 4]);
    assert_eq!(warning, Some(FitWarning::NoMistakes));
    // The cap for four rows is 5 / 6.
    assert_close(confidence(&assessor, logits(&[2.0, 0.0])), 5.0 / 6.0, 0.01);
    assert!(confidence(&assessor, logits(&[1e4, -1e4])) < 1.0);
}

#[test]
fn isotonic_regression_gives_tied_points_their_whole_weight() {
    let fitted = fit_top_label(
        Calibrator::Isotonic,
        &[(0.0, true), (0.0, true), (0.0, true), (1.0, false)],
    );
    assert_eq!([0.0, 0.5, 1.0].map(fitted), [0.75; 3]);
}

#[test]
fn isotonic_regression_is_straight_between_its_points_and_level_beyond() {
    let fitted = fit_top_label(
        Calibrator::Isotonic,
        &[(0.0, false), (0.4, true), (0.4, false)],
    );
    assert_eq!([0.2, 0.4, 0.5].map(fitted), [0.25, 0.5, 0.5]);
}

#[test]
fn histogram_binning_gives_the_accuracy_of_bins_of_equal_size() {
    // Thirty rows make pairs, of which every third has a mistake.
    let rows = Vec::from_iter((0..30).map(|row| (f64::from(row) / 100.0, row % 6 != 0)));
    let fitted = fit_top_label(Calibrator::Histogram, &rows);
    assert_eq!(
        [0.0, 0.01, 0.015, 0.07, 0.9].map(fitted),
        [0.5, 0.5, 1.0, 0.5, 1.0]
    );
}

#[test]
fn platt_scaling_agrees_with_scikit_learn() {
    let confidences = [0.55, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.65];
    let rows = Vec::from_iter(
        confidences
            .into_iter()
            .zip([0, 1, 0, 1, 1, 0, 1, 0].map(|right| right == 1)),
    );
    let fitted = fit_top_label(Calibrator::Platt, &rows);
    assert_close(fitted(0.6), 0.395_830, 1e-5);
    assert_close(fitted(0.9), 0.549_533, 1e-5);
}

/// Rows of five logits. `truth` gives the probabilities that each label is drawn from.
fn simulate(seed: u64, truth: fn(&[f32; 5]) -> Vec<f64>) -> (Vec<Prediction>, Vec<usize>) {
    let random = &mut random(seed);
    let row = |_| {
        let spread = random.random_range(1.0..12.0);
        let values = [0; 5].map(|_| random.random_range(0.0..spread));
        let label = candor_test_support::draw(&truth(&values), random);
        (Prediction::from(logits(&values)), label)
    };
    (0..6000).map(row).unzip()
}

fn scaled(values: &[f32; 5], temperature: f32) -> Vec<f64> {
    logits(&values.map(|logit| logit / temperature))
        .softmax()
        .values()
        .to_vec()
}

#[test]
fn each_richer_method_mends_a_fault_that_one_temperature_cannot() {
    let mislabelled: fn(&[f32; 5]) -> Vec<f64> = |values| {
        scaled(values, 0.5)
            .iter()
            .map(|p| 0.7 * p + 0.3 / 5.0)
            .collect()
    };
    // The larger the logits, the less they mean.
    let boastful: fn(&[f32; 5]) -> Vec<f64> = |values| {
        scaled(
            values,
            values.iter().copied().fold(1.0, f32::max).powi(2) / 12.0,
        )
    };
    for (calibrator, truth) in [
        (Calibrator::EnsembleTemperature, mislabelled),
        (Calibrator::Assessor, mislabelled),
        (Calibrator::ParameterisedTemperature, boastful),
    ] {
        let ((rows, labels), (new_rows, new_labels)) = (simulate(1, truth), simulate(2, truth));
        let [rich, plain] = [calibrator, Calibrator::Temperature].map(|calibrator| {
            let (fitted, _) = calibrator.fit(&labelled(&rows, &labels)).unwrap();
            let calibrated = Vec::from_iter(new_rows.iter().map(|row| fitted.apply(row).unwrap()));
            Scorecard::new(&calibrated, &new_labels, BinCount::default())
                .unwrap()
                .smooth_ece
        });
        assert!(rich < 0.6 * plain, "{calibrator}: {rich} against {plain}");
    }
}

#[test]
fn a_confidence_alone_allows_only_some_methods_and_cross_validation_chooses() {
    // The accuracy falls as the confidence rises, which only the bins can follow.
    let rows = Vec::from_iter((0..300).map(|row| answer(1, 0.5 + f64::from(row) / 1000.0).into()));
    let labels = Vec::from_iter((0..300).map(|row| usize::from(row < 150)));
    let rows = labelled(&rows, &labels);
    let chosen = recommend::calibrator(&[Calibrator::Isotonic, Calibrator::Histogram], &rows);
    assert_eq!(chosen, Ok(Calibrator::Histogram));
    assert_eq!(
        Calibrator::Assessor.fit(&rows),
        Err(CalibrationError::NeedsScores(Calibrator::Assessor))
    );
}

proptest! {
    #![proptest_config(seeded())]

    /// The last class is never a label, and some logits are huge.
    #[test]
    fn every_calibrator_keeps_the_class_and_survives_being_stored(
        rows in prop::collection::vec((prop::array::uniform3(-3.0..3.0_f32), 0..2_usize), 1..30),
        scale in prop::sample::select(vec![0.0, 1e-3, 1.0, 1e4]),
    ) {
        let (rows, labels): (Vec<Prediction>, Vec<_>) =
            rows.into_iter().map(|(values, label)| (logits(&values.map(|logit| logit * scale)).into(), label)).unzip();
        for calibrator in Calibrator::ALL {
            let (fitted, _) = calibrator.fit(&labelled(&rows, &labels)).unwrap();
            prop_assert_eq!(&serde_json::from_value::<Fitted>(serde_json::json!(fitted)).unwrap(), &fitted);
            for row in &rows {
                prop_assert_eq!(fitted.apply(row).unwrap().answer.class, row.answer.class);
            }
        }
    }
}
