//! Fetches files whose size and hash are known, and says where to keep them.
//!
//! What has arrived is kept on disk, so a download goes on where it stopped, in this command or the next.

mod attempt;
pub(crate) mod hub;
#[cfg(test)]
pub(crate) mod tests;

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use candor_bundle::integrity::Checksum;

use crate::io::progress::Progress;
use attempt::Failure;

/// Number of attempts in a row that may bring nothing new.
const ATTEMPTS: u32 = 5;

#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub(crate) bytes: usize,
    pub(crate) sha256: &'a str,
}

impl Expected<'_> {
    pub(crate) fn matches(&self, contents: &[u8]) -> bool {
        Checksum::of(contents).sha256 == self.sha256
    }
}

/// The folder that keeps downloads for all of a user's runs.
pub(crate) fn folder() -> Result<PathBuf> {
    let chosen = env::var_os("CANDOR_CACHE_DIR").map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("candor")));
    folder.context("there is no cache folder for downloads; set CANDOR_CACHE_DIR")
}

#[derive(Clone, Copy)]
pub(crate) struct Download<'a> {
    /// What the progress bar calls it.
    name: &'a str,
    url: &'a str,
    expected: Expected<'a>,
    token: Option<&'a str>,
    /// How long the server may say nothing.
    silence: Duration,
    /// The wait before the second attempt. It doubles with each failure.
    pause: Duration,
}

impl<'a> Download<'a> {
    pub(crate) fn new(name: &'a str, url: &'a str, expected: Expected<'a>) -> Self {
        Self {
            name,
            url,
            expected,
            token: None,
            silence: Duration::from_secs(30),
            pause: Duration::from_secs(1),
        }
    }

    /// Hands the checked contents to `store`. They stay in `folder` until that has succeeded.
    pub(crate) fn fetch<T>(
        &self,
        folder: &Path,
        store: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Result<Result<T>> {
        let path = folder.join(format!("{}.download", self.expected.sha256));
        let is_new_folder = !folder.exists();
        let open = || {
            fs::create_dir_all(folder)?;
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
        };
        let mut file = open().with_context(|| {
            format!(
                "cannot write to {}; set CANDOR_CACHE_DIR to another folder",
                folder.display()
            )
        })?;
        // Another run may want the same file. Without locks, the checksum still catches a clash.
        file.lock().ok();
        let stored = self.complete(&mut file).map(store);
        let is_empty = file.metadata().is_ok_and(|about| about.len() == 0);
        drop(file);
        if is_empty || matches!(stored, Ok(Ok(_))) {
            fs::remove_file(&path).ok();
        }
        if is_empty && is_new_folder {
            fs::remove_dir(folder).ok();
        }
        stored
    }

    fn complete(&self, file: &mut File) -> Result<Vec<u8>> {
        let was_resumed = file.metadata()?.len() > 0;
        self.transfer(file)?;
        let mut contents = Vec::with_capacity(self.expected.bytes);
        file.rewind()?;
        file.read_to_end(&mut contents)?;
        if self.expected.matches(&contents) {
            return Ok(contents);
        }
        file.set_len(0)?;
        // What an earlier command left may have been damaged since.
        ensure!(was_resumed, "the file that arrived has the wrong checksum");
        self.complete(file)
    }

    fn transfer(&self, file: &mut File) -> Result<()> {
        let (size, start) = (self.expected.bytes as u64, file.metadata()?.len());
        let task = format!("Downloading {}, {:.0} MB", self.name, size as f64 / 1e6);
        let mut progress = Progress::resumed(&task, [start as usize, size as usize]);
        let (mut most, mut failures) = (start, 0);
        while file.metadata()?.len() < size {
            let Err(failure) = self.attempt(file, &mut progress) else {
                break;
            };
            let (cause, wait) = match failure {
                Failure::Passing { cause, wait } => (cause, wait),
                // A network that was there a moment ago may come back.
                Failure::NoConnection(cause) if failures > 0 => (cause, None),
                Failure::NoConnection(cause) | Failure::Lasting(cause) => return Err(cause),
            };
            let length = file.metadata()?.len();
            failures = if length > most { 1 } else { failures + 1 };
            most = most.max(length);
            if failures == ATTEMPTS {
                let kept = if length > 0 {
                    "; the same command will go on where it stopped"
                } else {
                    ""
                };
                return Err(cause.context(format!("it failed {ATTEMPTS} times in a row{kept}")));
            }
            let wait = wait.unwrap_or(self.pause * (1 << (failures - 1)));
            progress.aside(|| eprintln!("note: {cause:#}. Trying again in {} s.", wait.as_secs()));
            thread::sleep(wait);
        }
        progress.finish();
        Ok(())
    }
}
