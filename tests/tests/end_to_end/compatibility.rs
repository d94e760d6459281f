//! What was stored in format version 1 opens in every later release. The fixtures never change.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::browser::{Page, WebGpu};
use crate::candor::{candor, json_lines, predict, read_json, succeed};
use crate::parity::assert_matches_predict;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("format-1")
        .join(name)
}

fn unpacked() -> TempDir {
    let run = tempfile::tempdir().unwrap();
    let archive = zip::ZipArchive::new(File::open(fixture("run.zip")).unwrap());
    archive.unwrap().extract(&run).unwrap();
    run
}

/// Fields may have been added since.
#[track_caller]
fn assert_holds(found: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| {
            assert_holds(
                found.get(name).unwrap_or_else(|| panic!("no {name}")),
                value,
            );
        }),
        Value::Number(number) => {
            let difference = found.as_f64().unwrap() - number.as_f64().unwrap();
            assert!(difference.abs() < 1e-3, "{found} was {stored}");
        }
        _ => assert_eq!(found, stored),
    }
}

#[test]
fn the_bundle_gives_the_answers_that_it_gave_by_every_method() {
    let run = unpacked();
    let stored = json_lines(&fs::read_to_string(fixture("answers.jsonl")).unwrap());
    for (stored, model) in stored
        .iter()
        .zip([run.path(), &fixture("run.zip")].iter().cycle())
    {
        let mut command = predict(model);
        command
            .arg("--method")
            .args(["method", "file"].map(|field| stored[field].as_str().unwrap()));
        assert_holds(&json_lines(&succeed(command.current_dir(&run)))[0], stored);
    }
    assert_eq!(stored.len(), 18);
}

#[test]
fn the_recipe_trains_with_every_setting_kept_and_its_run_folder_takes_the_new_run() {
    let run = unpacked();
    let mut train = candor();
    // The weights that it was trained from are not kept.
    train
        .args(["--weights", "scratch", "--recipe"])
        .arg(fixture("recipe.toml"));
    succeed(train.arg("--out").arg(run.path()));
    let [new, mut old] = ["", "replaced-run"].map(|folder| {
        read_json(&run.path().join(folder).join("bundle/manifest.json"))["recipe"].take()
    });
    old["base"]["weights"] = "scratch".into();
    assert_holds(&new, &old);
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_opens_the_bundle() {
    let run = unpacked();
    let page = Page::open(&fixture("run.zip"), WebGpu::Missing, "#/?example=2");
    assert_matches_predict(&page, run.path(), &run.path().join("bundle/example-2.png"));
    page.go("#/lab?a=base&b=your-temperature");
    let stored = read_json(&run.path().join("results.json"))["methods"][0]["ece"].as_f64();
    for side in ["a-ece", "b-ece"] {
        page.assert_value(side, stored.unwrap(), 1e-4);
    }
}
