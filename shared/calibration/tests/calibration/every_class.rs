//! The calibrators, verdicts and sets that tell classes apart. The Python package's tests compare them with other libraries.

use std::fs;

use candor_calibration::calibration::{BadSavedFile, Calibration, Purpose};
use candor_calibration::calibrators::{AnyCalibrator, MethodError};
use candor_calibration::conformal::{SetKind, Sets};
use candor_calibration::files::{Columns, PredictionFile};
use candor_calibration::metrics::{BinCount, ClassFigures, Scorecard};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::Probabilities;
use candor_test_support::{assert_close, draw, labelled, logits, random};
use rand::RngExt;

use crate::files::read;

fn names(classes: usize) -> Vec<String> {
    (0..classes).map(|class| class.to_string()).collect()
}

/// A model whose logits are spread over `width`, and too high by `bias` for the first class.
fn model(
    rows: usize,
    classes: usize,
    [width, bias]: [f32; 2],
    seed: u64,
) -> (Vec<Prediction>, Vec<usize>) {
    let random = &mut random(seed);
    let row = |_| {
        let mut values = Vec::from_iter((0..classes).map(|_| random.random_range(0.0..width)));
        let label = draw(logits(&values).softmax().values(), random);
        values[0] += bias;
        (Prediction::from(logits(&values)), label)
    };
    (0..rows).map(row).unzip()
}

fn fit(method: &str, rows: &[Prediction], labels: &[usize]) -> Calibration {
    let fits = AnyCalibrator::fit_all(&[method.parse().unwrap()], &labelled(rows, labels));
    Calibration {
        classes: names(rows[0].scores.as_ref().unwrap().classes()),
        columns: Columns::EveryClass,
        positive: None,
        purpose: Purpose::EveryClass,
        calibrator: fits.unwrap().fitted.remove(0),
        sets: None,
        threshold: None,
    }
}

#[test]
fn a_calibrated_model_seldom_has_a_class_named_and_a_biased_one_nearly_always() {
    let named = |rows, classes, shape| {
        let is_named = |seed: &u64| {
            let (rows, labels) = model(rows, classes, shape, *seed);
            let figures =
                ClassFigures::new(&rows, &labels, &names(classes), None, BinCount::default());
            !figures.unwrap().miscalibrated_classes.unwrap().is_empty()
        };
        (0..100).filter(is_named).count()
    };
    for (rows, classes, width) in [
        (3, 3, 4.0),
        (50, 100, 12.0),
        (1000, 5, 4.0),
        (1000, 5, 200.0),
    ] {
        assert!(
            named(rows, classes, [width, 0.0]) <= 5,
            "{rows} × {classes}"
        );
    }
    assert!(named(2000, 5, [4.0, 0.6]) >= 95);
}

#[test]
fn each_kind_of_set_has_its_coverage_and_sets_by_class_have_it_for_every_class() {
    let coverage = |kind, shape| {
        let (mut all, mut second_class) = (0.0, 0.0);
        for seed in 0..200 {
            let (rows, labels) = model(600, 3, shape, seed);
            let rows = Vec::from_iter(
                rows.iter()
                    .map(|row| row.scores.as_ref().unwrap().probabilities().into_owned()),
            );
            let sets =
                Sets::certify(kind, 0.8.try_into().unwrap(), &rows[..299], &labels[..299]).unwrap();
            let report = sets.score(
                &Vec::from_iter(rows[299..].iter().map(|row| sets.set(row))),
                &labels[299..],
                &names(3),
            );
            all += report.covered / 200.0;
            second_class += report
                .by_class
                .iter()
                .find(|own| own.class == "1")
                .unwrap()
                .covered
                / 200.0;
        }
        [all, second_class]
    };
    for shape in [[4.0, 2.0], [60.0, 0.0]] {
        let [plain, by_class, adaptive] =
            [SetKind::Plain, SetKind::ByClass, SetKind::Adaptive].map(|kind| coverage(kind, shape));
        for found in [plain[0], by_class[0], by_class[1], adaptive[0]] {
            assert_close(found, 0.802, 0.012);
        }
        assert!(shape[1] == 0.0 || plain[1] < 0.75);
    }
}

#[test]
fn a_class_with_too_few_certify_rows_is_in_every_set() {
    let row = Probabilities::try_from(vec![0.9, 0.1, 0.0]).unwrap();
    let sets = Sets::certify(
        SetKind::ByClass,
        0.9.try_into().unwrap(),
        &vec![row.clone(); 10],
        &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1],
    )
    .unwrap();
    assert_eq!(
        (sets.always_included(), sets.set(&row)),
        (vec![1, 2], vec![0, 1, 2])
    );
}

#[test]
fn a_curve_learns_the_share_where_every_probability_is_the_same_extreme() {
    let rows = vec![Prediction::from(Probabilities::try_from(vec![0.0, 1.0]).unwrap()); 100_000];
    let labels = Vec::from_iter((0..rows.len()).map(|row| usize::from(row % 5 == 0)));
    for method in [
        "binary-platt",
        "quadratic",
        "beta",
        "binary-isotonic",
        "venn-abers",
    ] {
        let answer = fit(method, &rows, &labels).apply(&rows[..1]).unwrap()[0].answer;
        assert_eq!(answer.class, 0, "{method}");
        assert_close(answer.confidence.get(), 0.8, 1e-3);
    }
}

#[test]
fn a_saved_file_survives_formatting_but_no_change_and_suits_only_its_classes() {
    let (rows, labels) = model(300, 3, [4.0, 1.0], 0);
    let calibration = fit("sms", &rows, &labels);
    let text = calibration.to_json();
    let formatted = format!(
        "\u{feff}{:#}",
        serde_json::from_str::<serde_json::Value>(&text).unwrap()
    );
    assert_eq!(
        Calibration::from_json(formatted.as_bytes()).as_ref(),
        Ok(&calibration)
    );
    let start = text.find("\"crc32\"").unwrap();
    for (at, _) in text
        .match_indices(|c: char| c.is_ascii_digit())
        .filter(|&(at, _)| at > start)
    {
        let mut bytes = text.clone().into_bytes();
        bytes[at] ^= 1;
        // The seventeenth digit of a number may change nothing.
        let read = Calibration::from_json(&bytes);
        assert!(
            matches!(read, Err(BadSavedFile::Damaged(_))) || read.as_ref() == Ok(&calibration),
            "{at}"
        );
    }
    assert_eq!(
        calibration.apply(&model(1, 4, [1.0, 0.0], 0).0),
        Err(MethodError::OtherClasses(4))
    );
}

#[test]
fn columns_are_put_in_the_calibrators_order_by_name() {
    let mut file = read("label,prob_Dog,prob_cat,prob_eel\ncat,0.5,0.3,0.2").unwrap();
    let classes = ["cat", "eel", "dog"].map(str::to_owned);
    file.align_to(&classes, Columns::EveryClass).unwrap();
    assert_eq!(
        file.rows[0]
            .scores
            .as_ref()
            .unwrap()
            .probabilities()
            .values(),
        [0.3, 0.2, 0.5]
    );
    assert_eq!(
        (file.rows[0].answer.class, &file.labels),
        (2, &Some(vec![0]))
    );
    let refusal = file
        .align_to(
            &["cat", "eel", "fox"].map(str::to_owned),
            Columns::EveryClass,
        )
        .unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("the class Dog, which is not among cat, eel, fox")
    );
}

#[test]
fn numbered_columns_take_the_calibrators_names_unless_it_never_saw_their_order() {
    let classes = ["legit", "fraud"].map(str::to_owned);
    let mut file = read("prob_0,prob_1\n0.9,0.1").unwrap();
    assert!(file.align_to(&classes, Columns::One).is_err());
    file.align_to(&classes, Columns::EveryClass).unwrap();
    assert_eq!(file.classes, classes);
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_structured_scaling_has_probmetrics_log_loss() {
    // These are probmetrics 1.3's, fitted on the first half of the rows and scored on the second.
    for (name, expected) in [
        ("cifar10-wideresnet.npz", [0.23823, 0.23112]),
        ("cifar100-densenet-bc.npz", [0.85912, 0.85864]),
    ] {
        let file = PredictionFile::read(
            &fs::read(candor_test_support::real("predictions").join(name)).unwrap(),
            None,
        )
        .unwrap();
        let ((first, second), labels) = (file.rows.split_at(5000), file.true_labels().unwrap());
        for (method, expected) in ["svs", "sms"].into_iter().zip(expected) {
            let rows = fit(method, first, labels).apply(second).unwrap();
            let found = Scorecard::new(&rows, &labels[5000..], BinCount::default())
                .unwrap()
                .distribution
                .unwrap()
                .nll;
            assert_close(found, expected, 0.005 * expected);
        }
    }
}
