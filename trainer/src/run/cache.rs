//! Keeps training's results in a run's `cache` folder, so that no command computes them twice.

mod rows;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use candor_images::near_duplicates::Hash;
use candor_review::sorted::file_name;
use candor_training::{Cache, Key, RowStore, Saved};

use crate::io::whole_file::write_whole;
use rows::RowFile;

pub(crate) struct CacheFolder {
    folder: PathBuf,
    /// The executable's hash, since other code may compute other results.
    program: Key,
    images: HashSet<Hash>,
}

/// An entry has one file, whatever its inputs, so that trying settings does not fill the disk.
struct Entry {
    path: PathBuf,
    /// The file starts with this.
    key: Key,
}

impl CacheFolder {
    /// `images` are the hashes of all of the data set's images.
    pub(crate) fn new(folder: PathBuf, images: HashSet<Hash>) -> Result<Self> {
        let program = std::env::current_exe().and_then(fs::read);
        let program = Key::of_bytes(&program.context("cannot read candor's own executable")?);
        Ok(Self {
            folder,
            program,
            images,
        })
    }

    fn entry(&self, name: &str, key: &Key) -> Entry {
        Entry {
            path: self.folder.join(file_name(&name.to_lowercase())),
            key: Key::of(&(&self.program, key)),
        }
    }
}

impl Cache for CacheFolder {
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
        Ok(Box::new(RowFile::open(
            self.entry(entry, key),
            &self.images,
        )?))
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
