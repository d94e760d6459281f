//! The folder of images that are of none of the classes. They teach the model to refuse, and are no class themselves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_calibration::classes::class_sizes;
use candor_calibration::text::count;
use candor_images::decode::Levels;
use candor_images::folders::remove_originals;

use super::listing::{Entry, Listing};
use super::scan::{Keep, Scanned, scan};
use crate::io::image_files::{Unreadable, find_images};

pub(super) struct AnythingElse {
    folder: PathBuf,
    files: Vec<PathBuf>,
}

impl AnythingElse {
    /// `folder` is empty where the user gave none.
    pub(super) fn find(folder: &str) -> Result<Option<Self>> {
        if folder.is_empty() {
            return Ok(None);
        }
        let folder = PathBuf::from(folder);
        let list = || {
            ensure!(folder.is_dir(), "there is no such folder");
            let mut files = find_images(&folder).collect::<Result<Vec<_>>>()?;
            remove_originals(&mut files, PathBuf::clone);
            ensure!(!files.is_empty(), "the folder holds no images");
            Ok(files)
        };
        let files = list().with_context(|| format!("{} (anything else)", folder.display()))?;
        Ok(Some(Self { folder, files }))
    }

    /// Where the folder lies among the classes' folders, takes its class out of `listing`.
    pub(super) fn remove_from(&self, listing: &mut Listing) -> Result<()> {
        let folder = self.folder.canonicalize()?;
        let is_inside = |entry: &Entry| {
            let parent = Path::new(&entry.name).parent().map(Path::canonicalize);
            parent.is_some_and(|parent| parent.is_ok_and(|parent| parent.starts_with(&folder)))
        };
        for split in &mut listing.splits {
            split.retain(|entry| !is_inside(entry));
        }
        let labels = listing.splits[0].iter().map(|entry| entry.label);
        let sizes = class_sizes(labels, listing.classes.len());
        let kept = Vec::from_iter((0..sizes.len()).filter(|&class| sizes[class] > 0));
        ensure!(
            kept.len() >= 2,
            "{} holds anything else, which leaves fewer than two classes; give a folder that is apart from the classes",
            self.folder.display()
        );
        for split in &mut listing.splits {
            split.retain_mut(|entry| {
                let label = kept.binary_search(&entry.label);
                label.map(|label| entry.label = label).is_ok()
            });
        }
        listing.classes = Vec::from_iter(kept.iter().map(|&class| listing.classes[class].clone()));
        Ok(())
    }

    /// Reads the images. One that is also in a class is left out here, with a note.
    pub(super) fn read(
        self,
        classes: &mut Listing<Scanned>,
        levels: Levels,
        keep: Keep,
    ) -> Result<(Vec<Scanned>, Vec<Unreadable>)> {
        let entries = self.files.into_iter().map(|file| Entry::of_file(file, 0));
        let mut listing =
            Listing::of_one_split(classes.credit.clone(), Vec::new(), entries.collect());
        listing.set_levels(levels);
        let (Listing { splits, .. }, unreadable) = scan(listing, keep);
        let [.., mut images] = splits;
        let known = classes.splits.iter().flatten().map(|image| image.id.hash);
        let known = HashSet::<_>::from_iter(known);
        let twins = Vec::from_iter(images.extract_if(.., |image| known.contains(&image.id.hash)));
        classes.notes.extend(twins.first().map(|first| {
            format!(
                "Images of anything else that are also in a class, such as {}: {}. They count only for the class.",
                first.id.name,
                count(twins.len())
            )
        }));
        ensure!(
            !images.is_empty(),
            "{} (anything else): each of its images is unreadable, or also in a class",
            self.folder.display()
        );
        images.sort_by_key(|image| image.id.hash);
        Ok((images, unreadable))
    }
}
