//! A run's `splits.csv`, which says where each of the user's images went.

use std::path::Path;

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_calibration::files::spreadsheet_text;
use data_encoding::HEXLOWER;

use super::folder::{SPLITS_FILE, bundle_of};
use super::saved_model::files::read_manifest;
use crate::data::Dataset;
use crate::data::roles::{Role, RoleRow, StoredRoles};
use crate::recipe::DataRecipe;

/// The keys of a recipe's `data` that decide the splits.
const SPLITTING_KEYS: [&str; 6] = [
    "share",
    "test_share",
    "validation_share",
    "certify_share",
    "halve_test",
    "group_near_duplicates",
];

pub(crate) fn write(dataset: &Dataset) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for (role, split) in Role::ALL.into_iter().zip(dataset.splits()) {
        for (image, &label) in split.ids.iter().zip(&split.labels) {
            csv.serialize(RoleRow {
                file: spreadsheet_text(&image.name).into_owned(),
                label: spreadsheet_text(&dataset.classes[label]).into_owned(),
                split: role,
                pixel_hash: HEXLOWER.encode(&image.hash),
                origin: image.origin,
            })?;
        }
    }
    Ok(csv.into_inner()?)
}

/// The roles from the run that this folder holds. There are none if `recipe` asks for other splits than that run's did.
pub(crate) fn roles_to_keep(run: &Path, recipe: &DataRecipe) -> Result<StoredRoles> {
    let manifest = read_manifest(&bundle_of(run))
        .ok()
        .and_then(|json| Manifest::from_json(&json).ok());
    let Some(manifest) = manifest.filter(|_| run.join(SPLITS_FILE).exists()) else {
        return Ok(StoredRoles::default());
    };
    let (earlier, now) = (&manifest.recipe["data"], serde_json::to_value(recipe)?);
    if let Some(key) = SPLITTING_KEYS.iter().find(|&key| earlier[key] != now[key]) {
        eprintln!(
            "note: data.{key} differs from the earlier run's in this folder, so the images get new roles."
        );
        return Ok(StoredRoles::default());
    }
    Ok(StoredRoles::read(&run.join(SPLITS_FILE)))
}
