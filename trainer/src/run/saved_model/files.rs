//! Reads a bundle's files from its folder or its archive, and from nowhere else.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::files::{BundleFiles, MAX_ARCHIVE_BYTES};
use candor_bundle::manifest::{MANIFEST_FILE, MAX_MANIFEST_BYTES, Manifest};

use crate::io::user_file::read_bytes;

/// Ten whole ResNet-101s in f16 are a quarter of this.
const MAX_FILE_BYTES: u64 = 4_000_000_000;

/// The manifest and the files that it lists, which have its sizes and hashes.
pub(super) fn read_checked(path: &Path) -> Result<(Manifest, BundleFiles)> {
    let files = match path.is_file() {
        true => read_archive(path)?,
        false => read_folder(path).with_context(|| path.display().to_string())?,
    };
    let check = || -> Result<_> {
        let manifest = Manifest::from_json(&files.0[MANIFEST_FILE])?;
        for name in manifest.files.keys() {
            manifest.verify(name, &files.0[name])?;
        }
        Ok(manifest)
    };
    Ok((check().with_context(|| path.display().to_string())?, files))
}

pub(crate) fn read_archive(file: &Path) -> Result<BundleFiles> {
    let read = || -> Result<_> {
        let bytes = read_bytes(file, MAX_ARCHIVE_BYTES)?;
        Ok(BundleFiles::from_archive(&bytes)?)
    };
    read().with_context(|| file.display().to_string())
}

fn read_folder(folder: &Path) -> Result<BundleFiles> {
    let json = read_manifest(folder)?;
    let mut files = BundleFiles::default();
    for name in Manifest::from_json(&json)?.files.keys() {
        files.add(name, read(folder, name, MAX_FILE_BYTES)?);
    }
    files.add(MANIFEST_FILE, json);
    Ok(files)
}

pub(crate) fn read_manifest(folder: &Path) -> Result<Vec<u8>> {
    read(folder, MANIFEST_FILE, MAX_MANIFEST_BYTES)
}

fn read(folder: &Path, name: &str, limit: u64) -> Result<Vec<u8>> {
    let contents = file_within(folder, name).and_then(|file| read_bytes(&file, limit));
    contents.with_context(|| format!("cannot read {name}"))
}

/// A bundle from someone else could otherwise link to any file of its reader's, and have it served.
pub(crate) fn file_within(folder: &Path, name: &str) -> Result<PathBuf> {
    let file = folder.join(name);
    ensure!(
        file.symlink_metadata()?.is_file(),
        "it is a link, or no plain file; copy the file itself into the bundle"
    );
    Ok(file)
}
