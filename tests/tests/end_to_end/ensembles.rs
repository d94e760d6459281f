//! The papers' other ensembles: kinds of head, kinds of member, the sweep, and classic ensembles.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::candor::{TINY_RUN, json_lines, predict, predictions, read_json, succeed, tiny};
use crate::exported::{Comparison, examples};

fn train(run: &Path, settings: &[&str]) -> Value {
    succeed(&mut tiny(run, settings));
    read_json(&run.join("results.json"))
}

fn parameters(rows: &Value, method: &str) -> u64 {
    let row = rows
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["method"] == method);
    row.unwrap()["parameters"].as_u64().unwrap()
}

#[track_caller]
fn assert_predict_repeats(run: &Path, method: &str) {
    let examples = (1..=10).map(|number| run.join(format!("bundle/example-{number}.png")));
    let lines = json_lines(&succeed(
        predict(run).args(["--method", method]).args(examples),
    ));
    assert_eq!(lines.len(), 10);
    for (line, (_, _, confidence)) in lines.iter().zip(predictions(run, method)) {
        assert!(
            (line["confidence"].as_f64().unwrap() - confidence).abs() < 1e-4,
            "{method}"
        );
    }
}

#[test]
fn each_way_of_training_heads_gives_other_heads() {
    let run = tempfile::tempdir().unwrap();
    let mut seen = vec![predictions(&TINY_RUN, "head-2")];
    for settings in [
        &["heads.training=bagging"][..],
        &["heads.training=boosting"],
        &["heads.training=negative-correlation"],
        &[
            "heads.training=negative-correlation",
            "heads.correlation_weight=1",
        ],
        &["heads.augmentation=[[], [crop, flip, rotate]]"],
        &["heads.dropout=0.3"],
        &["heads.hidden=[32, 16]"],
    ] {
        let results = train(run.path(), &[settings, &["heads.count=2"]].concat());
        let [first, second] = ["head-1", "head-2"].map(|head| predictions(run.path(), head));
        let differing = first
            .iter()
            .zip(&second)
            .filter(|(a, b)| a.1 != b.1)
            .count();
        assert_eq!(
            results["head_disagreement"],
            differing as f64 / first.len() as f64
        );
        assert!(!seen.contains(&second), "{settings:?}");
        seen.push(second);
    }
    assert_predict_repeats(run.path(), "head-2");
}

/// ResNet-18 with ten classes: all of it, and its last stage with the classifier.
const WHOLE: u64 = 11_181_642;
const TUNED: u64 = 8_398_858;

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn members_may_be_heads_last_stages_or_whole_networks() {
    let run = tempfile::tempdir().unwrap();
    for (members, own) in [
        ("heads", 5130),
        ("shared-stages", TUNED),
        ("networks", WHOLE),
    ] {
        let members = format!("cascade.members={members}");
        let settings = [
            &members,
            "heads.count=1",
            "cascade.thresholds=[0, 0]",
            "cascade.training_thresholds=[0.5]",
            "cascade.consensus=last",
        ];
        assert_eq!(
            parameters(&train(run.path(), &settings)["methods"], "cascade"),
            WHOLE + own
        );
        assert_ne!(
            predictions(run.path(), "cascade"),
            predictions(run.path(), "base")
        );
        assert_predict_repeats(run.path(), "cascade");
        Comparison::new(run.path(), &["--method=cascade"], &examples(run.path())).assert_same();
    }
}

#[test]
fn a_sweep_tries_every_route_and_agrees_with_the_bundles_cascade() {
    let run = tempfile::tempdir().unwrap();
    let results = train(
        run.path(),
        &[
            "sweep.training_thresholds=[[0.2, 0.2], [0.5], [0.2]]",
            "sweep.thresholds=[0.2, 1]",
        ],
    );
    let [members, routes] =
        ["members", "routes"].map(|list| results["sweep"][list].as_array().unwrap());
    assert_eq!((members.len(), routes.len()), (4, 12));
    let of = |method| predictions(run.path(), method);
    for (route, method) in [
        ("cascade-0.2-0.2-at-0.2-most-confident", "cascade"),
        ("cascade-0.5-at-1-last", "base"),
    ] {
        let is_close = |(a, b): (&(usize, usize, f64), (usize, usize, f64))| {
            a.1 == b.1 && (a.2 - b.2).abs() < 1e-5
        };
        assert!(of(route).iter().zip(of(method)).all(is_close), "{route}");
    }
    let chosen = &routes[results["sweep"]["chosen"].as_u64().unwrap() as usize];
    assert!(routes.iter().all(
        |route| route["validation_accuracy"].as_f64() <= chosen["validation_accuracy"].as_f64()
    ));
    let report = fs::read_to_string(run.path().join("report.html")).unwrap();
    assert_eq!(
        [
            report.matches("Histogram of").count(),
            report.matches("by run-time threshold").count()
        ],
        [8, 6]
    );
}

#[test]
fn classic_ensembles_average_checkpoints_and_other_networks() {
    let run = tempfile::tempdir().unwrap();
    let results = train(
        run.path(),
        &[
            "classic.checkpoints=[1, 2]",
            "classic.networks=2",
            "heads.count=1",
        ],
    );
    let of = |method| predictions(run.path(), method);
    assert_eq!(of("epoch-2"), of("network-1"));
    for (ensemble, members) in [
        ("checkpoints", ["epoch-1", "epoch-2"]),
        ("networks", ["network-1", "network-2"]),
    ] {
        assert_eq!(
            parameters(&results["classic_ensembles"], ensemble),
            WHOLE + TUNED
        );
        let [first, second] = members.map(of);
        assert_ne!(first, second);
        let agreed = Vec::from_iter(
            first
                .iter()
                .zip(second)
                .zip(of(ensemble))
                .filter(|((a, b), _)| a.1 == b.1),
        );
        assert!(!agreed.is_empty());
        assert!(
            agreed
                .iter()
                .all(|((a, b), mean)| mean.1 == a.1 && (mean.2 - (a.2 + b.2) / 2.0).abs() < 1e-9)
        );
    }
}
