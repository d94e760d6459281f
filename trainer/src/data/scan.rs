//! Decodes every image once, in parallel, to skip what is unreadable and to hash the rest.

use anyhow::{Context, Result};
use candor_shared::preprocessing::central_square;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::Picture;
use super::listing::{Entry, Listing};
use crate::progress::Progress;

pub(super) struct Scanned {
    pub(super) entry: Entry,
    /// Of the pixels as they were decoded, whatever the file's name or format.
    pub(super) hash: [u8; 32],
}

/// Also gives the data set's image size. Files stay on disk if their pixels would outgrow `memory_mb`.
pub(super) fn scan(
    listing: Listing,
    input_size: u32,
    memory_mb: u32,
) -> Result<(Listing<Scanned>, u32)> {
    let size = typical_side(&listing.splits[0])?.min(input_size);
    let images: usize = listing.splits.iter().map(Vec::len).sum();
    let fits = images as u64 * 3 * u64::from(size * size) <= u64::from(memory_mb) * 1_000_000;
    let scan_one = |mut entry: Entry| -> Result<Scanned> {
        let pixels = entry.picture.pixels()?;
        let hash =
            Sha256::new_with_prefix(pixels.width().to_le_bytes()).chain_update(pixels.as_raw());
        if fits {
            entry.picture = Picture::InMemory(central_square(&pixels, size));
        }
        Ok(Scanned {
            entry,
            hash: hash.finalize().into(),
        })
    };

    let mut progress = Progress::new("Reading the images", images);
    let mut skipped = 0;
    let splits = listing.splits.map(|entries| {
        let (mut entries, mut scanned) = (entries.into_iter().peekable(), Vec::new());
        while entries.peek().is_some() {
            let batch = Vec::from_iter(entries.by_ref().take(256));
            for result in batch.into_par_iter().map(scan_one).collect::<Vec<_>>() {
                progress.advance(1);
                match result {
                    Ok(image) => scanned.push(image),
                    Err(cause) => {
                        progress.warn(&format!("skipped {cause:#}"));
                        skipped += 1;
                    }
                }
            }
        }
        scanned
    });
    progress.finish();
    if skipped > 0 {
        eprintln!("warning: {skipped} of {images} images could not be read");
    }
    Ok((
        Listing {
            credit: listing.credit,
            classes: listing.classes,
            splits,
        },
        size,
    ))
}

/// The median shorter side, over a few images from all parts of the list.
fn typical_side(entries: &[Entry]) -> Result<u32> {
    let side = |entry: &Entry| {
        entry
            .picture
            .pixels()
            .map(|pixels| pixels.width().min(pixels.height()))
    };
    let tried: Vec<_> = entries
        .par_iter()
        .step_by(entries.len().div_ceil(64).max(1))
        .map(side)
        .collect();
    let mut sides = Vec::from_iter(tried.iter().flatten().copied());
    sides.sort_unstable();
    match (sides.get(sides.len() / 2), tried.into_iter().next()) {
        (None, Some(Err(cause))) => Err(cause).context("its training images cannot be read"),
        (median, _) => median.copied().context("it has no training images"),
    }
}
