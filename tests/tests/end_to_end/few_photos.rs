//! Few photos are cross-validated, and more can be added at the cost of their own features.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    candor, copy_of_bundle, fail, json_lines, predict, predictions, read_json, said, succeed,
};
use crate::parity::assert_matches_predict;
use crate::photos::{self, add, evaluate, files_of};

const LEAN: &str = "--set=bundle.parts=[]";

/// A folder `photos`, with so many of each of two classes.
fn photos_of_each(count: u64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(&folder.path().join("photos"), name, class, 0..count);
    }
    folder
}

fn train(folder: &Path) -> Command {
    let mut command = candor();
    command
        .args(["--data=photos", "--set=base.input_size=32"])
        .current_dir(folder);
    command
}

#[test]
fn every_photo_trains_and_is_tested_and_nothing_is_accepted_on_an_estimate() {
    let folder = photos_of_each(50);
    add(&folder.path().join("photos"), "red", 1, 900..902);
    let [terminal, log] = said(&mut train(folder.path()));
    let run = folder.path().join("runs/default");
    let results = read_json(&run.join("results.json"));
    assert_eq!(
        [
            &results["folds"],
            &results["images"]["train"],
            &results["images"]["test"]
        ],
        [5, 102, 0]
    );
    assert_eq!(predictions(&run, "dll").len(), 102);
    assert_eq!(
        [
            &results["abstention"]["threshold"],
            &results["abstention"]["accepted"]
        ],
        [&Value::Null, &0.into()]
    );
    let suspects = results["suspect_labels"].to_string();
    assert!(
        suspects.contains("900.png") && suspects.contains("901.png"),
        "{suspects}"
    );

    let places = [
        "Right ",
        "102 photos, by 5-fold",
        "Accepted ",
        "The next step",
        "Each class",
        &format!(
            "all {} methods",
            results["methods"].as_array().unwrap().len()
        ),
    ];
    assert!(
        places
            .map(|words| terminal.find(words).expect(words))
            .is_sorted(),
        "{terminal}"
    );
    assert!(
        !terminal.contains("metamodel") && !log.contains("cascade member"),
        "{log}"
    );
    let report = fs::read_to_string(run.join("report.html")).unwrap();
    let places = [
        "What this model can do",
        "The next step",
        "<details class=\"folded\">",
        "DLL metamodel",
    ];
    assert!(
        places
            .map(|words| report.find(words).expect(words))
            .is_sorted()
    );

    let answers = json_lines(&succeed(
        predict(&run)
            .arg("--method=dll")
            .arg(folder.path().join("photos/green")),
    ));
    assert!(
        answers
            .iter()
            .all(|line| line["decision"] == "review" && line["label"] == "green")
    );
    assert_eq!(
        evaluate(&run, &folder.path().join("photos"))["seen_images"],
        102
    );
}

#[test]
fn a_certify_split_gives_a_guarantee_and_a_test_folder_gives_the_figures() {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(&folder.path().join("photos/train"), name, class, 0..100);
        add(&folder.path().join("photos/test"), name, class, 100..120);
    }
    let [terminal, _] = said(train(folder.path()).args([LEAN, "--set=target_error=0.2"]));
    assert!(
        terminal.contains("40 test photos") && terminal.contains("With 95% confidence"),
        "{terminal}"
    );
    let run = folder.path().join("runs/default");
    let results = read_json(&run.join("results.json"));
    assert_eq!(
        [&results["folds"], &results["audit"]["folds"]],
        [&Value::Null, &5.into()]
    );
    let abstention = &results["abstention"];
    for (split, published) in [("certify", &abstention["certify"]), ("test", abstention)] {
        let files = files_of(&run, split).into_iter().map(|(file, _)| file);
        let lines = json_lines(&succeed(predict(&run).args(files)));
        let accepted = lines
            .iter()
            .filter(|line| line["decision"] == "accepted")
            .count();
        assert!(accepted > 0 && published["accepted"] == accepted, "{split}");
    }
}

#[test]
fn added_photos_cost_only_their_own_features_and_the_others_keep_their_roles() {
    let folder = photos_of_each(30);
    let run = folder.path().join("runs/default");
    let train =
        || said(photos::train(folder.path()).args([LEAN, "--set=base.epochs=1"]))[1].clone();
    let roles = || ["train", "validation", "certify", "test"].map(|split| files_of(&run, split));
    assert!(!train().contains("reused for"));
    let before = roles();
    add(&folder.path().join("photos"), "red", 0, 30..40);
    let log = train();
    assert!(
        log.contains("computed for 10 images, reused for 60"),
        "{log}"
    );
    for (before, after) in before.iter().zip(roles()) {
        assert!(before.iter().all(|image| after.contains(image)));
    }
    // What the cache held gives the model that new features would.
    let files = || read_json(&run.join("bundle/manifest.json"))["files"].take();
    let from_the_cache = files();
    fs::remove_dir_all(run.join("cache")).unwrap();
    assert!(!train().contains("reused for"));
    assert_eq!(files(), from_the_cache);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn a_model_without_optional_parts_works_everywhere_and_can_hold_fingerprints() {
    let folder = photos_of_each(10);
    said(train(folder.path()).args([LEAN, "--set=bundle.fingerprints=true"]));
    let (copy, photos) = (
        copy_of_bundle(&folder.path().join("runs/default")),
        folder.path().join("photos"),
    );
    let (run, photo) = (copy.path(), &photos.join("red/1.png"));
    assert!(!run.join("bundle/ensemble.safetensors").exists());
    fail(
        predict(run).arg("--method=dll").arg(photo),
        &["no method `dll`", "it has base, "],
    );
    let found = evaluate(run, &photos);
    assert_eq!(
        [&found["seen_images"], &found["can_tell_seen"]],
        [&Value::from(20), &true.into()]
    );

    let page = Page::open(run, WebGpu::Missing, "");
    page.upload(photo);
    assert_matches_predict(&page, run, photo);
    page.go("#/lab?a=base&b=your-temperature");
    page.find("b-ece", "[data-value]");
}
