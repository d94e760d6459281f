//! A folder for each class, perhaps inside a folder for each split.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use candor_shared::manifest::DatasetCredit;

use super::catalogue;
use super::listing::{Entry, Listing};
use crate::image_files::{find_images, is_clutter, is_named_like_an_image};

const SPLIT_NAMES: [&[&str]; 4] = [
    &["train", "training"],
    &["val", "valid", "validation"],
    &["certify"],
    &["test", "testing"],
];

pub(super) fn list(root: &Path) -> Result<Listing> {
    let folders = subfolders(root)?;
    let split_of = |name: &str| {
        SPLIT_NAMES
            .iter()
            .position(|names| names.contains(&name.to_lowercase().as_str()))
    };
    // One such name alone is a class, as "train" is beside "bus".
    let has_splits = folders
        .iter()
        .filter(|(name, _)| split_of(name).is_some())
        .count()
        > 1;
    let mut split_folders = [const { None }; 4];
    if has_splits {
        for (name, path) in &folders {
            let Some(split) = split_of(name) else {
                eprintln!(
                    "warning: {} is not named like a split, and is left out",
                    path.display()
                );
                continue;
            };
            if let Some(other) = split_folders[split].replace(path.as_path()) {
                bail!(
                    "{} and {} name the same split",
                    other.display(),
                    path.display()
                );
            }
        }
    } else {
        ensure!(
            !folders
                .iter()
                .any(|(name, path)| split_of(name) == Some(0) && has_only_folders(path)),
            "its folder of training images could be a class or a split; name that folder itself, or add a test folder"
        );
        split_folders[0] = Some(root);
    }

    let (classes, train) =
        training_images(split_folders[0].context("it has no folder called train")?)?;
    let mut splits = [train, Vec::new(), Vec::new(), Vec::new()];
    for (entries, folder) in splits.iter_mut().zip(split_folders).skip(1) {
        *entries = folder.map_or(Ok(Vec::new()), |folder| held_out_images(folder, &classes))?;
    }
    let name = root
        .canonicalize()?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let (credit, classes) =
        catalogue::imagenette(&classes).unwrap_or((DatasetCredit { name, credit: None }, classes));
    Ok(Listing {
        credit,
        classes,
        splits,
    })
}

/// The classes, in the order of their names, and their images.
pub(super) fn training_images(split: &Path) -> Result<(Vec<String>, Vec<Entry>)> {
    let (mut classes, mut entries) = (Vec::new(), Vec::new());
    for (name, files) in class_folders(split)? {
        entries.extend(
            files
                .into_iter()
                .map(|file| Entry::of_file(file, classes.len())),
        );
        classes.push(name);
    }
    Ok((classes, entries))
}

/// Classes are matched by name, so one that a split lacks shifts no label.
pub(super) fn held_out_images(split: &Path, classes: &[String]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (name, files) in class_folders(split)? {
        let exactly = classes.iter().position(|class| *class == name);
        match exactly.or_else(|| {
            classes
                .iter()
                .position(|class| class.to_lowercase() == name.to_lowercase())
        }) {
            Some(label) => {
                entries.extend(files.into_iter().map(|file| Entry::of_file(file, label)))
            }
            None => eprintln!(
                "warning: {} is left out, because that class has no training images",
                split.join(name).display()
            ),
        }
    }
    Ok(entries)
}

fn class_folders(split: &Path) -> Result<Vec<(String, Vec<PathBuf>)>> {
    if let loose @ 1.. = loose_images(split)? {
        eprintln!(
            "warning: {} has images in no class folder, which are left out: {loose}",
            split.display()
        );
    }
    let mut classes = Vec::new();
    for (name, folder) in subfolders(split)? {
        let files = find_images(&folder).filter_map(|file| {
            file.map_err(|cause| eprintln!("warning: skipped: {cause}"))
                .ok()
        });
        match Vec::from_iter(files) {
            files if files.is_empty() => eprintln!(
                "warning: {} holds no images, and is left out",
                folder.display()
            ),
            files => classes.push((name, files)),
        }
    }
    Ok(classes)
}

/// Each one's name and path, in the order of their names.
pub(super) fn subfolders(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let named = |path: PathBuf| {
        (
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            path,
        )
    };
    Ok(children(folder)?
        .into_iter()
        .filter(|path| path.is_dir())
        .map(named)
        .collect())
}

fn loose_images(folder: &Path) -> Result<usize> {
    Ok(children(folder)?
        .iter()
        .filter(|path| is_named_like_an_image(path) && path.is_file())
        .count())
}

fn has_only_folders(folder: &Path) -> bool {
    loose_images(folder).is_ok_and(|images| images == 0)
        && subfolders(folder).is_ok_and(|folders| folders.len() > 1)
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = Vec::from_iter(
        entries
            .iter()
            .filter(|entry| !is_clutter(&entry.file_name()))
            .map(fs::DirEntry::path),
    );
    paths.sort();
    Ok(paths)
}
