//! Writes `predict`'s sorted copies and heat maps. No file is ever replaced.

use std::collections::HashSet;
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
use image::RgbImage;
use unicode_normalization::UnicodeNormalization;

use crate::io::whole_file::unfinished_in;
use crate::io::wording::file_name;

const REVIEW: &str = "review";
const HEAT_SIDE: u32 = 448;
/// With a number after it, the name of a folder stays within the 255 bytes that systems allow.
const MAX_FOLDER_CHARACTERS: usize = 60;

/// A folder for each class's accepted photos, and one for those to review.
pub(super) struct SortedFolders {
    classes: Vec<PathBuf>,
    review: PathBuf,
}

impl SortedFolders {
    /// Two classes never share a folder, even where a disk ignores letter case.
    pub(super) fn new(root: &Path, classes: &[String]) -> Self {
        let mut taken = HashSet::new();
        let mut folder = |class: &str| {
            let plain = folder_name(class);
            let mut names = [plain.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{plain} ({number})")));
            let name =
                names.find(|name| taken.insert(name.to_lowercase().nfc().collect::<String>()));
            root.join(name.unwrap_or_default())
        };
        Self {
            review: folder(REVIEW),
            classes: classes.iter().map(|class| folder(class)).collect(),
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

/// The class's own name, unless some system would read it as a path or hide it.
fn folder_name(class: &str) -> String {
    let is_odd = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    let name = match class.contains(is_odd) || class.trim_matches(['.', ' ']) != class {
        true => file_name(class),
        false => class.to_owned(),
    };
    match name.is_empty() {
        true => "class".to_owned(),
        false => name.chars().take(MAX_FOLDER_CHARACTERS).collect(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_gets_a_folder_of_its_own_inside_the_root() {
        let classes =
            ["crème brûlée", "Review", "../up", "up", "..", "cat", "CAT"].map(str::to_owned);
        let folders = SortedFolders::new(Path::new("out"), &classes);
        let expected = [
            "crème brûlée",
            "Review (2)",
            "up",
            "up (2)",
            "class",
            "cat",
            "CAT (2)",
        ];
        assert_eq!(
            folders.classes,
            expected.map(|name| Path::new("out").join(name))
        );
        assert_eq!(folders.review, Path::new("out/review"));
    }
}
