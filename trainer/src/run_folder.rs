//! A run's folder: who may write to it, and how a finished run replaces the one before.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use candor_shared::manifest::MANIFEST_FILE;

pub(crate) const BUNDLE: &str = "bundle";
const CACHE: &str = "cache";
const PARTIAL: &str = ".partial";
const REPLACED: &str = "replaced-run";
const LOCK: &str = "candor.lock";

/// Files' contents, by their paths within a run's folder.
pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A folder that no other training run is writing to.
pub(crate) struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let lock = lock(path).with_context(|| path.display().to_string())?;
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
        })
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.path.join(CACHE)
    }

    /// Writes everything aside first, so that a full disk leaves the earlier run as it was.
    pub(crate) fn publish(&self, files: &Files) -> Result<()> {
        let swap = || -> Result<()> {
            let [new, old] = [
                tempfile::tempdir_in(self.cache())?,
                tempfile::tempdir_in(self.cache())?,
            ];
            for (name, contents) in files {
                let path = new.path().join(name);
                fs::create_dir_all(path.parent().unwrap_or(new.path()))?;
                fs::write(path, contents)?;
            }
            let old = self
                .place_for_other_model(files)?
                .unwrap_or_else(|| old.path().to_owned());
            let mut names = fs::read_dir(&new)?
                .map(|entry| Ok(entry?.file_name()))
                .collect::<Result<Vec<_>>>()?;
            names.sort_by_key(|name| name == BUNDLE);
            for name in names {
                let target = self.path.join(&name);
                if target.exists() {
                    fs::rename(&target, old.join(&name))?;
                }
                fs::rename(new.path().join(&name), target)?;
            }
            Ok(())
        };
        swap().with_context(|| format!("cannot write the run to {}", self.path.display()))
    }

    /// An empty folder for the model that is here, unless `files` hold that same one.
    fn place_for_other_model(&self, files: &Files) -> Result<Option<PathBuf>> {
        let manifest = Path::new(BUNDLE).join(MANIFEST_FILE);
        let present = fs::read(self.path.join(&manifest)).ok();
        if present.is_none() || present.as_ref() == files.get(&manifest) {
            return Ok(None);
        }
        let place = self.path.join(REPLACED);
        if place.exists() {
            fs::remove_dir_all(&place)?;
        }
        fs::create_dir(&place)?;
        eprintln!(
            "The run that this one replaces is kept in {}",
            place.display()
        );
        Ok(Some(place))
    }
}

fn lock(folder: &Path) -> Result<File> {
    let lock_path = folder.join(CACHE).join(LOCK);
    let is_a_run = lock_path.exists() || folder.join(BUNDLE).join(MANIFEST_FILE).exists();
    ensure!(
        is_a_run || is_empty(folder)?,
        "this folder holds files that are not a Candor run; choose another with --out"
    );
    fs::create_dir_all(folder.join(CACHE))?;
    let lock = File::create(lock_path)?;
    match lock.try_lock() {
        Ok(()) => remove_leftovers(&folder.join(CACHE)).map(|()| lock),
        Err(TryLockError::WouldBlock) => bail!("another training run is writing to this folder"),
        Err(TryLockError::Error(cause)) => Err(cause.into()),
    }
}

pub(crate) fn is_empty(folder: &Path) -> Result<bool> {
    Ok(!folder.exists() || fs::read_dir(folder)?.next().is_none())
}

/// A run that was killed leaves the file that it was writing, which may have gigabytes.
fn remove_leftovers(cache: &Path) -> Result<()> {
    for entry in fs::read_dir(cache)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(PARTIAL) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Writes a file that is either whole or absent.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        // A pipe, a device or a link must not be replaced by a plain file.
        if path.exists() && !path.is_file() {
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
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_writer_is_refused_until_the_first_has_gone() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let first = RunFolder::claim(folder.path())?;
        let refusal = RunFolder::claim(folder.path())
            .err()
            .context("claimed twice")?;
        assert!(format!("{refusal:#}").contains("another training run"));
        drop(first);
        RunFolder::claim(folder.path()).map(drop)
    }

    #[cfg(unix)]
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

    #[test]
    fn the_last_different_model_is_kept() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let run = RunFolder::claim(folder.path())?;
        for (model, kept) in [
            (1, None),
            (1, None),
            (2, Some(1)),
            (2, Some(1)),
            (3, Some(2)),
        ] {
            run.publish(&Files::from([("bundle/manifest.json".into(), vec![model])]))?;
            let found = fs::read(folder.path().join("replaced-run/bundle/manifest.json"));
            assert_eq!(found.ok(), kept.map(|model| vec![model]));
        }
        Ok(())
    }

    #[test]
    fn a_new_run_replaces_the_old_ones_files_and_keeps_the_users() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let run = RunFolder::claim(folder.path())?;
        run.publish(&Files::from([("predictions/head-5.csv".into(), vec![1])]))?;
        fs::write(folder.path().join("notes.txt"), "mine")?;
        run.publish(&Files::from([("predictions/head-1.csv".into(), vec![2])]))?;
        let exists = |name| folder.path().join(name).exists();
        let names = [
            "predictions/head-5.csv",
            "predictions/head-1.csv",
            "notes.txt",
        ];
        assert_eq!(names.map(exists), [false, true, true]);
        Ok(())
    }
}
