//! Measures one scale for all of a data set's 16-bit images.

use std::path::Path;

use candor_images::decode::{Levels, Range, histogram, is_16_bit};
use image::{ImageDecoder, ImageFormat, ImageReader};
use rayon::prelude::*;

use super::Picture;
use super::listing::Listing;
use crate::io::image_files::with_contents;

/// Number of images to measure, from all parts of the list.
const MEASURED: usize = 200;

impl Listing {
    /// There is none if no image in the training folder has 16 bits. A note says what was found.
    pub(super) fn measure_range(&mut self) -> Option<Range> {
        let files = self.splits[0]
            .par_iter()
            .filter_map(|entry| match &entry.picture {
                Picture::OnDisk(stored) => Some(stored.file.as_path()),
                Picture::InMemory(_) => None,
            });
        let files: Vec<_> = files
            .filter(|file| has_16_bits(file).unwrap_or(false))
            .collect();
        let some = files
            .par_iter()
            .step_by(files.len().div_ceil(MEASURED).max(1));
        let counts =
            some.filter_map(|file| with_contents(file, |bytes| Ok(histogram(bytes)?)).ok());
        // Each narrow image counts 1, and each other one −1.
        let votes = counts.map(|one| (if one.range() == Range::FULL { -1 } else { 1 }, one));
        let (narrow, all) = votes.reduce_with(|(a, all), (b, one)| (a + b, all.merge(&one)))?;
        let (range, [black, white]) = (all.range(), all.range().ends());
        if range != Range::FULL {
            self.notes.push(format!(
                "The 16-bit images use only part of their range, so {black} is read as black and {white} as white. The model keeps that scale."
            ));
        } else if narrow > 0 {
            self.notes.push(
                "Most 16-bit images use a small part of the range that they span together, so they lose detail. If they come from different devices, bring them to one scale.".to_owned(),
            );
        }
        Some(range)
    }

    pub(super) fn set_levels(&mut self, levels: Levels) {
        for entry in self.splits.iter_mut().flatten() {
            if let Picture::OnDisk(stored) = &mut entry.picture {
                stored.levels = levels;
            }
        }
    }
}

/// Whether an image has 16 bits, judged by its header alone.
fn has_16_bits(file: &Path) -> Option<bool> {
    let reader = ImageReader::open(file).ok()?.with_guessed_format().ok()?;
    let may_have = matches!(reader.format()?, ImageFormat::Png | ImageFormat::Tiff);
    Some(may_have && is_16_bit(reader.into_decoder().ok()?.color_type()))
}
