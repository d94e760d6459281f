//! What was stored in any format version opens in every later release. A released format's fixtures never change.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use candor_bundle::format::{FORMAT_VERSION, VERSION_WITH_SHORTCUT};
use serde_json::Value;
use tempfile::TempDir;

use crate::browser::{Page, WebGpu};
use crate::candor::{
    TINY_RUN, candor, edit_manifest, json_lines, predict, read_json, said, succeed,
};
use crate::exported::{Comparison, examples};
use crate::host::{Host, SUB_PATH, publish};
use crate::parity::assert_matches_predict;

/// Version 3 has a test of its own, below.
const VERSIONS: [u32; 3] = [1, FORMAT_VERSION, VERSION_WITH_SHORTCUT];

/// Puts the records of `tests/format-1/teach.zip`, unpacked into `stored/`, into the site's database.
const RESTORE: &str = "(async () => {
    const restore = async value =>
        value?.$blob ? new Blob([await (await fetch(value.$blob)).arrayBuffer()], { type: value.type })
        : value?.$bytes ? Uint8Array.from(atob(value.$bytes), letter => letter.charCodeAt(0))
        : value?.$undefined ? undefined
        : Array.isArray(value) ? Promise.all(value.map(restore))
        : value instanceof Object ? Object.fromEntries(await restore(Object.entries(value)))
        : value;
    const records = await restore(await (await fetch('records.json')).json());
    const request = indexedDB.open(`candor ${location.pathname.split('stored/')[0]}`, 1);
    request.onupgradeneeded = () => {
        const store = request.result.createObjectStore('values');
        records.forEach(([key, value]) => store.put(value, key));
    };
    await new Promise(done => request.onsuccess = done);
    return records.length;
})()";

fn fixture(version: u32, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("format-{version}/{name}"))
}

fn unpack(archive: &Path, folder: &Path) {
    let archive = zip::ZipArchive::new(File::open(archive).unwrap());
    archive.unwrap().extract(folder).unwrap();
}

fn unpacked_run(version: u32) -> TempDir {
    let run = tempfile::tempdir().unwrap();
    unpack(&fixture(version, "run.zip"), run.path());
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
    for version in VERSIONS {
        let run = unpacked_run(version);
        let stored = json_lines(&fs::read_to_string(fixture(version, "answers.jsonl")).unwrap());
        for (stored, model) in stored
            .iter()
            .zip([run.path(), &fixture(version, "run.zip")].iter().cycle())
        {
            let mut command = predict(model);
            command
                .arg("--method")
                .args(["method", "file"].map(|field| stored[field].as_str().unwrap()));
            assert_holds(&json_lines(&succeed(command.current_dir(&run)))[0], stored);
        }
        assert_eq!(stored.len(), 18);
    }
}

#[test]
fn the_recipe_trains_with_every_setting_kept_and_its_run_folder_takes_the_new_run() {
    for version in VERSIONS {
        let run = unpacked_run(version);
        let mut train = candor();
        // The weights that it was trained from are not kept.
        train
            .args(["--weights", "scratch", "--recipe"])
            .arg(fixture(version, "recipe.toml"));
        succeed(train.arg("--out").arg(run.path()));
        let [new, mut old] = ["", "replaced-run"].map(|folder| {
            read_json(&run.path().join(folder).join("bundle/manifest.json"))["recipe"].take()
        });
        old["base"]["weights"] = "scratch".into();
        assert_holds(&new, &old);
        let start = if version < 4 { "random" } else { "average" };
        assert_eq!(new["metamodels"]["start"], start);
    }
}

#[test]
#[ignore = "needs ONNX Runtime: run `cargo xtask check`"]
fn the_bundle_exports_with_the_calibrators_of_its_day() {
    for version in VERSIONS {
        let photos = unpacked_run(version);
        for method in ["assessor", "platt", "cascade"] {
            Comparison::new(
                &fixture(version, "run.zip"),
                &["--method", method],
                &examples(photos.path()),
            )
            .assert_same();
        }
    }
}

/// Format 3 is format 2 with these fields.
#[test]
fn a_bundle_with_class_targets_accepts_by_the_class_that_it_answers() {
    let run = unpacked_run(2);
    let labels = |decision: &str| {
        let lines = json_lines(&succeed(predict(run.path()).args(examples(run.path()))));
        let lines = lines
            .iter()
            .filter(|line| line["decision"] == decision && line["none_of_these"] == false);
        Vec::from_iter(lines.map(|line| line["label"] == "truck"))
    };
    for (own, other) in [(0.0, 1.0), (1.0, 0.0)] {
        edit_manifest(run.path(), |manifest| {
            manifest["format_version"] = 3.into();
            manifest["decision"]["abstention"] = serde_json::json!({ "threshold": 0.0, "target_error": 0.95, "broken_on_test": false });
            manifest["decision"]["class_targets"] = serde_json::json!({
                "own": [{ "class": 9, "target_error": 0.5, "threshold": own }],
                "other_threshold": other,
            });
        });
        for (decision, is_truck) in [("accepted", own == 0.0), ("review", own == 1.0)] {
            let labels = labels(decision);
            assert!(
                !labels.is_empty() && !labels.contains(&!is_truck),
                "{decision}: {labels:?}"
            );
        }
    }
}

#[test]
fn the_bundle_can_be_monitored() {
    for version in VERSIONS {
        let (run, inbox) = (unpacked_run(version), tempfile::tempdir().unwrap());
        for file in examples(run.path()) {
            fs::copy(&file, inbox.path().join(file.file_name().unwrap())).unwrap();
        }
        let said = succeed(
            candor()
                .args(["monitor", "--json", "--model"])
                .args([run.path(), inbox.path()]),
        );
        let found = &json_lines(&said)[0];
        assert!(found["drift"] == false && found["images"] == 10, "{found}");
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_opens_the_bundle() {
    for version in VERSIONS {
        let run = unpacked_run(version);
        let page = Page::open(
            &fixture(version, "run.zip"),
            WebGpu::Missing,
            "#/?example=2",
        );
        assert_matches_predict(&page, run.path(), &run.path().join("bundle/example-2.png"));
        page.go("#/lab?a=base&b=your-temperature");
        let stored = read_json(&run.path().join("results.json"))["methods"][0]["ece"].as_f64();
        for side in ["a-ece", "b-ece"] {
            page.assert_value(side, stored.unwrap(), 1e-4);
        }
    }
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn teach_opens_what_the_released_page_stored() {
    let site = tempfile::tempdir().unwrap();
    publish(&[&TINY_RUN], site.path());
    unpack(&fixture(1, "teach.zip"), &site.path().join("stored"));
    let host = Host::start(site.path());
    let page = Page::at(
        format!("http://{}{SUB_PATH}", host.address),
        WebGpu::Missing,
        "stored/records.json",
    );
    assert_eq!(page.run(RESTORE), 16);

    page.reopen_with("#/teach", "");
    assert_eq!(page.taught().1, 10);
    assert_eq!(
        ["car", "frog"].map(|name| page.count(&format!("[data-testid=class][data-name={name}]"))),
        [1, 1]
    );
    assert_eq!(
        page.run("document.querySelector('[data-testid=target]').value"),
        "20"
    );
    let export = site.path().join("model.zip");
    fs::write(&export, page.download("export").1).unwrap();
    unpack(&export, &site.path().join("model"));
    let manifest = read_json(&site.path().join("model/manifest.json"));
    assert_eq!(manifest["format_version"], VERSION_WITH_SHORTCUT);
    assert_eq!(manifest["classes"], serde_json::json!(["car", "frog"]));
}

#[test]
fn a_study_finds_a_cell_that_an_earlier_format_finished() {
    for version in VERSIONS {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::copy(fixture(version, "recipe.toml"), at("old.toml")).unwrap();
        fs::write(at("study.toml"), "recipes = ['old.toml']\nseeds = [0]").unwrap();
        unpack(&fixture(version, "run.zip"), &at("out/cells/old-seed-0"));
        fs::write(at("out/candor.study"), "").unwrap();
        let table = succeed(
            candor()
                .args(["study", "study.toml", "--gather", "--out=out"])
                .current_dir(&folder),
        );
        assert!(table.contains("assessor"), "{table}");
    }
}

#[test]
fn a_cell_from_before_the_average_start_stays_finished_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    // With one key left out it is no saved recipe, and so takes today's start, as a built-in one does.
    let recipe = fs::read_to_string(fixture(2, "recipe.toml")).unwrap();
    fs::write(at("old.toml"), recipe.replace("networks = 1", "")).unwrap();
    fs::write(at("study.toml"), "recipes = ['old.toml']").unwrap();
    unpack(&fixture(2, "run.zip"), &at("out/cells/old-seed-0"));
    fs::write(at("out/candor.study"), "").unwrap();
    let gather = ["study", "study.toml", "--gather", "--out=out"];
    let [table, log] = said(candor().args(gather).current_dir(&folder));
    assert!(
        table.contains("dll") && log.contains("had a random start"),
        "{log}"
    );
}
