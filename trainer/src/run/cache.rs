//! Keeps training's results in a run's or a study's `cache` folder, so that no command computes them twice.

mod rows;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use candor_images::near_duplicates::Hash;
use candor_review::sorted::file_name;
use candor_training::{Cache, Key, RowStore, Saved};

use crate::io::whole_file::{remove_leftovers, write_whole};
use rows::RowFile;

pub(crate) struct CacheFolder {
    folder: PathBuf,
    /// The executable's hash, since other code may compute other results.
    program: Key,
    owner: Owner,
}

/// Who uses a cache.
pub(crate) enum Owner {
    /// One run, with the hashes of all of its images. An entry has one file, whatever its inputs, so that trying settings does not fill the disk.
    Run(HashSet<Hash>),
    /// Many cells, perhaps in several processes. Each result has its own file, and none is dropped.
    Study,
}

struct Entry {
    path: PathBuf,
    /// The file starts with this.
    key: Key,
}

impl CacheFolder {
    pub(crate) fn new(folder: PathBuf, owner: Owner) -> Result<Self> {
        let program = std::env::current_exe().and_then(fs::read);
        let program = Key::of_bytes(&program.context("cannot read candor's own executable")?);
        Ok(Self {
            folder,
            program,
            owner,
        })
    }

    fn entry(&self, name: &str, key: &Key) -> Entry {
        let key = Key::of(&(&self.program, key));
        let mut name = file_name(&name.to_lowercase());
        if let Owner::Study = self.owner {
            // A folder for each result, so that whoever holds its claim can clear up in it.
            name = format!(
                "{name}-{}/result",
                String::from_utf8_lossy(&key.as_bytes()[..16])
            );
        }
        Entry {
            path: self.folder.join(name),
            key,
        }
    }
}

impl Cache for CacheFolder {
    fn claim(&self, entry: &str, key: &Key) -> Result<Box<dyn Any>> {
        // A run's folder has a lock of its own.
        let Owner::Study = self.owner else {
            return Ok(Box::new(()));
        };
        let folder = self.entry(entry, key).path.with_file_name("");
        let claim = || -> Result<File> {
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    eprintln!("{entry}: waiting for another cell, which is doing the same work");
                    lock.lock()?;
                }
                other => other?,
            }
            remove_leftovers(&folder).map(|()| lock)
        };
        let lock = claim().with_context(|| format!("cannot lock {}", folder.display()))?;
        Ok(Box::new(lock))
    }

    fn read(&self, entry: &str, key: &Key) -> Option<Saved> {
        ciborium::from_reader(BufReader::new(self.entry(entry, key).open()?)).ok()
    }

    fn write(&self, entry: &str, key: &Key, result: &Saved) -> Result<()> {
        self.entry(entry, key)
            .create(|writer| match ciborium::into_writer(result, writer) {
                // Its own message is the cause's debug form.
                Err(ciborium::ser::Error::Io(cause)) => Err(cause.into()),
                other => Ok(other?),
            })
    }

    fn rows(&self, entry: &str, key: &Key) -> Result<Box<dyn RowStore>> {
        let is_wanted = |image: &Hash| match &self.owner {
            Owner::Run(images) => images.contains(image),
            Owner::Study => true,
        };
        Ok(Box::new(RowFile::open(self.entry(entry, key), is_wanted)?))
    }
}

impl Entry {
    /// The file, just past its key. One that cannot be read is only a miss.
    fn open(&self) -> Option<File> {
        let mut file = File::options()
            .read(true)
            .write(true)
            .open(&self.path)
            .ok()?;
        let mut stored = vec![0; self.key.as_bytes().len()];
        file.read_exact(&mut stored).ok()?;
        (stored == self.key.as_bytes()).then_some(file)
    }

    fn create(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        write_whole(&self.path, |file| {
            let mut writer = BufWriter::new(file);
            writer.write_all(self.key.as_bytes())?;
            write(&mut writer)?;
            Ok(writer.flush()?)
        })
    }
}
