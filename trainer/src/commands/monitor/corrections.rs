//! Writes probabilities that are corrected for the classes' new shares.

use std::path::Path;

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_review::monitor::{Baseline, Monitoring, NewPhoto};

use crate::io::whole_file::write_whole;

/// Gives a sentence on what was done.
pub(super) fn write(
    file: &Path,
    manifest: &Manifest,
    monitoring: &Monitoring,
    baseline: &Baseline,
    photos: &[NewPhoto],
) -> Result<String> {
    match monitoring.corrected(manifest, baseline, photos) {
        Ok(predictions) => {
            write_whole(file, |to| Ok(predictions.write_csv(to)?))?;
            Ok(format!(
                "The corrected probabilities are in {}. {}",
                file.display(),
                Monitoring::AFTER_CORRECTING
            ))
        }
        Err(cause) => Ok(format!("{} was not written. {cause}", file.display())),
    }
}
