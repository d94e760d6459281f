//! Finds and reads the images in a user's folders.

pub(crate) mod conversion;

use std::fs::{self, File, FileType};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};

use anyhow::{Context, Result, anyhow};
use candor_bundle::format::TEST_ANSWERS_FILE;
use candor_images::decode::{
    DecodeError, Levels, MAX_FILE_BYTES, check_file_size, decode_with, stated_pixels,
};
use candor_images::folders::{is_named_like_an_image, is_named_like_clutter, is_named_raw};
use image::{ImageFormat, RgbImage};
use serde::Serialize;
use walkdir::WalkDir;

use crate::io::user_file::read_bytes;

#[derive(Clone, Serialize)]
pub(crate) struct Unreadable {
    pub(crate) file: String,
    pub(crate) cause: String,
}

impl Unreadable {
    pub(crate) fn new(file: &str, error: &anyhow::Error) -> Self {
        Self {
            file: file.to_owned(),
            cause: error.root_cause().to_string(),
        }
    }
}

/// Every file under `folder` that looks like an image, in the order of their names.
pub(crate) fn find_images(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path(), entry.file_type()))
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_image(entry.path()))
                .then(|| Ok(entry.into_path())),
            Err(cause) => Some(Err(anyhow!("{cause}"))),
        })
}

/// What systems and editors leave in folders, and our own bundles, whose pictures are copies.
pub(crate) fn is_clutter(path: &Path, kind: FileType) -> bool {
    is_named_like_clutter(path.file_name().unwrap_or_default())
        || (!kind.is_file() && path.join(TEST_ANSWERS_FILE).exists())
}

/// Whether a file is an image, by its extension, or by its first bytes where it has none.
pub(crate) fn is_image(file: &Path) -> bool {
    if file.extension().is_some() {
        return is_named_like_an_image(file);
    }
    let mut start = [0; 16];
    let read = File::open(file).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && image::guess_format(&start).is_ok()
}

/// Decodes a file, and lets go of its pixels once `keep` has taken what it needs.
pub(crate) fn with_image<T>(
    file: &Path,
    levels: Levels,
    keep: impl FnOnce(&RgbImage) -> T,
) -> Result<T> {
    with_contents(file, |bytes| Ok(keep(&decode_with(bytes, levels)?)))
}

/// Reads an image file, and waits until there is memory for `decode` to hold its pixels.
pub(crate) fn with_contents<T>(file: &Path, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || -> Result<T> {
        check_file_size(fs::metadata(file)?.len())?;
        let bytes = read_bytes(file, MAX_FILE_BYTES)?;
        // Not every camera's tags say that its first picture is a thumbnail.
        if is_named_raw(file)
            && !image::guess_format(&bytes).is_ok_and(|format| format != ImageFormat::Tiff)
        {
            return Err(DecodeError::Raw.into());
        }
        let _room = Room::wait_for(stated_pixels(&bytes).unwrap_or_default());
        decode(&bytes)
    };
    read().with_context(|| file.display().to_string())
}

/// A share of the pixels that all threads together may have decoded, so that large photos take turns.
struct Room(u64);

static IN_USE: Mutex<u64> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

impl Room {
    /// Eight ordinary photos. A larger one has the room to itself.
    const ALL: u64 = 100_000_000;

    fn wait_for(pixels: u64) -> Self {
        let pixels = pixels.min(Self::ALL);
        let in_use = IN_USE.lock().expect("counting cannot panic");
        let in_use = FREED.wait_while(in_use, |in_use| *in_use + pixels > Self::ALL);
        *in_use.expect("counting cannot panic") += pixels;
        Self(pixels)
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        *IN_USE.lock().expect("counting cannot panic") -= self.0;
        FREED.notify_all();
    }
}
