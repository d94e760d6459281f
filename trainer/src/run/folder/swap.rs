//! Replaces a folder's run by a new one, so that a kill at any moment loses neither.
//!
//! The new run is first written whole, aside. All that follows is renames, and each is
//! decided by what is on disk, so the next command can go on from any of them.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::ownership::{checksums, foreign_files, manifest};
use super::{
    BUNDLE, CHECKSUMS, Files, PREDICTIONS, RECIPE, REPORT, RESULTS, SEEN_FILE, SPLITS_FILE,
};
use crate::io::whole_file::{PARTIAL, remove_leftovers, rename};

/// They leave in this order and arrive in reverse, so a folder with results has all the rest.
pub(super) const ENTRIES: [&str; 8] = [
    RESULTS,
    BUNDLE,
    PREDICTIONS,
    REPORT,
    RECIPE,
    SPLITS_FILE,
    SEEN_FILE,
    CHECKSUMS,
];
/// It exists only during a swap. It is not in the cache, which users delete or link to another disk.
const SWAP: &str = ".swap";
/// The new run's folder in there while the old one leaves, and then while it moves in itself.
const WAITING: &str = "waiting";
const ARRIVING: &str = "arriving";
/// The old run's.
const LEAVING: &str = "leaving";
const REPLACED: &str = "replaced-run";

type Rename = [PathBuf; 2];

pub(crate) fn is_swapping(run: &Path) -> bool {
    run.join(SWAP).exists()
}

/// Where a run's bundle is, also if a swap was stopped before it arrived.
pub(crate) fn bundle_of(run: &Path) -> PathBuf {
    let underway = [WAITING, ARRIVING].map(|name| run.join(SWAP).join(name).join(BUNDLE));
    let found = underway.into_iter().find(|place| place.is_dir());
    found.unwrap_or_else(|| run.join(BUNDLE))
}

/// A full disk fails here, and leaves the earlier run as it was.
pub(super) fn write_aside(run: &Path, files: &Files) -> Result<()> {
    let new = run.join(SWAP).join(PARTIAL);
    let write = |name: &Path, contents: &[u8]| {
        let path = new.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&new))?;
        let mut file = File::create(path)?;
        file.write_all(contents).and_then(|()| file.sync_all())
    };
    files
        .iter()
        .try_for_each(|(name, contents)| write(name, contents))?;
    write(CHECKSUMS.as_ref(), &checksums(files)?)?;
    Ok(rename(&new, &run.join(SWAP).join(WAITING))?)
}

/// Also clears away a run that was only partly written.
pub(super) fn finish(run: &Path) -> Result<()> {
    while is_swapping(run) {
        step(run)?;
    }
    Ok(())
}

pub(super) fn step(run: &Path) -> Result<()> {
    remove_leftovers(&run.join(SWAP))?;
    let renames = next_renames(run)?;
    if renames.is_empty() {
        fs::remove_dir_all(run.join(SWAP))?;
    }
    renames.iter().try_for_each(|[from, to]| {
        fs::create_dir_all(to.parent().unwrap_or(run))
            .and_then(|()| rename(from, to))
            .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
    })
}

fn next_renames(run: &Path) -> Result<Vec<Rename>> {
    let [waiting, arriving, leaving, bin] =
        [WAITING, ARRIVING, LEAVING, PARTIAL].map(|name| run.join(SWAP).join(name));
    let moves = |from: &Path, to: &Path| ENTRIES.map(|name| [from.join(name), to.join(name)]);
    let is_due = |[from, _]: &Rename| is_taken(from);
    let next = if waiting.exists() {
        let next = moves(run, &leaving).into_iter().find(is_due);
        next.unwrap_or([waiting, arriving])
    } else if arriving.exists() {
        let next = moves(&arriving, run).into_iter().rfind(is_due);
        next.unwrap_or([arriving, bin])
    } else if leaving.exists() {
        return retire(run, leaving, bin);
    } else {
        return Ok(Vec::new());
    };
    // Only the user can have put something in the way, after a kill.
    if let Some(name) = next[1].file_name().filter(|_| is_taken(&next[1])) {
        let entry = run.join(name);
        let place = place_for_replaced(run, |_| false).join(name);
        eprintln!("{} is kept as {}", entry.display(), place.display());
        return Ok(vec![[entry, place]]);
    }
    Ok(vec![next])
}

/// The user's files go back where they were. The old run is kept, unless it is the same model.
fn retire(run: &Path, old: PathBuf, bin: PathBuf) -> Result<Vec<Rename>> {
    let foreign = foreign_files(&old)?;
    let back = foreign.iter().map(|file| [old.join(file), run.join(file)]);
    let back = Vec::from_iter(back.filter(|[_, to]| !is_taken(to)));
    if !back.is_empty() {
        return Ok(back);
    }
    if foreign.is_empty() && manifest(&old).is_none_or(|old| Some(old) == manifest(run)) {
        return Ok(vec![[old, bin]]);
    }
    let place = place_for_replaced(run, |place| {
        foreign_files(place).is_ok_and(|all| all.is_empty())
    });
    if place.exists() {
        return Ok(vec![[place, bin]]);
    }
    eprintln!(
        "The run that this one replaces is kept in {}",
        place.display()
    );
    Ok(vec![[old, place]])
}

fn place_for_replaced(run: &Path, may_go: impl Fn(&Path) -> bool) -> PathBuf {
    let mut place = run.join(REPLACED);
    for number in 2.. {
        if !is_taken(&place) || may_go(&place) {
            break;
        }
        place = run.join(format!("{REPLACED}-{number}"));
    }
    place
}

/// Also by a link that leads nowhere, or by a file in place of its folder.
fn is_taken(path: &Path) -> bool {
    !matches!(path.symlink_metadata(), Err(cause) if cause.kind() == ErrorKind::NotFound)
}
