//! New labelled images for a trained model, whose classes are matched by name.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use candor_bundle::manifest::Manifest;
use candor_calibration::files::class_named;
use candor_calibration::text::some_of;
use candor_images::folders::held_out_folder;

use super::audit::Audit;
use super::folders::{Disk, subfolders, training_images};
use super::listing::{Entry, Listing};
use super::scan::{Keep, Scanned, scan};
use super::{SPLITS, Split, duplicates};
use crate::io::image_files::Unreadable;

/// Beyond this, pictures are read a second time.
const MEMORY_MB: u32 = 1000;

pub(crate) struct LabelledFolder {
    /// Labels count through the model's classes, and then through the unknown ones.
    pub(crate) images: Arc<Split>,
    pub(crate) unknown_classes: Vec<String>,
    /// The classes in which most images look alike.
    pub(crate) crowded: BTreeSet<usize>,
    pub(crate) audit: Audit,
}

/// From a folder for each of one or more classes, or the last held-out split of any layout that training reads.
pub(crate) fn load(folder: &Path, model: &Manifest) -> Result<LabelledFolder> {
    let mut notes = Vec::new();
    let found = list(folder, &model.classes, &mut notes);
    let (classes, entries) = found.with_context(|| folder.display().to_string())?;
    let mut listing = Listing::of_one_split(model.dataset.clone(), classes, entries);
    listing.notes = notes;
    let files = listing.class_sizes();
    let (mut listing, unreadable) = scan_for(listing, model);
    let duplicates = duplicates::group(&mut listing, true);
    let crowded = duplicates.crowded.clone();
    let audit = Audit::new(folder, &listing, &files, unreadable, duplicates, Vec::new());
    let [.., images] = listing.splits;
    Ok(LabelledFolder {
        images: Split::new(images),
        unknown_classes: listing.classes.split_off(model.classes.len()),
        crowded,
        audit,
    })
}

/// Reads the images as this model needs them.
pub(super) fn scan_for(
    mut listing: Listing,
    model: &Manifest,
) -> (Listing<Scanned>, Vec<Unreadable>) {
    listing.set_levels(model.levels);
    let keep = Keep {
        size: model.architecture.preprocessing().source_size,
        memory_mb: MEMORY_MB,
        sketches: true,
    };
    scan(listing, keep)
}

/// The `known` classes and then any others, and the images.
pub(super) fn list(
    folder: &Path,
    known: &[String],
    notes: &mut Vec<String>,
) -> Result<(Vec<String>, Vec<Entry>)> {
    let children = if folder.is_file() {
        Vec::new()
    } else {
        subfolders(folder)?
    };
    let held_out = held_out_folder(&Disk, folder);
    let is_a_class = |(name, _): &(String, _)| class_named(name, known).is_some();
    // CIFAR-100 has a class called train, so splits come first.
    let (names, mut entries) = if held_out.is_none() && children.iter().any(is_a_class) {
        training_images(folder, known, notes)?
    } else if let Ok(mut listing) = Listing::of_folder(folder) {
        let split = listing.splits.iter().rposition(|split| !split.is_empty());
        let split = split.unwrap_or_default();
        notes.append(&mut listing.notes);
        notes.extend((split > 0).then(|| format!("Only its {} split is scored.", SPLITS[split])));
        let mut entries = std::mem::take(&mut listing.splits[split]);
        for other in listing
            .untrained
            .into_iter()
            .filter(|other| other.split == split)
        {
            let label = listing.classes.len();
            entries.extend(
                other
                    .files
                    .into_iter()
                    .map(|file| Entry::of_file(file, label)),
            );
            listing.classes.push(other.class);
        }
        (listing.classes, entries)
    } else if let Some(split) = held_out {
        notes.push(format!("Only {} is scored.", split.display()));
        training_images(&split, known, notes)?
    } else {
        Default::default()
    };
    let mut classes = known.to_vec();
    let labels = Vec::from_iter(names.into_iter().map(|name| {
        class_named(&name, known).unwrap_or_else(|| {
            classes.push(name);
            classes.len() - 1
        })
    }));
    ensure!(
        labels.iter().any(|&label| label < known.len()),
        "it needs a folder of images for one or more of the model's classes ({})",
        some_of(known)
    );
    entries
        .iter_mut()
        .for_each(|entry| entry.label = labels[entry.label]);
    Ok((classes, entries))
}
