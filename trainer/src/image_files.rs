//! Finds and reads the images in a user's folders.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use candor_shared::decode::{check_file_size, decode};
use image::{ImageFormat, RgbImage};
use walkdir::WalkDir;

/// Every file under `folder` that is named like an image, in the order of their names.
pub(crate) fn find_images(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.file_name()))
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_named_like_an_image(entry.path()))
                .then(|| Ok(entry.into_path())),
            Err(cause) => Some(Err(anyhow!("{cause}"))),
        })
}

/// What systems and editors leave in folders.
pub(crate) fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// Formats that we cannot read count too, so that such a photo is reported and not passed over.
pub(crate) fn is_named_like_an_image(file: &Path) -> bool {
    const OTHER_PHOTOS: [&str; 9] = [
        "heic", "heif", "jpe", "jxl", "dng", "cr2", "cr3", "nef", "arw",
    ];
    let extension = file.extension().unwrap_or_default();
    ImageFormat::from_extension(extension).is_some()
        || OTHER_PHOTOS
            .iter()
            .any(|other| extension.eq_ignore_ascii_case(other))
}

pub(crate) fn read_image(file: &Path) -> Result<RgbImage> {
    let read = || -> Result<RgbImage> {
        check_file_size(fs::metadata(file)?.len())?;
        Ok(decode(&fs::read(file)?)?)
    };
    read().with_context(|| file.display().to_string())
}
