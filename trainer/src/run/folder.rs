//! A run's folder: what is in it, and who may write to it.

mod ownership;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::{self, DirEntry, File, TryLockError};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use candor_bundle::format::{MANIFEST_FILE, TEST_ANSWERS_FILE};
use candor_bundle::integrity::Checksum;

pub(crate) use candor_bundle::format::SEEN_FILE;

use crate::io::whole_file::remove_leftovers;
use ownership::holds_a_run;
pub(crate) use swap::{bundle_of, is_swapping};

pub(crate) const BUNDLE: &str = "bundle";
pub(crate) const RECIPE: &str = "recipe.toml";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const RESULTS: &str = "results.json";
pub(crate) const SPLITS_FILE: &str = "splits.csv";
/// The folder in which a study keeps its runs.
pub(crate) const CELLS: &str = "cells";
const PREDICTIONS: &str = "predictions";
const CHECKSUMS: &str = "checksums.json";
pub(crate) const CACHE: &str = "cache";
const LOCK: &str = "candor.lock";

/// Files' contents, by their paths within a run's folder.
pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn predictions_file(method: &str) -> PathBuf {
    Path::new(PREDICTIONS).join(format!("{method}.csv"))
}

/// Whether `file` is one of a bundle's, or one that training wrote beside a bundle.
pub(crate) fn is_part_of_a_run(file: &Path) -> bool {
    let is_entry = |entry: &Path| {
        swap::ENTRIES.iter().any(|name| entry.ends_with(name))
            && entry.parent().is_some_and(holds_a_run)
    };
    let is_in_bundle = [MANIFEST_FILE, TEST_ANSWERS_FILE]
        .iter()
        .all(|name| file.with_file_name(name).exists());
    file.exists() && (is_in_bundle || file.ancestors().take(2).any(is_entry))
}

/// A folder that no other training run is writing to.
pub(crate) struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    /// Also clears up after a run that was killed.
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let claim = || -> Result<File> {
            let lock = lock(path)?;
            remove_leftovers(&path.join(CACHE))?;
            swap::finish(path).map(|()| lock)
        };
        Ok(Self {
            _lock: claim().with_context(|| path.display().to_string())?,
            path: path.to_owned(),
        })
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.path.join(CACHE)
    }

    /// The files that are still as the run wrote them.
    pub(crate) fn own_files(&self) -> Files {
        let own = ownership::written(&self.path).into_iter().flatten();
        let read = |(name, written): (String, Checksum)| {
            let name = PathBuf::from(name);
            let is_inside = name
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            let contents = fs::read(self.path.join(&name)).ok().filter(|_| is_inside)?;
            (Checksum::of(&contents) == written).then_some((name, contents))
        };
        own.filter_map(read).collect()
    }

    pub(crate) fn publish(&self, files: &Files) -> Result<()> {
        let written = swap::write_aside(&self.path, files);
        written
            .and(swap::finish(&self.path))
            .with_context(|| format!("cannot write the run to {}", self.path.display()))
    }
}

fn lock(folder: &Path) -> Result<File> {
    let lock_path = folder.join(CACHE).join(LOCK);
    ensure!(
        lock_path.exists() || is_swapping(folder) || holds_a_run(folder) || is_unused(folder)?,
        "this folder holds files that are not a Candor run; choose another with --out"
    );
    fs::create_dir_all(folder.join(CACHE))?;
    let lock = File::create(lock_path)?;
    if let Some(warning) = judge_lock(lock.try_lock())? {
        eprintln!("warning: {}: {warning}", folder.display());
    }
    Ok(lock)
}

/// Some clusters' file systems, such as Lustre, have no locks. That is worth a warning, but no refusal.
fn judge_lock(attempt: Result<(), TryLockError>) -> Result<Option<String>> {
    match attempt {
        Ok(()) => Ok(None),
        Err(TryLockError::WouldBlock) => bail!(
            "another training run is writing to this folder; wait for it, or choose another with --out"
        ),
        Err(TryLockError::Error(cause)) => Ok(Some(format!(
            "the folder cannot be locked ({cause}), so make sure that no other run writes to it"
        ))),
    }
}

/// A run that was killed before it took its lock leaves an empty cache.
fn is_unused(folder: &Path) -> Result<bool> {
    let cache = folder.join(CACHE);
    Ok(is_empty(folder)?
        || (cache.is_dir() && is_empty(&cache)? && fs::read_dir(folder)?.count() == 1))
}

pub(crate) fn is_empty(folder: &Path) -> Result<bool> {
    let is_nothing = |entry: DirEntry| ownership::is_a_systems(&entry.path());
    Ok(!folder.exists() || fs::read_dir(folder)?.all(|entry| entry.is_ok_and(is_nothing)))
}
