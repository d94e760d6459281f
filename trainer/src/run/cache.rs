//! Keeps each stage's output, so that no command computes it twice.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use candor_bundle::manifest::Checksum;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::io::whole_file::write_whole;
use crate::io::wording::file_name;

/// The hash of all that an output depends on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(inputs).expect("inputs are plain data"))
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self(Checksum::of(bytes).sha256)
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// Other code may compute other results.
    program: Key,
}

/// A stage has one file, whatever its inputs, so that trying settings does not fill the disk.
pub(crate) struct Entry {
    path: PathBuf,
    /// The file starts with this.
    key: Key,
}

impl Cache {
    pub(crate) fn new(folder: PathBuf) -> Result<Self> {
        let program = std::env::current_exe()
            .and_then(fs::read)
            .context("cannot read candor's own executable")?;
        Ok(Self {
            folder,
            program: Key::of_bytes(&program),
        })
    }

    pub(crate) fn entry(&self, stage: &str, inputs: &impl Serialize) -> Entry {
        Entry {
            path: self.folder.join(file_name(&stage.to_lowercase())),
            key: Key::of(&(&self.program, inputs)),
        }
    }
}

impl Entry {
    /// The file, just past its key. One that cannot be read is only a miss.
    pub(crate) fn open(&self) -> Option<File> {
        let mut file = File::open(&self.path).ok()?;
        let mut stored = vec![0; self.key.0.len()];
        file.read_exact(&mut stored).ok()?;
        (stored == self.key.0.as_bytes()).then_some(file)
    }

    pub(crate) fn create(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        write_whole(&self.path, |file| {
            let mut writer = BufWriter::new(file);
            writer.write_all(self.key.0.as_bytes())?;
            write(&mut writer)?;
            Ok(writer.flush()?)
        })
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        ciborium::from_reader(BufReader::new(self.open()?)).ok()
    }

    pub(crate) fn write(&self, value: &impl Serialize) -> Result<()> {
        self.create(|writer| match ciborium::into_writer(value, writer) {
            // Its own message is the cause's debug form.
            Err(ciborium::ser::Error::Io(cause)) => Err(cause.into()),
            other => Ok(other?),
        })
    }

    pub(crate) fn read_or<T: Serialize + DeserializeOwned>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.read().map_or_else(
            || compute().and_then(|value| self.write(&value).map(|()| value)),
            Ok,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recomputes_only_when_inputs_change_or_the_entry_is_damaged() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = Cache::new(folder.path().to_owned())?;
        let run = |inputs: u32, fresh: u32| cache.entry("stage", &inputs).read_or(|| Ok(fresh));
        assert_eq!([run(1, 10)?, run(1, 20)?, run(2, 30)?], [10, 10, 30]);
        fs::write(folder.path().join("stage"), "damaged")?;
        assert_eq!(run(2, 40)?, 40);
        Ok(())
    }
}
