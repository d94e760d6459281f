//! Tells the spot checks that may certify a model from those that have been used.

use std::collections::HashMap;

use anyhow::Result;
use candor_bundle::integrity::Checksum;
use candor_images::near_duplicates::Hash;

use super::ReadPhoto;
use crate::data::EarlierRun;
use crate::data::roles::Origin;
use crate::data::scan::Scanned;
use crate::recipe::Recipe;

/// Whether each photo is a spot check that no model was trained or certified on, as far as its own pixels tell.
pub(super) fn which_are_new(
    photos: &[ReadPhoto],
    earlier: &EarlierRun,
    attempt: &str,
) -> Vec<bool> {
    fn model(one: &ReadPhoto) -> Option<&String> {
        one.photo
            .row
            .recorded
            .as_ref()
            .map(|recorded| &recorded.model)
    }
    // A model that accepted none of its spot checks had no threshold, so no certify image had a part in its choice.
    let mut accepts = HashMap::<_, bool>::new();
    for one in photos.iter().filter(|one| one.photo.is_spot_check()) {
        *accepts.entry(model(one)).or_default() |=
            one.photo.row.recorded.iter().any(|own| own.is_accepted);
    }
    // The last review in which each model chose doubtful photos. Only of this folder's model is it known what certified it.
    let choosers = photos.iter().filter(|one| {
        one.photo.is_doubtful
            && model(one) != earlier.model.as_ref()
            && accepts.get(&model(one)) != Some(&false)
    });
    let mut last_reviews = HashMap::<_, usize>::new();
    for (chooser, one) in choosers.filter_map(|one| Some((model(one)?, one))) {
        let last = last_reviews.entry(chooser).or_default();
        *last = one.photo.review.max(*last);
    }
    let is_new = |one: &ReadPhoto| {
        let (hash, role) = (one.image.id.hash, earlier.roles.role(one.image.id.hash));
        let is_doubtful =
            one.photo.is_doubtful || earlier.roles.origin(hash) == Some(Origin::Doubtful);
        if let Some(same) = earlier.attempts.get(attempt) {
            return same.contains(&hash);
        }
        let may_have_certified = last_reviews
            .iter()
            .any(|(&chooser, &last)| last > one.photo.review && Some(chooser) != model(one));
        (is_doubtful || role.is_none())
            && !may_have_certified
            && earlier.attempts.values().all(|used| !used.contains(&hash))
    };
    photos
        .iter()
        .map(|one| one.photo.is_spot_check() && is_new(one))
        .collect()
}

/// From the images and every setting that changes the model's answers.
pub(super) fn attempt_name<'a>(
    recipe: &Recipe,
    images: impl Iterator<Item = &'a Scanned>,
    photos: &'a [ReadPhoto],
) -> Result<String> {
    let mut settings = serde_json::to_value(recipe)?;
    for (table, key) in [
        ("data", "source"),
        ("data", "reviewed"),
        ("data", "anything_else"),
        ("data", "memory_mb"),
        ("bundle", "pictures"),
        ("bundle", "fingerprints"),
        ("report", "wrong_labels"),
    ] {
        settings[table][key].take();
    }
    let all = images.chain(photos.iter().map(|one| &one.image));
    let mut all = Vec::<(Hash, usize)>::from_iter(all.map(|image| (image.id.hash, image.label)));
    all.sort_unstable();
    all.dedup();
    Ok(format!(
        "spot-checks-{}",
        &Checksum::of(&serde_json::to_vec(&(settings, all))?).sha256[..16]
    ))
}
