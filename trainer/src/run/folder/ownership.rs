//! Tells the files that a run wrote from those that its user added or changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use candor_bundle::format::MANIFEST_FILE;
use candor_bundle::integrity::Checksum;
use serde::de::DeserializeOwned;
use serde_json::Value;
use walkdir::WalkDir;

use super::{BUNDLE, CHECKSUMS, Files};
use crate::io::wording::portable;

/// Read loosely, so that a run of any format version is recognised.
pub(super) fn manifest(run: &Path) -> Option<Value> {
    read_json::<Value>(&run.join(BUNDLE).join(MANIFEST_FILE))
        .filter(|json| json["format_version"].is_u64() && json["reference_output"].is_object())
}

pub(super) fn holds_a_run(folder: &Path) -> bool {
    manifest(folder).is_some()
}

/// What a run's folder keeps as `CHECKSUMS`.
pub(super) fn checksums(files: &Files) -> Result<Vec<u8>> {
    let listed = |(name, contents): (&PathBuf, &Vec<u8>)| (portable(name), Checksum::of(contents));
    Ok(serde_json::to_vec_pretty(&BTreeMap::from_iter(
        files.iter().map(listed),
    ))?)
}

/// What [`checksums`] gave for the run in this folder.
pub(super) fn written(run: &Path) -> Option<BTreeMap<String, Checksum>> {
    read_json(&run.join(CHECKSUMS))
}

/// The files in a folder that are not as its run wrote them, by their paths within it.
pub(super) fn foreign_files(run: &Path) -> Result<Vec<PathBuf>> {
    let own = written(run);
    let is_own = |file: &Path| match own.as_ref().map(|own| own.get(&portable(file))) {
        Some(Some(written)) => {
            fs::read(run.join(file)).is_ok_and(|now| Checksum::of(&now) == *written)
        }
        Some(None) => file == CHECKSUMS,
        None => false,
    };
    let mut foreign = Vec::new();
    for entry in WalkDir::new(run).follow_root_links(false) {
        let entry = entry?;
        let file = entry.path().strip_prefix(run)?;
        if !entry.file_type().is_dir() && !is_own(file) && !is_a_systems(file) {
            foreign.push(file.to_owned());
        }
    }
    Ok(foreign)
}

/// A file manager's own, which nobody chose to put there.
pub(super) fn is_a_systems(file: &Path) -> bool {
    [".DS_Store", "Thumbs.db", "desktop.ini"]
        .iter()
        .any(|name| file.ends_with(name))
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
