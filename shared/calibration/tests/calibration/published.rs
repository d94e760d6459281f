//! Against figures from NumPy, scikit-learn and relplot, on simulated predictions and on those of published models.

use std::fs;
use std::path::Path;

use candor_calibration::calibrators::{Calibrator, Labelled};
use candor_calibration::cascade::{Cascade, Consensus, Goal, Members, Plan, Score, choose};
use candor_calibration::files::PredictionFile;
use candor_calibration::interval::Spread;
use candor_calibration::metrics::{BinCount, Outcome, Reliability, Scorecard};
use rand::seq::SliceRandom;
use serde::Deserialize;
use serde_json::{Value, json};

use candor_test_support::{assert_close, fraction, labelled, random};

const WITH_SCORES: [&str; 2] = ["cifar10-wideresnet.npz", "cifar100-densenet-bc.npz"];
const HALVINGS: u64 = 20;

fn read(folder: &Path, name: &str) -> PredictionFile {
    PredictionFile::read(&fs::read(folder.join(name)).unwrap(), None).unwrap()
}

fn expected(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap()
}

/// Fits on the first half of the rows. Gives the temperature, and the second half's ECE.
fn calibrate(calibrator: Option<Calibrator>, rows: &[Labelled]) -> (Option<f64>, f64) {
    let (first, second) = rows.split_at(rows.len() / 2);
    let fitted = calibrator.map(|calibrator| calibrator.fit(first).unwrap().0);
    let outcome = |&(row, label): &Labelled| {
        let calibrated = fitted
            .as_ref()
            .map(|fitted| fitted.apply(row).unwrap().answer);
        Outcome::of(calibrated.unwrap_or(row.answer), label)
    };
    let ece = Reliability::new(second.iter().map(outcome), BinCount::default())
        .unwrap()
        .ece();
    (
        fitted.and_then(|fitted| Some(fitted.temperature()?.get())),
        ece,
    )
}

#[test]
fn every_figure_and_two_calibrators_match_the_reference() {
    let folder = candor_test_support::reference("");
    assert_figures_match(&folder, 2);
    assert_calibrators_match(
        &folder,
        ["overconfident.npz", "underconfident.npz"],
        "fit_on_first_half_score_on_rest",
    );
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_every_figure_and_two_calibrators_match() {
    let folder = candor_test_support::real("predictions");
    assert_figures_match(&folder, 8);
    assert_calibrators_match(&folder, WITH_SCORES, "fit_on_first_5000_score_on_rest");
}

fn assert_figures_match(folder: &Path, files: usize) {
    let expected = expected(folder);
    assert_eq!(expected.as_object().unwrap().len(), files);
    for (name, expected) in expected.as_object().unwrap() {
        let file = read(folder, name);
        let found = json!(
            Scorecard::new(&file.rows, file.true_labels().unwrap(), BinCount::default()).unwrap()
        );
        for (figure, expected) in expected
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, value)| value.is_number())
        {
            let (found, expected) = (found[figure].as_f64().unwrap(), expected.as_f64().unwrap());
            println!("{name} {figure} is off by {:e}", (found - expected).abs());
            assert_close(
                found,
                expected,
                if figure == "smooth_ece" { 1e-3 } else { 1e-6 },
            );
        }
    }
}

/// `key` names the expected figures of temperature scaling and isotonic regression.
fn assert_calibrators_match(folder: &Path, files: [&str; 2], key: &str) {
    for name in files {
        let file = read(folder, name);
        let rows = labelled(&file.rows, file.true_labels().unwrap());
        let (temperature, ece) = calibrate(Some(Calibrator::Temperature), &rows);
        for (figure, found) in [
            ("raw_ece", calibrate(None, &rows).1),
            ("temperature", temperature.unwrap()),
            ("temperature_ece", ece),
            (
                "top_label_isotonic_ece",
                calibrate(Some(Calibrator::Isotonic), &rows).1,
            ),
        ] {
            let expected = expected(folder)[name][key][figure].as_f64().unwrap();
            println!("{name} {figure} is off by {:e}", (found - expected).abs());
            assert_close(found, expected, 2e-5);
        }
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_over_random_halvings_the_assessor_keeps_up_with_temperature_scaling() {
    let folder = candor_test_support::real("predictions");
    // With the mean ECE of format 1's assessor, whose weights were free.
    for (name, unrestrained) in WITH_SCORES.into_iter().zip([0.0102, 0.0153]) {
        let file = read(&folder, name);
        let [assessor, temperature] =
            [Calibrator::Assessor, Calibrator::Temperature].map(|calibrator| {
                let ece = |seed| {
                    let mut rows = labelled(&file.rows, file.true_labels().unwrap());
                    rows.shuffle(&mut random(seed));
                    calibrate(Some(calibrator), &rows).1
                };
                Spread::of(&Vec::from_iter((0..HALVINGS).map(ece)))
            });
        println!(
            "{name}: the assessor's ECE is {assessor}, and temperature scaling's {temperature}"
        );
        assert!(assessor.mean <= temperature.mean + 0.002);
        // The margin is one standard error of a mean of 20 halvings.
        assert!(assessor.mean <= unrestrained + 0.0005);
    }
}

fn imagenet(folder: &Path, costs: &[f64]) -> Members {
    let names = &["mobilenetv3", "resnext50", "senet154"][..costs.len()];
    let files = Vec::from_iter(
        names
            .iter()
            .map(|name| read(folder, &format!("imagenet-{name}.csv"))),
    );
    let answers = Vec::from_iter(
        files
            .iter()
            .map(|file| file.answers_beside(&files[0]).unwrap()),
    );
    let row = |row: usize| answers.iter().map(|model| model[row]).collect();
    Members {
        answers: (0..files[0].rows.len()).map(row).collect(),
        labels: files[0].true_labels().unwrap().to_vec(),
        costs: costs.to_vec(),
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_cascades_match() {
    #[derive(Debug, Deserialize)]
    struct Case {
        members: usize,
        score: String,
        consensus: String,
        threshold: f64,
        correct: u64,
        deferred_by_first: usize,
        ece: f64,
    }
    let folder = candor_test_support::real("predictions");
    let mut table = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(folder.join("expected-cascade.tsv"))
        .unwrap();
    let cases: Vec<Case> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(cases.len(), 32);

    let models = [2, 3].map(|count| imagenet(&folder, &vec![1.0; count]));
    for case in cases {
        let named = |name: &str| json!(name.replace('_', "-"));
        let plan = Plan::Cascade(Cascade {
            score: serde_json::from_value(named(&case.score)).unwrap(),
            consensus: serde_json::from_value(named(&case.consensus)).unwrap(),
            thresholds: vec![fraction(case.threshold); case.members],
        });
        let members = &models[case.members - 2];
        let found = Reliability::of_answers(
            &members.answers(&plan),
            &members.labels,
            BinCount::default(),
        )
        .unwrap();
        assert_eq!(
            (found.correct(), members.deferred_by_first(&plan)),
            (case.correct, case.deferred_by_first),
            "{case:?}"
        );
        assert_close(found.ece(), case.ece, 1e-6);
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_over_random_halvings_the_recommended_cascade_matches_the_larger_model_at_half_its_cost()
 {
    let folder = candor_test_support::real("predictions");
    let members = imagenet(&folder, &[0.22, 4.26]);
    let halving = |seed| {
        let [first, second] = members.halves(seed);
        let [_, plan] = first.recommend(
            Score::OneMinusP,
            &[Consensus::MostConfident, Consensus::Last],
        );
        let [cascade, large] = [plan, Plan::Alone(1)].map(|plan| second.measure(plan));
        (cascade.accuracy - large.accuracy, cascade.cost / large.cost)
    };
    let (gains, costs): (Vec<_>, Vec<_>) = (0..HALVINGS).map(halving).unzip();
    let [gain, cost] = [gains, costs].map(|values| Spread::of(&values));
    println!("It gains {gain} points, at {cost} percent of the cost");
    assert!(gain.mean.abs() <= 0.002 && cost.mean < 0.5);
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_rules_from_800_rows_usually_stay_within_half_a_point_of_the_larger_model() {
    let members = imagenet(&candor_test_support::real("predictions"), &[0.22, 4.26]);
    let draw = |seed| {
        let [mut first, second] = members.halves(seed);
        first.answers.truncate(800);
        first.labels.truncate(800);
        let plans = [
            Plan::Cascade(choose(&first, Goal::Cheapest)),
            Plan::Alone(1),
        ];
        let [cascade, large] = plans.map(|plan| second.measure(plan));
        cascade.accuracy - large.accuracy
    };
    let gains = Vec::from_iter((0..100).map(draw));
    let within = gains.iter().filter(|&&gain| gain >= -0.005).count();
    println!(
        "It gains {} points, and is within half a point in {within} of 100 draws",
        Spread::of(&gains)
    );
    assert!(within >= 85);
}
