use std::fs;
use std::path::Path;

use candor_calibration::calibrators::Calibrator;
use candor_calibration::metrics::{BinCount, Reliability};

use serde_json::Value;

use crate::candor::{
    DEFAULT_RUN, TINY_RUN, binned, candor, fail, predictions, read_json, succeed, tiny,
};

const METAMODELS: [&str; 4] = ["sl", "dl", "dll", "slpc"];

pub(crate) fn score(run: &Path, method: &str, bins: BinCount) -> Reliability {
    binned(&predictions(run, method), bins.get())
}

#[test]
fn the_default_run_is_accurate_and_its_metamodels_calibrate() {
    let results = read_json(&DEFAULT_RUN.join("results.json"));
    let score = |method| score(&DEFAULT_RUN, method, BinCount::default());
    let recommended = score(results["recommended_method"].as_str().unwrap());
    assert_eq!(recommended.rows(), 2000);
    assert!(
        recommended.accuracy() >= 0.82,
        "accuracy {}",
        recommended.accuracy()
    );
    let best = METAMODELS
        .map(|method| score(method).ece())
        .into_iter()
        .fold(1.0, f64::min);
    assert!(best <= 0.6 * score("head-1").ece(), "best ECE {best}");
}

#[test]
fn the_default_runs_calibrators_keep_its_answers_and_its_sets_cover() {
    let results = read_json(&DEFAULT_RUN.join("results.json"));
    assert_eq!(results["recommended_method"], "assessor");
    let methods = results["methods"].as_array().unwrap();
    let classes = |method: &Value| {
        let rows = predictions(&DEFAULT_RUN, method["method"].as_str().unwrap());
        Vec::from_iter(rows.into_iter().map(|(_, class, _)| class))
    };
    let (metamodels, calibrators): (Vec<_>, Vec<_>) = methods
        .iter()
        .filter(|method| method["fits_on_validation"] == true)
        .partition(|method| METAMODELS.iter().any(|name| method["method"] == *name));
    assert_eq!(metamodels.len(), 4);
    assert_eq!(
        (calibrators.len(), &methods[0]["verdict"]),
        (7, &"overconfident".into())
    );
    for calibrator in calibrators {
        assert_eq!(classes(calibrator), classes(&methods[0]));
        assert!(calibrator["difference"]["ece"].as_f64().unwrap() < 0.0);
    }
    // Three standard errors, from 800 certify and 2,000 test images.
    assert!((results["conformal"]["covered"].as_f64().unwrap() - 0.9).abs() < 0.038);
}

#[test]
fn every_member_of_the_default_cascade_has_work() {
    let results = read_json(&DEFAULT_RUN.join("results.json"));
    let members = results["cascade_members"].as_array().unwrap();
    assert_eq!(members.len(), 3);
    assert!(
        members
            .iter()
            .all(|member| member["test_images_answered"].as_u64() > Some(0))
    );
    let is_a_subset = |images: u64| (1..3200).contains(&images);
    assert!(
        members[1..]
            .iter()
            .all(|member| is_a_subset(member["training_images"].as_u64().unwrap()))
    );
}

#[test]
fn results_and_report_agree_with_the_prediction_files() {
    let results = read_json(&TINY_RUN.join("results.json"));
    let report = fs::read_to_string(TINY_RUN.join("report.html")).unwrap();
    let methods = results["methods"].as_array().unwrap();
    // A diagram for each method, and three charts that sum them up.
    assert_eq!(methods.len(), 14 + Calibrator::ALL.len());
    assert_eq!(report.matches("<svg").count(), methods.len() + 3);
    for result in methods {
        let found = score(
            &TINY_RUN,
            result["method"].as_str().unwrap(),
            BinCount::default(),
        );
        assert_eq!(
            [found.accuracy(), found.ece(), found.mce()],
            ["accuracy", "ece", "mce"].map(|name| result[name].as_f64().unwrap())
        );
        assert!(report.contains(&format!("ECE {:.1}%", found.ece() * 100.0)));
    }
    assert!(
        ["<script", "<link", "src=", "url("]
            .iter()
            .all(|outside| !report.contains(outside))
    );
}

#[test]
fn a_runs_recipe_repeats_it_exactly_and_another_seed_does_not() {
    let again = tempfile::tempdir().unwrap();
    let train = |arguments: &[&str]| {
        let mut command = candor();
        command
            .args(["train", "--out"])
            .arg(again.path())
            .arg("--recipe")
            .arg(TINY_RUN.join("recipe.toml"));
        succeed(command.args(arguments));
        // The manifest holds the hashes of all weights and test answers.
        read_json(&again.path().join("bundle/manifest.json"))
    };
    let first = read_json(&TINY_RUN.join("bundle/manifest.json"));
    assert_eq!(train(&[]), first);
    assert_eq!(train(&[]), first, "from the cache");
    assert_ne!(
        train(&["--seed", "1"])["files"]["backbone.safetensors"],
        first["files"]["backbone.safetensors"]
    );
    assert_ne!(
        predictions(&TINY_RUN, "head-1"),
        predictions(&TINY_RUN, "head-2")
    );
}

#[test]
fn a_cascade_that_is_never_unsure_still_trains_on_something() {
    let run = tempfile::tempdir().unwrap();
    let rules = [
        "cascade.training_thresholds=[1, 1]",
        "cascade.score=paper",
        "cascade.subset=previous-subset",
        "cascade.consensus=last",
    ];
    succeed(&mut tiny(run.path(), &rules));
    let third = &read_json(&run.path().join("results.json"))["cascade_members"][2];
    assert_eq!([&third["training_images"], &third["filled_up"]], [16, 16]);
}

#[test]
fn validation_may_choose_the_method_and_a_coverage_may_be_out_of_reach() {
    let run = tempfile::tempdir().unwrap();
    let settings = [
        "heads.count=1",
        "calibration.recommend=validation",
        "calibration.coverage=0.99",
    ];
    let table = succeed(&mut tiny(run.path(), &settings));
    assert!(
        table.contains("takes 99 certify images, and there are 40"),
        "{table}"
    );
    let results = read_json(&run.path().join("results.json"));
    let methods = results["methods"].as_array().unwrap().iter();
    let scores =
        methods.filter_map(|row| Some((row["validation_brier"].as_f64()?, &row["method"])));
    let (_, best) = scores.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert_eq!(
        (&results["recommended_method"], &results["conformal"]),
        (best, &Value::Null)
    );
}

#[test]
fn a_folder_of_other_files_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("report.html"), "mine").unwrap();
    fail(
        candor().arg("--out").arg(folder.path()),
        &["not a Candor run"],
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_rate_that_diverges_is_named_as_the_cause() {
    let run = tempfile::tempdir().unwrap();
    for rate in ["heads.learning_rate=1e30", "metamodels.learning_rate=1e30"] {
        fail(&mut tiny(run.path(), &[rate]), &["learning rate"]);
    }
}

#[test]
fn a_run_outlives_the_reader_of_its_progress_and_names_methods_that_only_guess() {
    let run = tempfile::tempdir().unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let settings = [
        "heads.count=1",
        "metamodels.start=random",
        "metamodels.learning_rate=1e-12",
    ];
    let table = succeed(tiny(run.path(), &settings).stderr(writer));
    let warning = table.lines().find(|line| line.contains("a guess")).unwrap();
    assert!(warning.contains("DLL metamodel") && !warning.contains("Head 1"));
    let report = fs::read_to_string(run.path().join("report.html")).unwrap();
    assert!(report.contains(warning));
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn on_real_data_metamodels_keep_the_heads_accuracy_with_20_images_a_class() {
    let (data, out) = (
        candor_test_support::path("tiny-imagenet-200").unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let settings = [
        "base.frozen_stages=4",
        "base.input_size=64",
        "base.epochs=1",
        "heads.count=2",
        "heads.epochs=20",
        "bundle.parts=['heads', 'metamodels']",
        "bundle.pictures=false",
    ];
    let mut train = candor();
    train.arg("--data").arg(data).arg("--out").arg(out.path());
    succeed(train.args(settings.map(|setting| format!("--set={setting}"))));
    let accuracy = |method| score(out.path(), method, BinCount::default()).accuracy();
    for method in METAMODELS {
        let (own, head) = (accuracy(method), accuracy("head-1"));
        assert!(
            head > 0.2 && own > head - 0.02,
            "{method}: {own}, after {head}"
        );
    }
}
