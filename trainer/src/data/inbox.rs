//! New photos with no labels, for a trained model.

use std::path::PathBuf;
use std::sync::Arc;

use candor_bundle::manifest::Manifest;

use super::listing::{Entry, Listing};
use super::scan::Scanned;
use super::{Split, duplicates, labelled};
use crate::io::image_files::Unreadable;

pub(crate) struct Inbox {
    listing: Listing<Scanned>,
    /// The position of each readable photo among the files that were given.
    pub(crate) positions: Vec<usize>,
    pub(crate) unreadable: Vec<Unreadable>,
}

impl Inbox {
    pub(crate) fn read(files: &[PathBuf], model: &Manifest) -> Self {
        let entries = files
            .iter()
            .zip(0..)
            .map(|(file, position)| Entry::of_file(file.clone(), position));
        let listing = Listing::of_one_split(
            model.dataset.clone(),
            model.classes.clone(),
            entries.collect(),
        );
        let (listing, unreadable) = labelled::scan_for(listing, model);
        Self {
            positions: listing
                .splits
                .iter()
                .flatten()
                .map(|image| image.label)
                .collect(),
            listing,
            unreadable,
        }
    }

    /// Their labels mean nothing.
    pub(crate) fn images(&self) -> Arc<Split> {
        Split::new(self.listing.splits.concat())
    }

    /// The images in their groups of near-duplicates, with the model's `answers` in place of labels. Also gives the classes in which most look alike.
    pub(crate) fn grouped(&self, answers: impl Iterator<Item = usize>) -> (Arc<Split>, Vec<usize>) {
        let mut listing = self.listing.clone();
        for (image, answer) in listing.splits.iter_mut().flatten().zip(answers) {
            image.label = answer;
        }
        let crowded = duplicates::group(&mut listing, true).crowded;
        (
            Split::new(listing.splits.concat()),
            crowded.into_iter().collect(),
        )
    }
}
