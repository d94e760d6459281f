//! Reads a bundle's files from its folder or its archive, and from nowhere else.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::files::{BundleFiles, MAX_ARCHIVE_BYTES};
use candor_bundle::format::{MANIFEST_FILE, MAX_MANIFEST_BYTES};
use candor_bundle::manifest::Manifest;

use crate::io::user_file::read_bytes;

/// Ten whole ResNet-101s in f16 are a quarter of this.
const MAX_FILE_BYTES: u64 = 4_000_000_000;

/// Where a bundle's files are.
pub(super) enum Source {
    Folder(PathBuf),
    Archive(BundleFiles),
}

impl Source {
    /// Also gives the manifest. Every file that it lists is there, and has its size.
    pub(super) fn open(path: &Path) -> Result<(Manifest, Self)> {
        let source = match path.is_file() {
            true => Self::Archive(read_archive(path)?),
            false => Self::Folder(path.to_owned()),
        };
        let check = || -> Result<_> {
            let manifest = Manifest::from_json(&source.read(MANIFEST_FILE)?)?;
            for (name, listed) in &manifest.files {
                listed.verify_size(name, source.size(name)?)?;
            }
            Ok(manifest)
        };
        Ok((check().with_context(|| path.display().to_string())?, source))
    }

    /// `name` must be the manifest's, or one that it lists.
    pub(super) fn read(&self, name: &str) -> Result<Vec<u8>> {
        match self {
            Self::Archive(files) => Ok(files.0[name].clone()),
            Self::Folder(folder) if name == MANIFEST_FILE => read_manifest(folder),
            Self::Folder(folder) => read(folder, name, MAX_FILE_BYTES),
        }
    }

    fn size(&self, name: &str) -> Result<u64> {
        match self {
            Self::Archive(files) => Ok(files.0[name].len() as u64),
            Self::Folder(folder) => file_within(folder, name)
                .and_then(|file| Ok(file.metadata()?.len()))
                .with_context(|| format!("cannot read {name}")),
        }
    }
}

pub(crate) fn read_archive(file: &Path) -> Result<BundleFiles> {
    let read = || -> Result<_> {
        let bytes = read_bytes(file, MAX_ARCHIVE_BYTES)?;
        Ok(BundleFiles::from_archive(&bytes)?)
    };
    read().with_context(|| file.display().to_string())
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
