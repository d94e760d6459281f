//! A folder for each class, perhaps inside a folder for each split.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use candor_bundle::manifest::DatasetCredit;
use candor_calibration::files::{class_named, folded};
use candor_calibration::text::count;
use candor_images::folders::{Layout, Tree, named_like_no_class, note_on_hidden, remove_originals};

use super::catalogue;
use super::listing::{Entry, Listing, Untrained};
use crate::io::image_files::{conversion, find_images, is_clutter, is_image};

/// The folders on disk.
pub(super) struct Disk;

impl Tree for Disk {
    fn subfolders(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        subfolders(folder).unwrap_or_default()
    }

    fn has_loose_images(&self, folder: &Path) -> bool {
        loose_images(folder).is_ok_and(|images| images > 0)
    }
}

pub(super) fn list(root: &Path) -> Result<Listing> {
    let mut notes = Vec::new();
    let layout = Layout::of(&Disk, root, &mut notes)?;
    let (classes, train) = training_images(&layout.train, &[], &mut notes)?;
    let [validation, certify, _] = &layout.held_out;
    [validation, certify]
        .into_iter()
        .flatten()
        .try_for_each(|folder| check_sorted(folder))?;
    let (mut splits, mut untrained) = ([train, Vec::new(), Vec::new(), Vec::new()], Vec::new());
    for (split, folder) in (1..).zip(&layout.held_out) {
        if let Some(folder) = folder {
            let (entries, others) = held_out_images(folder, split, &classes, &mut notes)?;
            splits[split] = entries;
            untrained.extend(others);
        }
    }
    let (credit, classes) = catalogue::imagenette(&classes).unwrap_or((own_credit(root)?, classes));
    Ok(Listing {
        credit,
        classes,
        splits,
        notes,
        untrained,
    })
}

pub(super) fn own_credit(root: &Path) -> Result<DatasetCredit> {
    let name = root
        .canonicalize()?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok(DatasetCredit { name, credit: None })
}

/// Loose test images are usual, and have no labels. Loose validation images do, and must not be passed over.
fn check_sorted(split: &Path) -> Result<()> {
    let loose = loose_images(split)?;
    ensure!(
        loose == 0 || !subfolders(split)?.is_empty(),
        "{} holds {} images in no class folder, so their labels are unknown. Sort them into a folder for each class, \
         named as the training folders are, or move that folder away to go without it. \
         ImageNet's labels are in LOC_val_solution.csv or its devkit, and the script valprep.sh sorts by them",
        split.display(),
        count(loose)
    );
    Ok(())
}

/// The classes, in the order of their names, and their images. A `known` class is one whatever its name.
pub(super) fn training_images(
    split: &Path,
    known: &[String],
    notes: &mut Vec<String>,
) -> Result<(Vec<String>, Vec<Entry>)> {
    let (mut classes, mut entries, mut spellings) = (Vec::new(), Vec::new(), HashMap::new());
    let folders = class_folders(split, notes)?;
    let names = Vec::from_iter(folders.iter().map(|(name, _)| name.as_str()));
    let no_classes = Vec::from_iter(named_like_no_class(&names).into_iter().map(str::to_owned));
    for (name, files) in folders {
        if no_classes.contains(&name) && class_named(&name, known).is_none() {
            notes.push(format!(
                "{} is named like a folder of test or unlabelled images, and is left out. If it is a class, rename it. If it is a split, move the class folders beside it into a folder train.",
                split.join(name).display()
            ));
            continue;
        }
        entries.extend(
            files
                .into_iter()
                .map(|file| Entry::of_file(file, classes.len())),
        );
        if let Some(other) = spellings.insert(folded(&name), name.clone()) {
            notes.push(format!(
                "{other} and {name} count as two classes. If they are one, merge their folders."
            ));
        }
        classes.push(name);
    }
    Ok((classes, entries))
}

/// Classes are matched by name, so one that a split lacks shifts no label.
pub(super) fn held_out_images(
    folder: &Path,
    split: usize,
    classes: &[String],
    notes: &mut Vec<String>,
) -> Result<(Vec<Entry>, Vec<Untrained>)> {
    let (mut entries, mut untrained) = (Vec::new(), Vec::new());
    for (class, files) in class_folders(folder, notes)? {
        match class_named(&class, classes) {
            Some(label) => {
                entries.extend(files.into_iter().map(|file| Entry::of_file(file, label)))
            }
            None => {
                let place = folder.join(&class).display().to_string();
                untrained.push(Untrained {
                    split,
                    class,
                    place,
                    files,
                });
            }
        }
    }
    Ok((entries, untrained))
}

fn class_folders(split: &Path, notes: &mut Vec<String>) -> Result<Vec<(String, Vec<PathBuf>)>> {
    if let loose @ 1.. = loose_images(split)? {
        notes.push(format!(
            "{} has images in no class folder, which are left out: {loose}.",
            split.display()
        ));
    }
    for link in children(split)?.iter().filter(|path| !path.exists()) {
        notes.push(format!(
            "{} is a link to nothing, and is left out.",
            link.display()
        ));
    }
    for entry in fs::read_dir(split)?.flatten() {
        let folder = entry.path();
        notes.extend(note_on_hidden(&folder).filter(|_| Disk.has_loose_images(&folder)));
    }
    let (mut classes, mut originals) = (Vec::new(), 0);
    for (name, folder) in subfolders(split)? {
        let files = find_images(&folder).filter_map(|file| {
            file.map_err(|cause| notes.push(format!("Skipped: {cause}.")))
                .ok()
        });
        let mut files = Vec::from_iter(files);
        originals += remove_originals(&mut files, PathBuf::clone);
        match files.is_empty() {
            true => notes.push(format!(
                "{} holds no images, and is left out.",
                folder.display()
            )),
            false => classes.push((name, files)),
        }
    }
    notes.extend(conversion::note_on_originals(originals));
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
        .filter(|path| path.is_file() && is_image(path))
        .count())
}

pub(super) fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let with_kind = |entry: io::Result<fs::DirEntry>| {
        entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))
    };
    let entries =
        fs::read_dir(folder).and_then(|all| all.map(with_kind).collect::<io::Result<Vec<_>>>());
    let entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = Vec::from_iter(
        entries
            .into_iter()
            .filter(|(path, kind)| !is_clutter(path, *kind))
            .map(|(path, _)| path),
    );
    paths.sort();
    Ok(paths)
}
