//! Which files `predict` is asked about: those in its arguments' folders, and those named on standard input.

use std::io::{BufRead, BufReader, Read, stdin};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use candor_images::folders::remove_originals;
use candor_nets::Rows;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::io::image_files::{conversion, find_images};

/// Far above the longest path on any system.
const MAX_LINE_BYTES: u64 = 100_000;

/// A named file is always tried. In a folder, only what is named like an image is, and nothing that an earlier call wrote to `outputs`.
pub(super) fn image_files(path: &Path, outputs: &[&Path]) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let within = |folder: &&Path| {
        let inner = folder
            .canonicalize()
            .ok()?
            .strip_prefix(path.canonicalize().ok()?)
            .ok()?
            .to_owned();
        inner.parent().map(|_| path.join(&inner))
    };
    let written = Vec::from_iter(outputs.iter().filter_map(within));
    let (mut files, mut faults) = (Vec::new(), Vec::new());
    for found in find_images(path) {
        match found {
            Ok(file) if written.iter().any(|folder| file.starts_with(folder)) => {}
            Ok(file) => files.push(file),
            fault => faults.push(fault),
        }
    }
    if let Some(note) = conversion::note_on_originals(remove_originals(&mut files, PathBuf::clone))
    {
        eprintln!("note: {note}");
    }
    if files.is_empty() && faults.is_empty() {
        faults.push(Err(anyhow!(
            "{}: the folder holds no images",
            path.display()
        )));
    }
    faults
        .into_iter()
        .chain(files.into_iter().map(Ok))
        .collect()
}

/// Waits for one path at a time, and gives it with any others that have arrived. So a long list is classified in batches.
pub(super) fn standard_input() -> impl Iterator<Item = Result<Vec<PathBuf>>> {
    let (sender, receiver) = sync_channel(Rows::BATCH);
    let mut reader = Some(thread::spawn(move || send_lines(&sender)));
    std::iter::from_fn(move || match receiver.recv() {
        Ok(first) => Some(Ok([first]
            .into_iter()
            .chain(receiver.try_iter().take(Rows::BATCH - 1))
            .collect())),
        Err(_) => reader
            .take()?
            .join()
            .expect("reading does not panic")
            .context("standard input")
            .err()
            .map(Err),
    })
}

fn send_lines(sender: &SyncSender<PathBuf>) -> Result<()> {
    let mut text = BufReader::new(
        DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(stdin()),
    );
    loop {
        let mut line = Vec::new();

        let length = text
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)?;
        // Of the image formats, only PNG has a line break before its first zero.
        ensure!(
            !line.contains(&0) && !line.starts_with(b"\x89PNG") && (length as u64) < MAX_LINE_BYTES,
            "it holds something other than lines of text. Give the paths of photos, one a line, and not their contents"
        );
        if length == 0 || path_in(&line).is_some_and(|path| sender.send(path).is_err()) {
            return Ok(());
        }
    }
}

/// Spaces and quotes around a path are dropped, unless they are part of a file's name. A blank line has no path.
fn path_in(line: &[u8]) -> Option<PathBuf> {
    let exact = of_bytes(line.strip_suffix(b"\n").unwrap_or(line));
    let trimmed = match line.trim_ascii() {
        [] => return None,
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] | inner => inner,
    };
    Some(if exact.exists() {
        exact
    } else {
        of_bytes(trimmed)
    })
}

fn of_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
