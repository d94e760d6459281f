//! Keeps a stage's output, so that the same command does not compute it twice.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use candor_shared::manifest::Checksum;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::run_folder::write_whole;

/// What `compute` gave for the same `inputs` and the same program, or else its new result.
pub(crate) fn cached<T: Serialize + DeserializeOwned>(
    folder: &Path,
    stage: &str,
    inputs: &impl Serialize,
    compute: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let key = Checksum::of(&serde_json::to_vec(&(program_fingerprint()?, inputs))?).sha256;
    // One file for each stage, so that trying settings does not fill the disk.
    let path = folder.join(format!("{stage}.cbor"));
    if let Some(output) = read(&path, &key) {
        eprintln!("Reusing the {stage} stage from {}", folder.display());
        return Ok(output);
    }
    let output = compute()?;
    write_whole(&path, |file| {
        let mut writer = BufWriter::new(file);
        ciborium::into_writer(&key, &mut writer)?;
        ciborium::into_writer(&output, &mut writer)?;
        Ok(writer.flush()?)
    })?;
    Ok(output)
}

/// An entry that cannot be read is only a miss.
fn read<T: DeserializeOwned>(path: &Path, key: &str) -> Option<T> {
    let mut reader = BufReader::new(File::open(path).ok()?);
    let stored: String = ciborium::from_reader(&mut reader).ok()?;
    (stored == key).then(|| ciborium::from_reader(reader).ok())?
}

/// The executable holds the code and the built-in images alike.
fn program_fingerprint() -> Result<String> {
    let program = std::env::current_exe().and_then(fs::read);
    Ok(Checksum::of(&program.context("cannot read candor's own executable")?).sha256)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recomputes_only_when_inputs_change_or_the_entry_is_damaged() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let run = |inputs: u32, fresh: u32| cached(folder.path(), "stage", &inputs, || Ok(fresh));
        assert_eq!([run(1, 10)?, run(1, 20)?, run(2, 30)?], [10, 10, 30]);
        fs::write(folder.path().join("stage.cbor"), "damaged")?;
        assert_eq!(run(2, 40)?, 40);
        Ok(())
    }
}
