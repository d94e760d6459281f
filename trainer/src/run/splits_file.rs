//! A run's `splits.csv`: where each of the user's images went.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use candor_calibration::files::spreadsheet_text;
use candor_images::near_duplicates::Hash;
use data_encoding::HEXLOWER;

use crate::data::{Dataset, SPLITS};
use crate::run::folder::SPLITS_FILE;

pub(crate) fn write(dataset: &Dataset) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["file", "label", "split", "pixel_hash"])?;
    for (name, split) in SPLITS.into_iter().zip(dataset.splits()) {
        for (origin, &label) in split.origins.iter().zip(&split.labels) {
            let [file, label] =
                [&origin.name, &dataset.classes[label]].map(|text| spreadsheet_text(text));
            csv.serialize((file, label, name, HEXLOWER.encode(&origin.hash)))?;
        }
    }
    Ok(csv.into_inner()?)
}

/// The images that a run trained or calibrated on, as far as its folder tells.
pub(crate) fn seen(run: &Path) -> HashSet<Hash> {
    let rows = csv::Reader::from_path(run.join(SPLITS_FILE)).into_iter();
    let hash = |(_, _, split, hash): (String, String, String, String)| {
        let hash = HEXLOWER.decode(hash.as_bytes()).ok()?;
        hash.try_into().ok().filter(|_| split != "test")
    };
    rows.flat_map(csv::Reader::into_deserialize)
        .flatten()
        .filter_map(hash)
        .collect()
}
