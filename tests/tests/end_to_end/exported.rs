//! Exports a model, and sets ONNX Runtime's answers beside `predict`'s.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::candor::{candor, json_lines, predict, succeed};

/// One of the tools that `cargo xtask check` installs.
pub(crate) fn tool(variable: &str) -> PathBuf {
    env::var_os(variable)
        .expect("run `cargo xtask check`")
        .into()
}

/// Writes a page into `folder` that loads ONNX Runtime Web, which is installed at `runtime`.
pub(crate) fn write_runtime_page(runtime: &Path, folder: &Path) {
    let page = "<script src=ort.wasm.min.js></script>";
    fs::write(folder.join("index.html"), page).unwrap();
    for file in [
        "ort.wasm.min.js",
        "ort-wasm-simd-threaded.mjs",
        "ort-wasm-simd-threaded.wasm",
    ] {
        fs::copy(runtime.join("dist").join(file), folder.join(file)).unwrap();
    }
}

pub(crate) fn export(run: &Path, out: &Path) -> Command {
    let mut command = candor();
    command
        .args(["export", "--model"])
        .arg(run)
        .arg("--out")
        .arg(out);
    command
}

/// A run's ten examples.
pub(crate) fn examples(run: &Path) -> Vec<PathBuf> {
    Vec::from_iter((1..=10).map(|number| run.join(format!("bundle/example-{number}.png"))))
}

pub(crate) struct Comparison {
    /// The file's metadata, and what `run_onnx.py` adds.
    pub(crate) about: Value,
    pub(crate) megabytes: f64,
    /// `predict`'s lines.
    pub(crate) expected: Vec<Value>,
    /// For each photo, whether its label, its decision and its flag are the same.
    pub(crate) agrees: Vec<bool>,
    /// For each photo, the largest difference in its confidence or in any probability.
    pub(crate) differences: Vec<f64>,
}

impl Comparison {
    /// Both commands get `flags`, but only `export` gets `--batch`.
    pub(crate) fn new(run: &Path, flags: &[&str], photos: &[PathBuf]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("model.onnx");
        succeed(export(run, &file).args(flags));
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/end_to_end/run_onnx.py");
        let mut found = json_lines(&succeed(
            Command::new(tool("CANDOR_ORT_PYTHON"))
                .arg(script)
                .arg(&file)
                .args(photos),
        ));
        let about = found.remove(0);
        let classes: Vec<String> =
            serde_json::from_str(about["classes"].as_str().unwrap()).unwrap();
        let flags = flags.iter().filter(|&&flag| flag != "--batch");
        let expected = json_lines(&succeed(
            predict(run).arg("--probabilities").args(flags).args(photos),
        ));
        assert_eq!([found.len(), expected.len()], [photos.len(); 2]);
        let compare = |(found, expected): (&Value, &Value)| {
            let agrees = expected["label"] == classes[found["label"].as_u64().unwrap() as usize]
                && found["accepted"] == (expected["decision"] == "accepted")
                && found["none_of_these"] == expected["none_of_these"];
            let each = classes.iter().enumerate().map(|(position, class)| {
                [
                    &found["probabilities"][position],
                    &expected["probabilities"][class],
                ]
            });
            let pairs = each.chain([[&found["confidence"], &expected["confidence"]]]);
            (
                agrees,
                pairs
                    .map(|[a, b]| (a.as_f64().unwrap() - b.as_f64().unwrap()).abs())
                    .fold(0.0, f64::max),
            )
        };
        let (agrees, differences) = found.iter().zip(&expected).map(compare).unzip();
        let megabytes = file.metadata().unwrap().len() as f64 / 1e6;
        Self {
            about,
            megabytes,
            expected,
            agrees,
            differences,
        }
    }

    /// For photos without loss, which both sides decode to the same pixels.
    #[track_caller]
    pub(crate) fn assert_same(&self) -> &Self {
        assert!(
            !self.agrees.contains(&false)
                && self.differences.iter().all(|&difference| difference < 2e-3),
            "{}: {:?} {:?}",
            self.about["method"],
            self.agrees,
            self.differences
        );
        self
    }

    /// Whether some photo has this value, so that the comparison has covered it.
    pub(crate) fn has(&self, field: &str, value: impl Into<Value>) -> bool {
        let value = value.into();
        self.expected.iter().any(|line| line[field] == value)
    }
}
