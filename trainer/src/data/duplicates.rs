//! Marks the copies and repeated shots of a data set, for splitting and the audit.

use std::collections::BTreeSet;

use candor_calibration::text::some_of;
use candor_images::near_duplicates::{Groups, Hash, Sketch, Subject};
use rayon::prelude::*;
use serde::Serialize;

use super::listing::Listing;
use super::scan::Scanned;
use crate::io::progress::Progress;

#[derive(Clone)]
pub(super) struct Duplicates {
    /// The same picture under two labels.
    pub(super) conflicts: Vec<Pair>,
    /// The files of each group that has more than one.
    pub(super) groups: Vec<Vec<String>>,
    /// The classes of which too many images look alike to stay together.
    pub(super) crowded: BTreeSet<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pair {
    pub(crate) files: [String; 2],
    /// Pixel for pixel.
    pub(crate) identical: bool,
}

impl Pair {
    pub(super) fn of(images: [&Scanned; 2]) -> Self {
        Self {
            files: images.map(|image| image.id.name.clone()),
            identical: images[0].id.hash == images[1].id.hash,
        }
    }
}

/// Sets each image's `group`. Unless `near` is set, only exact copies share one.
pub(super) fn group(listing: &mut Listing<Scanned>, near: bool) -> Duplicates {
    let images = Vec::from_iter(listing.splits.iter().flatten());
    let subjects = Vec::from_iter(images.iter().map(|image| Subject {
        hash: image.id.hash,
        label: image.label,
        sketch: image.id.sketch.as_deref().filter(|_| near),
    }));
    let found = Groups::find(&subjects, listing.classes.len(), compare);
    let conflict = |pair: &[usize; 2]| Pair::of(pair.map(|image| images[image]));
    let conflicts = found.conflicts.iter().map(conflict).collect();

    if !found.crowded.is_empty() {
        let classes = Vec::from_iter(found.crowded.iter().map(|&label| &listing.classes[label]));
        listing.notes.push(format!(
            "Too many images of {} look alike to stay in one split. That is normal for a fixed camera, \
             but if they all show one object, the figures will flatter.",
            some_of(&classes)
        ));
    }
    Duplicates {
        conflicts,
        groups: mark(listing, found.members),
        crowded: found.crowded,
    }
}

/// Sets the `group` of each group's images, which are counted through all splits. Gives their names.
pub(super) fn mark(listing: &mut Listing<Scanned>, members: Vec<Vec<usize>>) -> Vec<Vec<String>> {
    let mut images = Vec::from_iter(listing.splits.iter_mut().flatten());
    let mut groups = Vec::new();
    for members in members {
        let key = key_of(members.iter().map(|&image| images[image].id.hash));
        members
            .iter()
            .for_each(|&image| images[image].id.group = key);
        groups.push(Vec::from_iter(
            members.iter().map(|&image| images[image].id.name.clone()),
        ));
    }
    groups
}

fn compare(pairs: &[[&Sketch; 2]]) -> Vec<f32> {
    let mut progress = Progress::new("Looking for near-duplicates", pairs.len());
    let mut likenesses = Vec::new();
    for batch in pairs.chunks(4096) {
        likenesses.par_extend(batch.par_iter().map(|[a, b]| a.likeness(b)));
        progress.advance(batch.len());
    }
    progress.finish();
    likenesses
}

/// The least hash, turned round, since a large group's least would sort early and so land in the test split.
fn key_of(hashes: impl Iterator<Item = Hash>) -> Hash {
    let mut least = hashes.min().unwrap_or_default();
    least.reverse();
    least
}
