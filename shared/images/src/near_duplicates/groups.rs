//! Gathers copies and repeated shots into groups, which a split or a fold then keeps whole.

use std::collections::{BTreeSet, HashMap, HashSet};

use disjoint::DisjointSet;

use super::{COPY, Hash, REPEATED_SHOT, Sketch, likely_pairs};
use candor_calibration::classes::class_sizes;

/// Above the likeness of any two different pictures.
const IDENTICAL: f32 = 2.0;

/// One of the images that are grouped.
pub struct Subject<'a> {
    pub hash: Hash,
    pub label: usize,
    /// Without a sketch, only its exact copies are found.
    pub sketch: Option<&'a Sketch>,
}

/// Images are named by their positions.
pub struct Groups {
    /// The images of each group that has more than one.
    pub members: Vec<Vec<usize>>,
    /// The same picture under two labels.
    pub conflicts: Vec<[usize; 2]>,
    /// The classes of which too many images look alike to stay together.
    pub crowded: BTreeSet<usize>,
}

/// Two images' positions, and their likeness.
type Link = ([usize; 2], f32);

impl Groups {
    /// `compare` gives each pair's likeness. That is most of the work, so its caller may share it out.
    pub fn find(
        images: &[Subject],
        classes: usize,
        compare: impl FnOnce(&[[&Sketch; 2]]) -> Vec<f32>,
    ) -> Self {
        let mut links = links(images, compare);
        let pairs = links.iter().map(|&(pair, _)| pair);
        let conflicts = pairs.filter(|&[a, b]| images[a].label != images[b].label);
        Self {
            conflicts: conflicts.collect(),
            crowded: loosen_crowds(images, classes, &mut links),
            members: joined(images.len(), &links),
        }
    }
}

fn links(images: &[Subject], compare: impl FnOnce(&[[&Sketch; 2]]) -> Vec<f32>) -> Vec<Link> {
    let (mut links, mut firsts, mut different) = (Vec::new(), HashMap::new(), Vec::new());
    for (position, image) in images.iter().enumerate() {
        match *firsts.entry(image.hash).or_insert(position) {
            first if first < position => links.push(([first, position], IDENTICAL)),
            _ => different.extend(image.sketch.map(|sketch| (position, sketch))),
        }
    }
    // In an order that no file's name can change.
    different.sort_by_key(|&(position, _)| images[position].hash);
    let (positions, sketches): (Vec<_>, Vec<_>) = different.into_iter().unzip();
    let pairs = likely_pairs(&sketches);
    let likenesses = compare(&Vec::from_iter(
        pairs.iter().map(|pair| pair.map(|at| sketches[at])),
    ));
    for (pair, likeness) in pairs.into_iter().zip(likenesses) {
        let [a, b] = pair.map(|at| positions[at]);
        // Things of two classes can look alike, so it takes more to call them the same.
        let least = match images[a].label == images[b].label {
            true => REPEATED_SHOT,
            false => COPY,
        };
        links.extend((likeness >= least).then_some(([a.min(b), a.max(b)], likeness)));
    }
    links.sort_by_key(|&(pair, _)| pair);
    links
}

/// A group with over a third of a class would leave that class out of some split, so it keeps only its closest links.
fn loosen_crowds(images: &[Subject], classes: usize, links: &mut Vec<Link>) -> BTreeSet<usize> {
    const ALWAYS_WHOLE: usize = 3;
    let sizes = class_sizes(images.iter().map(|image| image.label), classes);
    let mut crowded_classes = BTreeSet::new();
    for least in [COPY, IDENTICAL] {
        let mut in_crowds = HashSet::new();
        for members in joined(images.len(), links) {
            let mut pictures = HashMap::<usize, HashSet<Hash>>::new();
            for image in members.iter().map(|&image| &images[image]) {
                pictures.entry(image.label).or_default().insert(image.hash);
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
