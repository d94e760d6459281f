//! Trains the trials' models, and spares them the features that another run has computed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::candor::{candor, read_json, succeed};
use crate::folders::{kept, trashnet};

/// A run on all of TrashNet with no settings. Its cache has DINOv2's features of every photo, and serves every trial.
pub(crate) static TRASHNET_RUN: LazyLock<PathBuf> = LazyLock::new(|| {
    let run = kept("trashnet");
    succeed(
        candor()
            .arg("--data")
            .arg(trashnet())
            .arg("--out")
            .arg(&run),
    );
    run
});

/// Leaves out the heads and the pictures, on which no trial's figures depend.
pub(crate) fn train(data: &Path, run: &Path, settings: &[&str]) -> Command {
    let mut command = candor();
    let settings = ["bundle.parts=['cascade']", "bundle.pictures=false"]
        .iter()
        .chain(settings);
    command.args(settings.map(|setting| format!("--set={setting}")));
    command.arg("--data").arg(data).arg("--out").arg(run);
    command
}

pub(crate) fn results(run: &Path) -> Value {
    read_json(&run.join("results.json"))
}

/// The recommended method's accuracy on the test images.
pub(crate) fn accuracy(results: &Value) -> f64 {
    let mut methods = results["methods"].as_array().unwrap().iter();
    let recommended = methods.find(|row| row["method"] == results["recommended_method"]);
    recommended.unwrap()["accuracy"].as_f64().unwrap()
}

/// The share of the test images that a certified threshold accepts, and the error among those.
pub(crate) fn accepted(results: &Value) -> Option<[f64; 2]> {
    let abstention = &results["abstention"];
    abstention["threshold"].as_f64()?;
    Some([
        abstention["coverage"].as_f64()?,
        abstention["error"].as_f64()?,
    ])
}
