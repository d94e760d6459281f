//! Makes the splits that a data set lacks, and keeps any image from lying in two.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use candor_shared::text::some_of;
use sha2::{Digest, Sha256};

use super::listing::{Listing, class_sizes, share_of, take_one};
use super::scan::Scanned;
use super::{Dataset, Split};
use crate::cache::Key;
use crate::recipe::DataRecipe;

pub(super) fn split(
    (listing, image_size): (Listing<Scanned>, u32),
    recipe: &DataRecipe,
) -> Result<Dataset> {
    let Listing {
        credit,
        classes,
        splits: [mut train, mut validation, mut certify, mut test],
    } = listing;
    // Where `val` is all that is held out, as in ImageNet, published results are on it.
    if test.is_empty() {
        test = std::mem::take(&mut validation);
    }
    if test.is_empty() {
        test = carve(&mut train, recipe.test_share.get(), classes.len());
    }
    if validation.is_empty() {
        validation = match recipe.halve_test {
            true => carve(&mut test, 0.5, classes.len()),
            false => carve(&mut train, recipe.validation_share.get(), classes.len()),
        };
    }
    if certify.is_empty() && recipe.certify_share.get() > 0.0 {
        certify = carve(&mut train, recipe.certify_share.get(), classes.len());
    }

    let mut splits = [test, certify, validation, train];
    remove_leaks(&mut splits);
    let [test, certify, validation, train] = splits.map(finish);
    for (name, split) in [
        ("training", &train),
        ("validation", &validation),
        ("test", &test),
    ] {
        ensure!(
            split.len() > 0,
            "it has too few different images to leave any for {name}{}",
            if recipe.share.get() < 1.0 {
                " at this data.share"
            } else {
                ""
            }
        );
        let sizes = class_sizes(split.labels.iter().copied(), classes.len());
        let absent = Vec::from_iter(
            classes
                .iter()
                .zip(sizes)
                .filter(|&(_, size)| size == 0)
                .map(|(class, _)| class),
        );
        if !absent.is_empty() {
            eprintln!("warning: there is no {name} image of {}", some_of(&absent));
        }
    }
    Ok(Dataset {
        credit,
        classes,
        image_size,
        train,
        validation,
        certify,
        test,
    })
}

/// Takes a share of each class out of `pool`, but never its last image.
///
/// The hashes choose, so the split is the same for every seed, layout and file name.
fn carve(pool: &mut Vec<Scanned>, share: f64, classes: usize) -> Vec<Scanned> {
    let sizes = class_sizes(pool.iter().map(|image| image.entry.label), classes);
    let mut room = Vec::from_iter(
        sizes
            .into_iter()
            .map(|size| share_of(size, share).min(size.saturating_sub(1))),
    );
    pool.sort_by_key(|image| image.hash);
    pool.extract_if(.., |image| take_one(&mut room[image.entry.label]))
        .collect()
}

/// An image stays in the first of these splits that has it.
fn remove_leaks(splits: &mut [Vec<Scanned>; 4]) {
    let mut seen = HashMap::new();
    let (mut leaks, mut conflicts) = (Vec::new(), Vec::new());
    for (split, images) in splits.iter_mut().enumerate() {
        images.retain(|Scanned { entry, hash }| {
            let (first_split, label, name) = seen
                .entry(*hash)
                .or_insert_with(|| (split, entry.label, entry.name.clone()));
            let pair = || format!("{} = {name}", entry.name);
            conflicts.extend((*label != entry.label).then(pair));
            leaks.extend((*first_split != split).then(pair));
            *first_split == split
        });
    }
    if !leaks.is_empty() {
        eprintln!(
            "warning: these images are left out, because a held-out split has them too: {}",
            some_of(&leaks)
        );
    }
    if !conflicts.is_empty() {
        eprintln!(
            "warning: these images have two labels: {}",
            some_of(&conflicts)
        );
    }
}

fn finish(images: Vec<Scanned>) -> Arc<Split> {
    let hashes = images
        .iter()
        .fold(Sha256::new(), |all, image| all.chain_update(image.hash));
    let (pictures, labels): (_, Vec<_>) = images
        .into_iter()
        .map(|image| (image.entry.picture, image.entry.label))
        .unzip();
    let key = Key::of(&(hashes.finalize().as_slice(), &labels));
    Arc::new(Split {
        pictures,
        labels,
        key,
    })
}
