//! Where a model is kept, and so where `certify` records its attempts and puts the certified model.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::folder::{BUNDLE, RESULTS, SEEN_FILE, SPLITS_FILE, is_swapping};
use crate::io::whole_file::write_whole;

const ATTEMPTS: &str = "certify-attempts";
const CERTIFIED: &str = "-certified";

pub(crate) enum Place {
    /// A run's folder.
    Run(PathBuf),
    /// A zip file, or a bundle's folder outside any run. This is its path, without `.zip` or an ending that `certify` gave it.
    Apart(PathBuf),
}

impl Place {
    /// `model` is what the user named the model by, and `bundle` is where its files were found.
    pub(crate) fn of(model: &Path, bundle: &Path) -> Self {
        // A folder that holds a copied bundle is no run, whatever that bundle is called.
        let is_a_run = |folder: &Path| {
            is_swapping(folder)
                || [RESULTS, SPLITS_FILE, SEEN_FILE]
                    .iter()
                    .any(|name| folder.join(name).exists())
        };
        let full = bundle.canonicalize().unwrap_or_default();
        match full
            .parent()
            .filter(|run| full.ends_with(BUNDLE) && is_a_run(run))
        {
            _ if model != bundle && is_a_run(model) => Self::Run(model.to_owned()),
            Some(run) => Self::Run(run.to_owned()),
            None => {
                let name = if full.is_file() {
                    full.file_stem()
                } else {
                    full.file_name()
                };
                let name = name.unwrap_or_default().to_string_lossy();
                let first = name
                    .rsplit_once(CERTIFIED)
                    .filter(|(_, number)| number.chars().all(|c| c == '-' || c.is_ascii_digit()));
                Self::Apart(full.with_file_name(first.map_or(&*name, |(first, _)| first)))
            }
        }
    }

    pub(crate) fn run(&self) -> Option<&Path> {
        match self {
            Self::Run(run) => Some(run),
            Self::Apart(_) => None,
        }
    }

    /// The files of fingerprints that earlier attempts left.
    pub(crate) fn attempts(&self) -> Result<Vec<PathBuf>> {
        let folder = self.attempts_folder();
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let entries = fs::read_dir(&folder).and_then(|entries| {
            let paths = entries.map(|entry| Ok(entry?.path()));
            paths.collect::<Result<Vec<_>, _>>()
        });
        let mut files = entries.with_context(|| folder.display().to_string())?;
        files.retain(|file| file.extension().is_some_and(|ending| ending == "bin"));
        Ok(files)
    }

    /// Gives the attempt's number, which counts from 1.
    pub(crate) fn record_attempt(&self, fingerprints: &[u8]) -> Result<usize> {
        let file = |number| self.attempts_folder().join(format!("attempt-{number}.bin"));
        let number = first_unused(file);
        write_whole(&file(number), |file| Ok(file.write_all(fingerprints)?))?;
        Ok(number)
    }

    /// Records the spot checks that a training has used. They take no number.
    pub(crate) fn record_spot_checks(&self, name: &str, fingerprints: &[u8]) -> Result<()> {
        write_whole(
            &self.attempts_folder().join(format!("{name}.bin")),
            |file| Ok(file.write_all(fingerprints)?),
        )
    }

    /// Where a run keeps a copy of the model that this attempt certified.
    pub(crate) fn kept_model(&self, attempt: usize) -> PathBuf {
        self.attempts_folder()
            .join(format!("certified-{attempt}.zip"))
    }

    /// Where a run keeps the last model with a bound, when one without a bound replaces it after a review.
    pub(crate) fn last_certified(&self) -> PathBuf {
        self.attempts_folder().join("last-certified.zip")
    }

    /// The copy from the last attempt that succeeded.
    pub(crate) fn last_kept_model(&self) -> Result<Option<PathBuf>> {
        let mut copies = (1..=self.attempts()?.len()).map(|attempt| self.kept_model(attempt));
        Ok(copies.rfind(|copy| copy.exists()))
    }

    fn attempts_folder(&self) -> PathBuf {
        match self {
            Self::Run(run) => run.join(ATTEMPTS),
            Self::Apart(stem) => with_ending(stem, &format!("-{ATTEMPTS}")),
        }
    }
}

/// A zip file's name beside the model `stem`, which no file has yet.
pub(crate) fn certified_archive(stem: &Path) -> PathBuf {
    let file = |number| match number {
        1 => with_ending(stem, &format!("{CERTIFIED}.zip")),
        _ => with_ending(stem, &format!("{CERTIFIED}-{number}.zip")),
    };
    file(first_unused(file))
}

fn first_unused(file: impl Fn(usize) -> PathBuf) -> usize {
    1 + (1..).take_while(|&number| file(number).exists()).count()
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(ending);
    path.into()
}
