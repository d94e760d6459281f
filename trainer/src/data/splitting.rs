//! Makes the splits that a data set lacks, and keeps any group of images from lying in two.

use std::collections::{HashMap, HashSet};

use candor_calibration::classes::class_sizes;

use super::duplicates::Pair;
use super::listing::{Listing, share_of};
use super::scan::Scanned;
use crate::recipe::DataRecipe;

const CERTIFY_SHARE_OF_VALIDATION: f64 = 0.6;

/// Gives each image that was left out, with the one that a held-out split keeps in its place.
pub(super) fn split(listing: &mut Listing<Scanned>, recipe: &DataRecipe) -> Vec<Pair> {
    let classes = listing.classes.len();
    let [train, validation, certify, test] = &mut listing.splits;
    let (is_own, wants_certify) = (
        super::is_own(&listing.credit),
        certify.is_empty() && recipe.certify_share.get() > 0.0,
    );
    let mut note = |note: &str| listing.notes.extend(is_own.then(|| note.to_owned()));
    // Whoever splits by hand may have a reason, such as many views of each object, so certify follows their split.
    if is_own && wants_certify && !validation.is_empty() && !test.is_empty() {
        *certify = carve(validation, CERTIFY_SHARE_OF_VALIDATION, classes);
    }
    if wants_certify && !certify.is_empty() {
        note("It has no certify folder, so most of its validation images are the certify split.");
    } else if wants_certify && validation.len() + test.len() > 0 {
        note(
            "Its certify images come from its train folder. If that holds several views or altered copies of one object, \
             the error bound will not hold: give it a certify folder, or a test folder and a val folder of some size.",
        );
    }
    // Where `val` is all that is held out, as in ImageNet, published results are on it.
    if test.is_empty() && !validation.is_empty() {
        *test = std::mem::take(validation);
        note("It has no test folder, so its validation images are the test split.");
    }
    if test.is_empty() {
        *test = carve(train, recipe.test_share.get(), classes);
    }
    if validation.is_empty() {
        *validation = match recipe.halve_test {
            true => carve(test, 0.5, classes),
            false => carve(train, recipe.validation_share.get(), classes),
        };
    }
    if wants_certify && certify.is_empty() {
        *certify = carve(train, recipe.certify_share.get(), classes);
    }
    let leaks = remove_leaks([test, certify, validation, train]);
    // The guarantees count each certify image as a draw of its own.
    let mut groups = HashSet::new();
    certify.retain(|image| groups.insert(image.origin.group));
    leaks
}

/// Takes whole groups out of `pool` until it has a share of each class, but never a class's last image.
///
/// The hashes choose, so the split is the same for every seed, layout and file name.
fn carve(pool: &mut Vec<Scanned>, share: f64, classes: usize) -> Vec<Scanned> {
    let mut left = class_sizes(pool.iter().map(|image| image.label), classes);
    let goals = Vec::from_iter(
        left.iter()
            .map(|&size| size.saturating_sub(share_of(size, share))),
    );
    pool.sort_by_key(|image| (image.origin.group, image.origin.hash));
    let mut taken = HashSet::new();
    for group in pool.chunk_by(|a, b| a.origin.group == b.origin.group) {
        let labels = || group.iter().map(|image| image.label);
        if labels().all(|label| left[label] <= goals[label]) {
            continue;
        }
        labels().for_each(|label| left[label] -= 1);
        if labels().all(|label| left[label] > 0) {
            taken.insert(group[0].origin.group);
        } else {
            labels().for_each(|label| left[label] += 1);
        }
    }
    pool.extract_if(.., |image| taken.contains(&image.origin.group))
        .collect()
}

/// A group stays in the first of these splits that has any of it.
fn remove_leaks(mut splits: [&mut Vec<Scanned>; 4]) -> Vec<Pair> {
    let mut leaks = Vec::new();
    for later in 1..splits.len() {
        let (kept, rest) = splits.split_at_mut(later);
        // By an image's own hash as well, so that an exact copy is named where there is one.
        let twins = HashMap::<_, _>::from_iter(
            kept.iter()
                .flat_map(|split| split.iter())
                .flat_map(|image| [image.origin.group, image.origin.hash].map(|key| (key, image))),
        );
        rest[0].retain(|image| {
            let twin = twins
                .get(&image.origin.hash)
                .or(twins.get(&image.origin.group));
            leaks.extend(twin.map(|&twin| Pair::of([image, twin])));
            twin.is_none()
        });
    }
    leaks
}
