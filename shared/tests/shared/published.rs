//! Against figures that NumPy gave for published models' predictions.

use std::fs;
use std::path::Path;

use candor_shared::cascade::{Cascade, Route};
use candor_shared::metrics::{BinCount, Outcome, Reliability};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{answer, assert_close, fraction};

/// The true label, the predicted label and the confidence.
type Row = (usize, usize, f64);

fn read_csv(path: &Path) -> Vec<Row> {
    csv::Reader::from_path(path)
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn read_npz(path: &Path) -> Vec<Row> {
    let mut archive = npyz::npz::NpzArchive::open(path).unwrap();
    let labels: Vec<i64> = archive
        .by_name("ground_truth")
        .unwrap()
        .unwrap()
        .into_vec()
        .unwrap();
    let matrix: Vec<f32> = archive
        .by_name("predictions")
        .unwrap()
        .unwrap()
        .into_vec()
        .unwrap();
    let row = |(probabilities, &label): (&[f32], &i64)| {
        let (class, &top) = probabilities
            .iter()
            .enumerate()
            .rev()
            .max_by(|a, b| a.1.total_cmp(b.1))
            .unwrap();
        (label as usize, class, f64::from(top))
    };
    matrix
        .chunks(matrix.len() / labels.len())
        .zip(&labels)
        .map(row)
        .collect()
}

fn score(rows: impl IntoIterator<Item = Row>) -> Reliability {
    Reliability::new(Outcome::from_rows(rows, 1000).unwrap(), BinCount::default()).unwrap()
}

#[test]
fn accuracy_ece_and_mce_match() {
    let Some(folder) = candor_test_data::path("predictions") else {
        return;
    };
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 8);
    for (file, expected) in expected.as_object().unwrap() {
        let read = if file.ends_with(".npz") {
            read_npz
        } else {
            read_csv
        };
        let found = score(read(&folder.join(file)));
        assert_eq!(found.rows(), expected["rows"], "{file}");
        for (name, value) in [
            ("accuracy", found.accuracy()),
            ("ece", found.ece()),
            ("mce", found.mce()),
        ] {
            let expected = expected[name].as_f64().unwrap();
            println!("{file} {name} is off by {:e}", (value - expected).abs());
            assert_close(value, expected, 1e-6);
        }
    }
}

#[test]
fn cascades_match() {
    #[derive(Debug, Deserialize)]
    struct Case {
        members: usize,
        score: String,
        consensus: String,
        threshold: f64,
        correct: usize,
        deferred_by_first: usize,
        ece: f64,
    }
    let Some(folder) = candor_test_data::path("predictions") else {
        return;
    };
    let models = ["mobilenetv3", "resnext50", "senet154"]
        .map(|name| read_csv(&folder.join(format!("imagenet-{name}.csv"))));
    let mut table = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(folder.join("expected-cascade.tsv"))
        .unwrap();
    let cases: Vec<Case> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(cases.len(), 32);

    for case in cases {
        let named = |name: &str| json!(name.replace('_', "-"));
        let cascade = Cascade {
            score: serde_json::from_value(named(&case.score)).unwrap(),
            consensus: serde_json::from_value(named(&case.consensus)).unwrap(),
            thresholds: vec![fraction(case.threshold); case.members],
        };
        let route = |image: usize| {
            let answers = models[..case.members]
                .iter()
                .map(|rows| answer(rows[image].1, rows[image].2));
            cascade.route(&Vec::from_iter(answers))
        };
        let routes = Vec::from_iter((0..models[0].len()).map(route));
        let rows = Vec::from_iter(
            routes
                .iter()
                .enumerate()
                .map(|(image, route)| models[route.member()][image]),
        );
        let deferred = routes
            .iter()
            .filter(|&&route| route != Route::Accepted(0))
            .count();
        let correct = rows
            .iter()
            .filter(|(label, class, _)| label == class)
            .count();
        assert_eq!(
            (correct, deferred),
            (case.correct, case.deferred_by_first),
            "{case:?}"
        );
        assert_close(score(rows).ece(), case.ece, 1e-6);
    }
}
