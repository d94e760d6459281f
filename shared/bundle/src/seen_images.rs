//! Fingerprints of the images that a model was trained, calibrated or certified on.
//!
//! A fingerprint is the hash of an image's pixels, which finds exact copies, and a sketch, which finds near-duplicates.
//! A sketch shows the image's outlines, so a bundle holds fingerprints only if its trainer allows that.

use candor_images::near_duplicates::{Hash, Sketch};

/// The file is this line, the number of images as a little-endian u64, and then each image's hash and sketch.
const HEADER: &[u8] = b"Candor fingerprints 1\n";
const RECORD: usize = size_of::<Hash>() + Sketch::BYTES;

/// The contents of a file of these fingerprints.
pub fn write(images: &[(&Hash, &Sketch)]) -> Vec<u8> {
    let mut file = [HEADER, &(images.len() as u64).to_le_bytes()].concat();
    for (hash, sketch) in images {
        file.extend(hash.iter().copied().chain(sketch.to_bytes()));
    }
    file
}

/// Reads what [`write`] wrote. A file that was cut short gives nothing, since its last images would pass for new ones.
pub fn read(file: &[u8]) -> Option<Vec<(Hash, Sketch)>> {
    let (count, records) = file.strip_prefix(HEADER)?.split_first_chunk()?;
    let (records, rest) = records.as_chunks::<RECORD>();
    let fingerprint = |record: &[u8; RECORD]| {
        Some((
            *record.first_chunk()?,
            Sketch::from_bytes(record.last_chunk()?),
        ))
    };
    let is_whole = rest.is_empty() && records.len() as u64 == u64::from_le_bytes(*count);
    is_whole.then(|| records.iter().map(fingerprint).collect())?
}
