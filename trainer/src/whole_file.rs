//! Writes files that are either whole or absent.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

/// Starts the name of whatever is unfinished, or only waits to be removed.
pub(crate) const PARTIAL: &str = ".partial";

pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        // A pipe, a device or a link must not be replaced by a plain file.
        if !path.is_file() && path.symlink_metadata().is_ok() {
            return write(&mut File::create(path)?);
        }
        let path = &fs::canonicalize(path).unwrap_or(path.to_owned());
        let folder = path.parent().context("the path has no folder")?;
        fs::create_dir_all(folder)?;
        // Made as any other file is, since a temporary one is private to its owner.
        let mut file = tempfile::Builder::new()
            .prefix(PARTIAL)
            .make_in(folder, |path| File::create_new(path))?;
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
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
