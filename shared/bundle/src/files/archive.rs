//! A bundle as one file: a zip archive of its folder.

use std::fmt::Display;
use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::BundleFiles;
use crate::format::{MANIFEST_FILE, MAX_MANIFEST_BYTES};
use crate::integrity::BundleError;
use crate::manifest::Manifest;

/// The most that an archive may hold, packed or unpacked. Three whole ResNet-101s with their pictures are half of this.
pub const MAX_ARCHIVE_BYTES: u64 = 1_000_000_000;

/// Why an archive cannot be opened. Each message reads on from the archive's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveError {
    #[error("it is not a whole zip archive ({0})")]
    Zip(String),
    #[error("it is not a model: it holds no {MANIFEST_FILE}")]
    NoManifest,
    #[error("it holds several models; choose one of its folders, unpacked")]
    SeveralManifests,
    #[error("it is larger than the limit of {} MB", MAX_ARCHIVE_BYTES / 1_000_000)]
    TooLarge,
    #[error(transparent)]
    Bundle(#[from] BundleError),
}

/// Not a `From`, which would make the zip crate's version part of our interface.
fn broken(cause: impl Display) -> ArchiveError {
    ArchiveError::Zip(cause.to_string())
}

/// Refuses an archive by its size alone, before anyone reads it.
pub fn check_archive_size(bytes: u64) -> Result<(), ArchiveError> {
    (bytes <= MAX_ARCHIVE_BYTES)
        .then_some(())
        .ok_or(ArchiveError::TooLarge)
}

impl BundleFiles {
    /// A zip archive of the files. It is not compressed, since weights and pictures gain little from that.
    pub fn to_archive(&self) -> Result<Vec<u8>, ArchiveError> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, contents) in &self.0 {
            archive.start_file(name, options).map_err(broken)?;
            archive.write_all(contents).map_err(broken)?;
        }
        Ok(archive.finish().map_err(broken)?.into_inner())
    }

    /// The outermost manifest, in whatever folder, and the files that it lists. Their hashes are still to be checked.
    pub fn from_archive(bytes: &[u8]) -> Result<Self, ArchiveError> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
        let folder = bundle_folder(archive.file_names())?;
        // An archive's own word on its sizes is not to be trusted.
        let mut read = |name: &str, most: u64| {
            let mut contents = Vec::new();
            let entry = archive.by_name(&format!("{folder}{name}"));
            entry
                .and_then(|entry| Ok(entry.take(most + 1).read_to_end(&mut contents)?))
                .map_err(|cause| BundleError::damaged(name, cause))?;
            Ok::<_, BundleError>(contents)
        };
        let json = read(MANIFEST_FILE, MAX_MANIFEST_BYTES)?;
        let listed = Manifest::from_json(&json)?.files;
        check_archive_size(
            listed
                .values()
                .map(|file| file.bytes)
                .fold(0, u64::saturating_add),
        )?;
        let mut files = Self::default();
        for (name, checksum) in listed {
            files.add(&name, read(&name, checksum.bytes)?);
        }
        files.add(MANIFEST_FILE, json);
        Ok(files)
    }
}

/// Among these paths, the folder of the outermost manifest. It is empty, or ends with a slash.
pub fn bundle_folder<'a>(names: impl Iterator<Item = &'a str>) -> Result<String, ArchiveError> {
    let folders = names.filter_map(|name| name.strip_suffix(MANIFEST_FILE));
    let folders = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
    let mut folders = Vec::from_iter(folders.map(|folder| (folder.matches('/').count(), folder)));
    candor_calibration::order::sort(&mut folders, Ord::cmp);
    match folders[..] {
        [] => Err(ArchiveError::NoManifest),
        [(depth, _), (next, _), ..] if depth == next => Err(ArchiveError::SeveralManifests),
        [(_, folder), ..] => Ok(folder.to_owned()),
    }
}
