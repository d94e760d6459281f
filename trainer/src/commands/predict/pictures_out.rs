//! Writes `predict`'s sorted copies and heat maps. No file is ever replaced.

use std::ffi::OsStr;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use candor_bundle::files::png;
use candor_bundle::integrity::Checksum;
use candor_bundle::response::{Decision, Response};
use candor_images::heat::Heat;
use candor_images::preprocessing::central_square;
use candor_review::sorted::FolderNames;
use image::RgbImage;

use crate::io::whole_file::unfinished_in;

const HEAT_SIDE: u32 = 448;

/// A folder for each class's accepted photos, and one for those to review.
pub(super) struct SortedFolders {
    classes: Vec<PathBuf>,
    review: PathBuf,
}

impl SortedFolders {
    pub(super) fn new(root: &Path, classes: &[String]) -> Self {
        let names = FolderNames::new(classes);
        Self {
            review: root.join(names.review),
            classes: names.classes.iter().map(|name| root.join(name)).collect(),
        }
    }

    /// Gives the copy's path.
    pub(super) fn copy(&self, file: &Path, response: &Response) -> Result<PathBuf> {
        let folder = match response.decision {
            Decision::Accepted => &self.classes[response.class],
            Decision::Review => &self.review,
        };
        let copy = || {
            add_file(
                folder,
                file.file_name().unwrap_or_default(),
                &fs::read(file)?,
                file.metadata()?.modified().ok(),
            )
        };
        copy().with_context(|| format!("cannot copy {} to {}", file.display(), folder.display()))
    }
}

/// Gives the heat map's path.
pub(super) fn write_heat(
    folder: &Path,
    file: &Path,
    photo: &RgbImage,
    heat: &Heat,
) -> Result<PathBuf> {
    let (name, picture) = (
        file.with_extension("png"),
        heat.over(&central_square(photo, HEAT_SIDE)),
    );
    let written = add_file(
        folder,
        name.file_name().unwrap_or_default(),
        &png(&picture)?,
        None,
    );
    written.with_context(|| {
        format!(
            "cannot write the heat map of {} to {}",
            file.display(),
            folder.display()
        )
    })
}

/// If another file has the name, part of the contents' hash is added to it. So a second call adds nothing.
fn add_file(
    folder: &Path,
    name: &OsStr,
    contents: &[u8],
    modified: Option<SystemTime>,
) -> Result<PathBuf> {
    let plain = folder.join(name);
    let mut other = plain.file_stem().unwrap_or_default().to_owned();
    other.push(format!("-{}", &Checksum::of(contents).sha256[..8]));
    other.extend(
        plain
            .extension()
            .into_iter()
            .flat_map(|ending| [".".as_ref(), ending]),
    );
    let mut file = unfinished_in(folder)?;
    file.write_all(contents)?;
    modified.map_or(Ok(()), |time| file.as_file().set_modified(time))?;
    let mut file = file.into_temp_path();
    for path in [plain, folder.join(&other)] {
        file = match file.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => refusal.path,
            Err(refusal) => return Err(refusal.error.into()),
        };
        let has_the_size = path
            .metadata()
            .is_ok_and(|own| own.len() == contents.len() as u64);
        if has_the_size && fs::read(&path)? == contents {
            return Ok(path);
        }
    }
    bail!(
        "other files have the names {} and {}; move one of them",
        name.display(),
        other.display()
    )
}
