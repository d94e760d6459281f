//! Writes files that are either whole or absent.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Starts the name of whatever is unfinished, or only waits to be removed.
pub(crate) const PARTIAL: &str = ".partial";

pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        // A pipe, a device or a link must not be replaced by a plain file.
        if !path.is_file() && path.symlink_metadata().is_ok() {
            return write(&mut File::create(path)?);
        }
        let path = &fs::canonicalize(path).unwrap_or(path.to_owned());
        let mut file = unfinished_in(path.parent().context("the path has no folder")?)?;
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        // Closed first, since Windows moves no open file.
        Ok(rename(&file.into_temp_path(), path)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// A file to write to, which is removed unless it gets its real name. The folder is made if need be.
pub(crate) fn unfinished_in(folder: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    // Made as any other file is, since a temporary one is private to its owner.
    tempfile::Builder::new()
        .prefix(PARTIAL)
        .make_in(folder, |path| File::create_new(path))
}

/// On Windows a virus scanner or an indexer that has a file open blocks this for a moment, so it tries again.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(if cfg!(windows) { 8 } else { 0 }, || fs::rename(from, to))
}

/// Eight retries take five seconds in all.
fn patiently(retries: u32, mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use = |cause: &io::Error| {
        cause.kind() == ErrorKind::PermissionDenied
            || cause.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for retry in 0..retries {
        match attempt() {
            Err(cause) if is_in_use(&cause) => thread::sleep(Duration::from_millis(20 << retry)),
            result => return result,
        }
    }
    attempt()
}

/// A run that was killed leaves what it was writing, which may have gigabytes.
pub(crate) fn remove_leftovers(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(PARTIAL) {
            let path = entry.path();
            let removed = match path.is_dir() {
                true => fs::remove_dir_all(&path),
                false => fs::remove_file(&path),
            };
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_is_in_use_is_tried_again() {
        for (kind, failures, expected) in [
            (ErrorKind::PermissionDenied, 2, (true, 3)),
            (ErrorKind::PermissionDenied, 9, (false, 4)),
            (ErrorKind::NotFound, 2, (false, 1)),
        ] {
            let mut attempts = 0;
            let result = patiently(3, || {
                attempts += 1;
                if attempts > failures {
                    Ok(())
                } else {
                    Err(kind.into())
                }
            });
            assert_eq!((result.is_ok(), attempts), expected);
        }
    }

    #[test]
    fn a_file_is_written_through_a_link() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let [link, target] = ["link", "target"].map(|name| folder.path().join(name));
        fs::write(&target, "old")?;
        std::os::unix::fs::symlink(&target, &link)?;
        write_whole(&link, |file| Ok(std::io::Write::write_all(file, b"new")?))?;
        assert!(link.is_symlink() && fs::read(target)? == b"new");
        Ok(())
    }
}
