//! Trains the trials' models, and spares them the features that another run has computed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::candor::{candor, succeed};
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
