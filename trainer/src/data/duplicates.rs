//! Gathers copies and repeated shots into groups, which splitting then keeps whole.

use std::collections::{BTreeSet, HashMap, HashSet};

use candor_shared::likeness::{COPY, REPEATED_SHOT, likely_pairs};
use candor_shared::text::some_of;
use disjoint::DisjointSet;
use rayon::prelude::*;
use serde::Serialize;

use super::Hash;
use super::listing::{Listing, class_sizes};
use super::scan::Scanned;
use crate::progress::Progress;

/// Above the likeness of any two different pictures.
const IDENTICAL: f32 = 2.0;

pub(super) struct Duplicates {
    /// The same picture under two labels.
    pub(super) conflicts: Vec<Pair>,
    /// The files of each group that has more than one.
    pub(super) groups: Vec<Vec<String>>,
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
            files: images.map(|image| image.origin.name.clone()),
            identical: images[0].origin.hash == images[1].origin.hash,
        }
    }
}

/// Two images' positions, and their likeness.
type Link = ([usize; 2], f32);

/// Sets each image's `group`.
pub(super) fn group(listing: &mut Listing<Scanned>) -> Duplicates {
    let mut images = Vec::from_iter(listing.splits.iter_mut().flatten());
    let mut links = links(&images);
    let conflicts = links
        .iter()
        .map(|&(pair, _)| pair.map(|image| &*images[image]))
        .filter(|[a, b]| a.label != b.label);
    let conflicts = conflicts.map(Pair::of).collect();

    let crowded = loosen_crowds(&images, listing.classes.len(), &mut links);
    if !crowded.is_empty() {
        let classes = Vec::from_iter(crowded.into_iter().map(|label| &listing.classes[label]));
        listing.notes.push(format!(
            "Too many images of {} look alike to stay in one split. That is normal for a fixed camera, \
             but if they all show one object, the figures will flatter.",
            some_of(&classes)
        ));
    }
    let mut groups = Vec::new();
    for members in joined(images.len(), &links) {
        let key = key_of(members.iter().map(|&image| images[image].origin.hash));
        members
            .iter()
            .for_each(|&image| images[image].origin.group = key);
        groups.push(Vec::from_iter(
            members
                .iter()
                .map(|&image| images[image].origin.name.clone()),
        ));
    }
    Duplicates { conflicts, groups }
}

fn links(images: &[&mut Scanned]) -> Vec<Link> {
    let (mut links, mut firsts, mut different) = (Vec::new(), HashMap::new(), Vec::new());
    for (position, image) in images.iter().enumerate() {
        match *firsts.entry(image.origin.hash).or_insert(position) {
            first if first < position => links.push(([first, position], IDENTICAL)),
            _ => different.extend(image.sketch.as_deref().map(|sketch| (position, sketch))),
        }
    }
    // In an order that no file's name can change.
    different.sort_by_key(|&(position, _)| images[position].origin.hash);
    let pairs = likely_pairs(&Vec::from_iter(different.iter().map(|&(_, sketch)| sketch)));
    let link = |pair: &[usize; 2]| {
        let [(a, ours), (b, theirs)] = pair.map(|at| different[at]);
        // Things of two classes can look alike, so it takes more to call them the same.
        let least = match images[a].label == images[b].label {
            true => REPEATED_SHOT,
            false => COPY,
        };
        let likeness = ours.likeness(theirs);
        (likeness >= least).then_some(([a.min(b), a.max(b)], likeness))
    };
    let mut progress = Progress::new("Looking for near-duplicates", pairs.len());
    for batch in pairs.chunks(4096) {
        links.par_extend(batch.par_iter().filter_map(link));
        progress.advance(batch.len());
    }
    progress.finish();
    links.sort_by_key(|&(pair, _)| pair);
    links
}

/// A group with over a third of a class would leave that class out of some split, so it keeps only its closest links.
fn loosen_crowds(
    images: &[&mut Scanned],
    classes: usize,
    links: &mut Vec<Link>,
) -> BTreeSet<usize> {
    const ALWAYS_WHOLE: usize = 3;
    let sizes = class_sizes(images.iter().map(|image| image.label), classes);
    let mut crowded_classes = BTreeSet::new();
    for least in [COPY, IDENTICAL] {
        let mut in_crowds = HashSet::new();
        for members in joined(images.len(), links) {
            let mut pictures = HashMap::<usize, HashSet<Hash>>::new();
            for image in members.iter().map(|&image| &images[image]) {
                pictures
                    .entry(image.label)
                    .or_default()
                    .insert(image.origin.hash);
            }
            pictures.retain(|&label, own| own.len() > ALWAYS_WHOLE.max(sizes[label] / 3));
            if !pictures.is_empty() {
                crowded_classes.extend(pictures.into_keys());
                in_crowds.extend(members);
            }
        }
        links.retain(|&([image, _], likeness)| likeness >= least || !in_crowds.contains(&image));
    }
    crowded_classes
}

/// The groups of two or more.
fn joined(images: usize, links: &[Link]) -> Vec<Vec<usize>> {
    let mut sets = DisjointSet::with_len(images);
    for &([a, b], _) in links {
        sets.join(a, b);
    }
    sets.sets()
        .into_iter()
        .filter(|set| set.len() > 1)
        .collect()
}

/// The least hash, turned round, since a large group's least would sort early and so land in the test split.
fn key_of(hashes: impl Iterator<Item = Hash>) -> Hash {
    let mut least = hashes.min().unwrap_or_default();
    least.reverse();
    least
}
