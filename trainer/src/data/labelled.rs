//! New labelled images for a trained model, whose classes are matched by name.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candor_shared::text::some_of;

use super::folders::{class_named, subfolders, training_images};
use super::listing::Listing;
use super::{Picture, SPLITS};

pub(crate) struct Labelled {
    pub(crate) images: Vec<Image>,
    /// The folder's classes that the model lacks.
    pub(crate) unknown_classes: Vec<String>,
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Image {
    pub(crate) name: String,
    pub(crate) picture: Picture,
    /// Among the model's classes, if it is one of them.
    pub(crate) label: Option<usize>,
}

/// A folder for each of one or more classes, or the last held-out split of any layout that training reads.
pub(crate) fn list(folder: &Path, classes: &[String]) -> Result<Labelled> {
    let list = || {
        let is_known = |(name, _): &(String, _)| class_named(name, classes).is_some();
        let mut notes = Vec::new();
        let (names, entries) = if folder.is_file() || !subfolders(folder)?.iter().any(is_known) {
            let mut listing = Listing::of_folder(folder)?;
            let split = listing.splits.iter().rposition(|split| !split.is_empty());
            let split = split.unwrap_or_default();
            notes = listing.notes;
            notes.extend(
                (split > 0).then(|| format!("Only its {} split is scored.", SPLITS[split])),
            );
            (listing.classes, std::mem::take(&mut listing.splits[split]))
        } else {
            training_images(folder, &mut notes)?
        };
        let labels = Vec::from_iter(names.iter().map(|name| class_named(name, classes)));
        ensure!(
            labels.iter().any(Option::is_some),
            "it has no images of the model's classes ({})",
            some_of(classes)
        );
        let unknown = names
            .into_iter()
            .zip(&labels)
            .filter(|(_, label)| label.is_none());
        let images = entries.into_iter().map(|entry| Image {
            name: entry.name,
            picture: entry.picture,
            label: labels[entry.label],
        });
        Ok(Labelled {
            images: images.collect(),
            unknown_classes: unknown.map(|(name, _)| name).collect(),
            notes,
        })
    };
    list().with_context(|| folder.display().to_string())
}
