//! A data set as its layout gives it, before any file is decoded.

use std::path::PathBuf;

use candor_bundle::manifest::DatasetCredit;
use candor_calibration::classes::class_sizes;
use candor_calibration::probability::Fraction;
use candor_images::decode::Levels;

use super::Picture;

#[derive(Clone)]
pub(super) struct Listing<T = Entry> {
    pub(super) credit: DatasetCredit,
    pub(super) classes: Vec<String>,
    /// Train, validation, certify and test. Those that the layout lacks are empty.
    pub(super) splits: [Vec<T>; 4],
    /// Sentences on what was left out or assumed.
    pub(super) notes: Vec<String>,
    pub(super) untrained: Vec<Untrained>,
}

/// A class that only a held-out split has. Training leaves it out, and `evaluate` counts its accepted images as mistakes.
#[derive(Clone)]
pub(super) struct Untrained {
    pub(super) split: usize,
    pub(super) class: String,
    /// Where its images are, for messages.
    pub(super) place: String,
    pub(super) files: Vec<PathBuf>,
}

/// What a data set's layout tells, before its images are read.
#[derive(Clone, Copy)]
pub(crate) struct Counts {
    pub(super) classes: usize,
    /// Train, validation, certify and test. Those that the layout lacks have 0.
    pub(super) splits: [usize; 4],
    /// The shorter side of a typical image.
    pub(super) side: u32,
}

pub(super) struct Entry {
    /// What messages call it.
    pub(super) name: String,
    pub(super) picture: Picture,
    pub(super) label: usize,
}

impl Entry {
    pub(super) fn of_file(file: PathBuf, label: usize) -> Self {
        Self {
            name: file.display().to_string(),
            picture: Picture::of_file(file, Levels::OwnRange),
            label,
        }
    }
}

impl Untrained {
    pub(super) fn note(&self) -> String {
        format!(
            "{} is left out, because that class has no training images.",
            self.place
        )
    }
}

impl Listing {
    /// Images that will not be divided. They are its test split.
    pub(super) fn of_one_split(
        credit: DatasetCredit,
        classes: Vec<String>,
        entries: Vec<Entry>,
    ) -> Self {
        Self {
            credit,
            classes,
            splits: [Vec::new(), Vec::new(), Vec::new(), entries],
            notes: Vec::new(),
            untrained: Vec::new(),
        }
    }

    pub(super) fn class_sizes(&self) -> Vec<usize> {
        let labels = self.splits.iter().flatten().map(|entry| entry.label);
        class_sizes(labels, self.classes.len())
    }

    /// Keeps the first `share` of each class in each split, and at least one image.
    pub(super) fn keep_share(&mut self, share: Fraction) {
        for split in &mut self.splits {
            let sizes = class_sizes(split.iter().map(|entry| entry.label), self.classes.len());
            let mut room =
                Vec::from_iter(sizes.into_iter().map(|size| share_of(size, share.get())));
            split.retain(|entry| take_one(&mut room[entry.label]));
        }
    }
}

/// A share of so many images, and at least 1.
pub(super) fn share_of(images: usize, share: f64) -> usize {
    ((images as f64 * share).round() as usize).max(1)
}

/// Counts down, and tells whether there was room.
fn take_one(room: &mut usize) -> bool {
    room.checked_sub(1).map(|left| *room = left).is_some()
}
