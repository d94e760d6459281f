//! Tells which layout a folder has.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use candor_bundle::architecture::MAX_CLASSES;
use candor_images::folders::wrapped_folder;

use super::folders::Disk;
use super::listing::Listing;
use super::{cifar, folders, label_tables, tiny_imagenet};

impl Listing {
    /// Recognises the layout, also where unpacking has wrapped it in more folders.
    pub(super) fn of_folder(folder: &Path) -> Result<Self> {
        const MAX_WRAPPERS: usize = 3;
        ensure!(
            folder.is_dir(),
            "this is a file, not a folder; if it is an archive, unpack it first"
        );
        let (mut root, mut notes) = (folder.to_owned(), Vec::new());
        for _ in 0..=MAX_WRAPPERS {
            if let Some(listing) = cifar::list(&root)? {
                return listing.checked();
            } else if let Some(listing) = tiny_imagenet::list(&root)? {
                return listing.checked();
            } else if let Some(listing) = label_tables::list(&root, &mut notes)? {
                return listing.checked();
            }
            if folders::subfolders(&root)?.is_empty() {
                break;
            }
            let Some(inner) = wrapped_folder(&Disk, &root, &mut notes) else {
                let mut listing = folders::list(&root)?;
                listing.notes.append(&mut notes);
                return listing.checked();
            };
            root = inner;
        }
        bail!(
            "it needs a folder of images for each of two or more classes, or a metadata.csv or train.csv that gives each image's file and label, or CIFAR's binary files"
        )
    }

    fn checked(self) -> Result<Self> {
        let classes = self.classes.len();
        ensure!(
            (2..=MAX_CLASSES).contains(&classes),
            "training needs images of 2 to {MAX_CLASSES} classes, and it has {classes}{}",
            String::from_iter(self.notes.iter().take(5).map(|note| format!("\n  {note}")))
        );
        Ok(self)
    }
}
