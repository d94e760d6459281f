//! Decodes every image once, in parallel, to skip what is unreadable and to hash the rest.

use std::sync::Arc;

use candor_images::near_duplicates::{Sketch, hash_of};
use candor_images::preprocessing::{Preprocessing, central_square};
use rayon::prelude::*;

use super::listing::{Entry, Listing};
use super::roles::Origin;
use super::{ImageId, Picture};
use crate::io::image_files::Unreadable;
use crate::io::progress::Progress;

#[derive(Clone)]
pub(super) struct Scanned {
    pub(super) picture: Picture,
    pub(super) label: usize,
    pub(super) id: ImageId,
}

/// Pictures are shrunk to `size`, or stay on disk if even those would outgrow `memory_mb`.
#[derive(Clone, Copy)]
pub(super) struct Keep {
    pub(super) size: u32,
    pub(super) memory_mb: u32,
    pub(super) sketches: bool,
}

pub(super) fn scan(
    listing: Listing,
    Keep {
        size,
        memory_mb,
        sketches,
    }: Keep,
) -> (Listing<Scanned>, Vec<Unreadable>) {
    let images: usize = listing.splits.iter().map(Vec::len).sum();
    let fits = images as u64 * 3 * u64::from(size * size) <= u64::from(memory_mb) * 1_000_000;
    let scan_one = |Entry {
                        name,
                        picture,
                        label,
                    }| {
        let kept = picture.with(|pixels| {
            let sketch = sketches.then(|| Sketch::of(pixels));
            let square = fits.then(|| central_square(pixels, size));
            (hash_of(pixels), sketch, square)
        });
        let (hash, sketch, square) = kept.map_err(|error| Unreadable::new(&name, &error))?;
        Ok(Scanned {
            picture: square.map_or(picture.pinned_to(hash), Picture::from),
            label,
            id: ImageId {
                name,
                hash,
                group: hash,
                sketch: sketch.map(Arc::new),
                origin: Origin::Given,
            },
        })
    };

    let mut progress = Progress::new("Reading the images", images);
    let mut unreadable = Vec::new();
    let splits = listing.splits.map(|entries| {
        let (mut entries, mut scanned) = (entries.into_iter().peekable(), Vec::new());
        while entries.peek().is_some() {
            let batch = Vec::from_iter(entries.by_ref().take(64));
            for result in batch.into_par_iter().map(scan_one).collect::<Vec<_>>() {
                progress.advance(1);
                match result {
                    Ok(image) => scanned.push(image),
                    Err(file) => unreadable.push(file),
                }
            }
        }
        scanned
    });
    progress.finish();
    let Listing {
        credit,
        classes,
        notes,
        ..
    } = listing;
    (
        Listing {
            credit,
            classes,
            splits,
            notes,
            untrained: Vec::new(),
        },
        unreadable,
    )
}

/// The median shorter side, over a few images from all parts of the list.
pub(super) fn typical_side(entries: &[Entry]) -> u32 {
    let side = |entry: &Entry| {
        let side = entry
            .picture
            .with(|pixels| pixels.width().min(pixels.height()));
        side.ok()
    };
    let some = entries
        .par_iter()
        .step_by(entries.len().div_ceil(64).max(1));
    let mut sides: Vec<_> = some.filter_map(side).collect();
    sides.sort_unstable();
    let median = sides.get(sides.len() / 2).copied();
    median.unwrap_or(Preprocessing::MAX_SIZE)
}
