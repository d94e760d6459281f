//! The default for a user's own photos: DINOv2, shares that suit the photos, an estimate, and a folder of anything else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::browser::{Page, WebGpu};
use crate::candor::{candor, fail, json_lines, predict, read_json, said, succeed};
use crate::parity::assert_matches_predict;
use crate::photos::{add, files_of};

pub(crate) fn train(folder: &Path) -> Command {
    let mut command = candor();
    command
        .args(["--data=photos", "--set=encoder.size=42"])
        .current_dir(folder);
    command
}

/// The run's folder and what it printed. It has every part, and blue is anything else.
static TRAINED: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dinov2");
    fs::remove_dir_all(&folder).ok();
    for (class, (name, size)) in [("red", 60), ("green", 60), ("other", 30)]
        .into_iter()
        .enumerate()
    {
        add(&folder.join("photos"), name, class, 0..size);
    }
    let settings = ["--anything-else=photos/other", "--set=target_error=0.1"];
    (
        folder.join("runs/default"),
        said(train(&folder).args(settings)).concat(),
    )
});

pub(crate) fn accepted(command: &mut Command) -> usize {
    let lines = json_lines(&succeed(command));
    lines
        .iter()
        .filter(|line| line["decision"] == "accepted")
        .count()
}

#[test]
fn most_of_a_few_photos_certify_and_the_papers_methods_read_its_features() {
    let (run, said) = &*TRAINED;
    assert!(
        said.contains("DINOv2 at 42 px") && said.contains("With 95% confidence"),
        "{said}"
    );
    let results = read_json(&run.join("results.json"));
    // Of 66 images, certify keeps one for each group.
    assert!(results["images"]["train"] == 54 && results["images"]["certify"].as_u64() > Some(60));
    // The folds make no mistake, and their confidences are capped under the threshold.
    assert!(results["abstention"]["coverage"].as_f64() > Some(0.8));
    let certify = files_of(run, "certify").into_iter().map(|(file, _)| file);
    let accepted = accepted(predict(run).args(certify));
    assert!(accepted > 50 && results["abstention"]["certify"]["accepted"] == accepted);
    for method in results["methods"].as_array().unwrap() {
        assert!(
            method["accuracy"].as_f64().unwrap() > 0.9,
            "{}",
            method["method"]
        );
    }
}

#[test]
fn anything_else_is_no_class_and_is_refused() {
    let (run, said) = &*TRAINED;
    assert!(said.contains("that it learned from (30)"), "{said}");
    let manifest = read_json(&run.join("bundle/manifest.json"));
    assert_eq!(manifest["classes"], Value::from(["green", "red"]));
    let new = tempfile::tempdir().unwrap();
    add(new.path(), "blue", 2, 100..120);
    let lines = json_lines(&succeed(
        predict(run)
            .arg(new.path())
            .arg(run.join("../../photos/other")),
    ));
    assert_eq!(lines.len(), 50);
    for line in lines {
        let is_by_the_refusal = line["novelty"].as_f64().unwrap() >= 1000.0;
        assert!(
            is_by_the_refusal && line["none_of_these"] == true && line["decision"] == "review",
            "{line}"
        );
    }
    for (folder, cause) in [
        ("nowhere", "no such folder"),
        ("photos", "fewer than two classes"),
    ] {
        let mut command = train(&run.join("../.."));
        fail(
            command.args(["--out=refused", "--anything-else", folder]),
            &[folder, cause],
        );
    }
}

#[test]
fn an_estimate_accepts_nothing_unless_it_is_asked_for_and_is_always_marked() {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(&folder.path().join("photos"), name, class, 0..30);
        add(&folder.path().join("new"), name, class, 30..40);
    }
    let (run, new) = (
        &folder.path().join("runs/default"),
        &folder.path().join("new"),
    );
    let train = |setting: &str| {
        said(train(folder.path()).args(["--set=bundle.parts=[]", setting]))[0].clone()
    };
    let summary = train("--seed=0");
    assert!(
        summary.contains("As an estimate, with no guarantee")
            && summary.contains("--accept-estimate")
    );
    assert_eq!(accepted(predict(run).arg(new)), 0);
    let on_request = accepted(predict(run).arg(new).arg("--accept-estimate"));
    assert!(on_request >= 15);

    let summary = train("--set=accept_estimate=true");
    let [lines, log] = said(predict(run).arg(new));
    for text in [summary, log] {
        assert!(
            text.contains("an estimate, not a guarantee") && !text.contains("95% confidence"),
            "{text}"
        );
    }
    assert_eq!(
        lines
            .matches("\"decision\":\"accepted\",\"estimated\":true")
            .count(),
        on_request
    );
    assert!(read_json(&run.join("results.json"))["abstention"]["threshold"].is_null());
}

#[test]
fn settings_for_a_cnn_keep_its_recipe() {
    let folder = tempfile::tempdir().unwrap();
    for (class, name) in ["red", "green"].into_iter().enumerate() {
        add(folder.path(), name, class, 0..3);
    }
    let audit = |setting: &str| {
        let mut command = candor();
        command
            .arg("audit")
            .arg(folder.path())
            .args(setting.split(' '));
        command
    };
    for (setting, recipe) in [
        ("--set=heads.count=2", "dinov2"),
        ("--set=base.input_size=224", "photos"),
        ("--set=base.weights=hub", "photos"),
        ("--set=base.epochs=3", "photos"),
        ("--set=cascade.members=networks", "photos"),
        ("--set=base.epochs=3 --set=encoder.kind=dinov2", "dinov2"),
    ] {
        assert!(
            said(&mut audit(setting))[1].contains(&format!("Using the recipe {recipe}.")),
            "{setting}"
        );
    }
    fail(
        &mut audit("--recipe=dinov2 --set=base.backbone=resnet50"),
        &["base.backbone is for a CNN"],
    );
    fail(
        &mut audit("--recipe=dinov2 --set=base.weights=scratch"),
        &["stays frozen"],
    );
}

#[test]
#[ignore = "needs the page and Chromium: run `cargo xtask check`"]
fn the_page_matches_predict_on_both_back_ends() {
    let run = &TRAINED.0;
    // The model is unsure of this one, so its confidence shows any difference.
    let photo = &run.join("../../photos/other/2.png").canonicalize().unwrap();
    for (webgpu, backend) in [(WebGpu::Missing, "cpu"), (WebGpu::Software, "webgpu")] {
        let page = Page::open(run, webgpu, &format!("?backend={backend}"));
        page.upload(photo);
        assert_matches_predict(&page, run, photo);
        page.find("backend", &format!("[data-backend={backend}]"));
    }
}
