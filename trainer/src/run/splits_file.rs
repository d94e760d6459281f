//! A run's `splits.csv`, which says where each of the user's images went, and what the next run in its folder takes from it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use candor_bundle::architecture::EncoderKind;
use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::Basis;
use candor_calibration::files::spreadsheet_text;
use candor_images::decode::{Levels, Range};
use candor_review::file::Label;
use candor_review::sorted::model_name;
use data_encoding::HEXLOWER;

use super::folder::{SPLITS_FILE, bundle_of};
use super::place::Place;
use super::saved_model::files::read_manifest;
use super::seen_images::attempts;
use crate::data::roles::{Role, RoleRow, StoredRoles};
use crate::data::{Dataset, EarlierRun};
use crate::recipe::Recipe;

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
    let trained = HashSet::<_>::from_iter(dataset.train.ids.iter().map(|image| image.hash));
    for (role, split) in Role::ALL.into_iter().zip(dataset.splits()) {
        // A spot check that counts as skipped because it trains has the row of a training image.
        let rows = split.ids.iter().zip(&split.labels);
        for (image, &label) in
            rows.filter(|(image, _)| role != Role::Certify || !trained.contains(&image.hash))
        {
            csv.serialize(RoleRow {
                file: spreadsheet_text(&image.name).into_owned(),
                label: spreadsheet_text(
                    &Label::at(label, dataset.classes.len()).name(&dataset.classes),
                )
                .into_owned(),
                split: role,
                pixel_hash: HEXLOWER.encode(&image.hash),
                origin: image.origin,
            })?;
        }
    }
    Ok(csv.into_inner()?)
}

/// What the run in this folder decided, as far as it applies to `recipe`.
pub(crate) fn earlier_run(run: &Path, recipe: &Recipe) -> Result<EarlierRun> {
    Ok(EarlierRun {
        attempts: match recipe.data.reviewed.is_empty() {
            true => HashMap::new(),
            false => attempts(&Place::Run(run.to_owned()))?,
        },
        ..decisions(run, recipe)?
    })
}

fn decisions(run: &Path, recipe: &Recipe) -> Result<EarlierRun> {
    let manifest = read_manifest(&bundle_of(run))
        .ok()
        .and_then(|json| Manifest::from_json(&json).ok());
    let Some(manifest) = manifest.filter(|_| run.join(SPLITS_FILE).exists()) else {
        return Ok(EarlierRun::default());
    };
    let now = serde_json::to_value(recipe)?;
    let is_same = |table: &str, key: &str| manifest.recipe[table][key] == now[table][key];
    if let Some(key) = SPLITTING_KEYS.iter().find(|key| !is_same("data", key)) {
        eprintln!(
            "note: data.{key} differs from the earlier run's in this folder, so the images get new roles."
        );
        return Ok(EarlierRun::default());
    }
    let is_same_data = is_same("data", "source");
    // The size that was chosen for the images is the last member's, where the first reads them at a small one.
    let encoders = &manifest.architecture.encoders;
    let encoder = &encoders[if recipe.starts_small() {
        encoders.len() - 1
    } else {
        0
    }];
    let is_same_input = match (encoder.kind, recipe.encoder_kind()) {
        (EncoderKind::Cnn { .. }, EncoderKind::Cnn { .. }) => is_same("base", "input_size"),
        (EncoderKind::Dinov2, EncoderKind::Dinov2) => {
            is_same("encoder", "size")
                && is_same("cascade", "later_members")
                && is_same("bundle", "parts")
        }
        _ => false,
    };
    Ok(EarlierRun {
        model: Some(model_name(&manifest)),
        reviewed: serde_json::from_value(manifest.recipe["data"]["reviewed"].clone())
            .unwrap_or_default(),
        attempts: HashMap::new(),
        fell_short: manifest.acceptance().abstention.is_none()
            || manifest.acceptance().basis == Basis::CrossValidation,
        anything_else: (manifest.recipe["data"]["anything_else"].as_str())
            .filter(|folder| !folder.is_empty())
            .map(String::from),
        roles: StoredRoles::read(&run.join(SPLITS_FILE)),
        range: match manifest.levels {
            // Format 1 read every image by the full range, however little of it they used.
            Levels::Fixed(range) if is_same_data && range != Range::FULL => Some(range),
            _ => None,
        },
        preprocessing: (is_same_data && is_same_input).then_some(encoder.preprocessing),
    })
}
