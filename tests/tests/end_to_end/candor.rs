//! Runs the `candor` command, and keeps the runs that several tests read.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use candor_bundle::manifest::Manifest;
use candor_calibration::metrics::{Outcome, Reliability};
use candor_calibration::order::shuffled;
use image::RgbImage;
use serde_json::Value;
use tempfile::TempDir;

/// Settings for a run that takes seconds. The last asks for the second paper's cascade, and so for the recipe `default`.
pub(crate) const TINY: [&str; 4] = [
    "--set=data.share=0.05",
    "--set=base.epochs=2",
    "--set=base.input_size=32",
    "--set=cascade.members=heads",
];

/// The recipe `default`, which has both papers' methods.
pub(crate) static DEFAULT_RUN: LazyLock<PathBuf> =
    LazyLock::new(|| shared_run("default", &["--recipe=default"]));
/// What plain `cargo run -p trainer` writes.
pub(crate) static DEMO_RUN: LazyLock<PathBuf> = LazyLock::new(|| {
    // Its first member is the same, and need not be trained again.
    let run = Path::new(env!("CARGO_TARGET_TMPDIR")).join("demo/runs/default");
    copy_cache(&DEFAULT_RUN, &run);
    shared_run("demo", &[""; 0])
});
pub(crate) static TINY_RUN: LazyLock<PathBuf> = LazyLock::new(|| shared_run("tiny", &TINY));

pub(crate) fn shared_run(name: &str, arguments: &[impl AsRef<OsStr>]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let table = succeed(candor().args(arguments).current_dir(&folder));
    println!("{table}");
    folder.join("runs/default")
}

pub(crate) fn candor() -> Command {
    Command::new(env!("CARGO_BIN_EXE_candor-under-test"))
}

/// Trains a tiny run with some more settings.
pub(crate) fn tiny(out: &Path, settings: &[&str]) -> Command {
    let mut command = candor();
    command
        .args(TINY)
        .args(settings.iter().map(|setting| format!("--set={setting}")))
        .arg("--out")
        .arg(out);
    command
}

/// Standard output of a command that must succeed.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Standard output and standard error of a command that must succeed.
#[track_caller]
pub(crate) fn said(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{}", said[1]);
    said
}

/// Standard output of a command that must fail without a panic, and mention each of `causes`.
#[track_caller]
pub(crate) fn fail(command: &mut Command, causes: &[&str]) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        causes.iter().all(|cause| message.contains(cause)),
        "{causes:?} not all in: {message}"
    );
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn predict(run: &Path) -> Command {
    let mut command = candor();
    command.args(["predict", "--json", "--model"]).arg(run);
    command
}

pub(crate) fn json_lines(output: &str) -> Vec<Value> {
    output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub(crate) fn read_json(path: &Path) -> Value {
    serde_json::from_reader(File::open(path).unwrap()).unwrap()
}

/// A method's rows of true label, predicted label and confidence.
pub(crate) fn predictions(run: &Path, method: &str) -> Vec<(usize, usize, f64)> {
    let mut csv = csv::Reader::from_path(run.join(format!("predictions/{method}.csv"))).unwrap();
    assert_eq!(
        csv.headers().unwrap(),
        vec!["true_label", "pred_label", "confidence"]
    );
    csv.deserialize().map(Result::unwrap).collect()
}

/// A method's rows as the bundle holds them: shuffled, and to six decimals.
pub(crate) fn bundled_predictions(run: &Path, method: &str) -> Vec<(usize, usize, f64)> {
    let rows = predictions(run, method);
    shuffled(rows.len(), 0)
        .into_iter()
        .map(|row| rows[row])
        .map(
            |(label, class, confidence)| match (confidence * 1e6).round() / 1e6 {
                1.0 if confidence < 1.0 => (label, class, 0.999999),
                rounded => (label, class, rounded),
            },
        )
        .collect()
}

/// The test images, in that order too.
pub(crate) fn test_pictures(run: &Path) -> impl Iterator<Item = RgbImage> {
    let bundle = run.join("bundle");
    let manifest = Manifest::from_json(&fs::read(bundle.join("manifest.json")).unwrap());
    let sheets = manifest.unwrap().sheets.unwrap();
    let (files, pictures) = (sheets.files.clone(), sheets.pictures);
    let cut = move |file| sheets.cut(&image::open(bundle.join(file)).unwrap().into_rgb8());
    files.into_iter().flat_map(cut).take(pictures)
}

pub(crate) fn binned(rows: &[(usize, usize, f64)], bins: usize) -> Reliability {
    let outcome = |&(label, class, confidence): &(usize, usize, f64)| Outcome {
        confidence: confidence.try_into().unwrap(),
        correct: class == label,
    };
    Reliability::new(rows.iter().map(outcome), bins.try_into().unwrap()).unwrap()
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

/// Spares a run what an earlier one has computed.
pub(crate) fn copy_cache(earlier: &Path, run: &Path) {
    copy_files(&earlier.join("cache"), &run.join("cache"));
}

/// A run that holds a copy of this one's bundle, for a test to damage.
pub(crate) fn copy_of_bundle(run: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_files(&run.join("bundle"), &copy.path().join("bundle"));
    copy
}

/// What a visitor has before the weights have arrived.
pub(crate) fn copy_without_weights(run: &Path) -> TempDir {
    let copy = copy_of_bundle(run);
    fs::remove_file(copy.path().join("bundle/backbone.safetensors")).unwrap();
    copy
}

pub(crate) fn edit_manifest(run: &Path, edit: impl FnOnce(&mut Value)) {
    let path = run.join("bundle/manifest.json");
    let mut manifest = read_json(&path);
    edit(&mut manifest);
    fs::write(path, manifest.to_string()).unwrap();
}

/// Spoils a run's bundle, and the words that the message must then hold.
pub(crate) type Damage = (fn(&Path), &'static str);

pub(crate) const DAMAGES: [Damage; 6] = [
    (
        |run| fs::remove_file(run.join("bundle/manifest.json")).unwrap(),
        "manifest.json",
    ),
    (
        |run| fs::write(run.join("bundle/manifest.json"), "<html>").unwrap(),
        "manifest.json is damaged",
    ),
    (
        |run| edit_manifest(run, |manifest| manifest["format_version"] = 99.into()),
        "format version 99",
    ),
    (
        |run| fs::remove_file(run.join("bundle/ensemble.safetensors")).unwrap(),
        "ensemble.safetensors",
    ),
    (
        |run| {
            let file = File::options()
                .write(true)
                .open(run.join("bundle/backbone.safetensors"));
            file.unwrap().set_len(1000).unwrap();
        },
        "backbone.safetensors is damaged: it has 1000 bytes",
    ),
    (
        |run| {
            edit_manifest(run, |manifest| {
                manifest["reference_output"]["base"][0] = 99.into()
            })
        },
        "reference image is off by",
    ),
];
