//! The photos that a run trained or calibrated on, so that no bound is ever confirmed from them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candor_bundle::format::SEEN_FILE;
use candor_bundle::seen_images;
use candor_images::near_duplicates::{COPY, Hash, REPEATED_SHOT, Sketch, likely_pairs};
use rayon::prelude::*;

use super::folder::SPLITS_FILE;
use super::place::Place;
use super::saved_model::SavedModel;
use crate::data::roles::{Role, StoredRoles};
use crate::data::{Dataset, Split};
use crate::io::user_file::read_bytes;

const MAX_BYTES: u64 = 4_000_000_000;

/// The fingerprints of every image outside the test split.
pub(crate) fn write(dataset: &Dataset) -> Vec<u8> {
    of_splits(&[
        &dataset.train,
        &dataset.validation,
        &dataset.certify,
        &dataset.twins_of_certify,
        &dataset.anything_else,
    ])
}

pub(crate) fn of_splits(splits: &[&Split]) -> Vec<u8> {
    let images = splits.iter().flat_map(|split| &split.ids);
    seen_images::write(&Vec::from_iter(
        images.filter_map(|image| Some((&image.hash, image.sketch.as_deref()?))),
    ))
}

/// The images of each attempt at certifying, by the attempt's name.
pub(super) fn attempts(place: &Place) -> Result<HashMap<String, HashSet<Hash>>> {
    let named = |file: PathBuf| {
        let images = read_attempt(&file)?.into_iter().map(|(hash, _)| hash);
        Ok((
            file.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            images.collect(),
        ))
    };
    place.attempts()?.into_iter().map(named).collect()
}

fn read_attempt(file: &Path) -> Result<Vec<(Hash, Sketch)>> {
    let cause = "it is damaged, so Candor cannot tell which photos that attempt used; restore it from a copy";
    let images =
        read_bytes(file, MAX_BYTES).and_then(|bytes| seen_images::read(&bytes).context(cause));
    images.with_context(|| file.display().to_string())
}

/// The images that a model has seen, as far as its bundle, its run's folder and the attempts to certify it tell.
#[derive(Default)]
pub(crate) struct Seen {
    hashes: HashSet<Hash>,
    sketches: Vec<Sketch>,
    /// Without the training images' sketches, a photo that was saved again passes for a new one.
    is_complete: bool,
}

impl Seen {
    pub(crate) fn of(model: &SavedModel, place: &Place) -> Result<Self> {
        let of_run = |run: &Path| read_bytes(&run.join(SEEN_FILE), MAX_BYTES).ok();
        let file = match model.manifest.files.contains_key(SEEN_FILE) {
            true => Some(model.read(SEEN_FILE)?),
            false => place.run().and_then(of_run),
        };
        let mut seen = Self::default();
        seen.is_complete = file
            .and_then(|file| seen_images::read(&file))
            .map(|all| seen.add(all))
            .is_some();
        if !seen.is_complete {
            seen.add_roles(place, |role| role != Role::Test);
        }
        for attempt in place.attempts()? {
            seen.add(read_attempt(&attempt)?);
        }
        Ok(seen)
    }

    /// Counts exact copies of the run's test images as seen too.
    pub(crate) fn with_test_images(mut self, place: &Place) -> Self {
        self.add_roles(place, |role| role == Role::Test);
        self
    }

    fn add(&mut self, images: Vec<(Hash, Sketch)>) {
        for (hash, sketch) in images {
            self.hashes.insert(hash);
            self.sketches.push(sketch);
        }
    }

    fn add_roles(&mut self, place: &Place, is_seen: impl Fn(Role) -> bool) {
        let runs = place.run().into_iter();
        let roles = runs.flat_map(|run| StoredRoles::read(&run.join(SPLITS_FILE)).0);
        let seen = roles.filter(|&(_, (role, _))| is_seen(role));
        self.hashes.extend(seen.map(|(hash, _)| hash));
    }

    /// Whether an image that is not found here is known to be new.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether each image is a seen one, a copy of one, or another shot of its scene.
    ///
    /// In the `crowded` classes most images look alike, as from a fixed camera, so only copies count.
    pub(crate) fn find(&self, images: &Split, crowded: impl Fn(usize) -> bool + Sync) -> Vec<bool> {
        let own = images.ids.iter().enumerate();
        let own = own.filter_map(|(image, id)| Some((image, id.sketch.as_deref()?)));
        let (positions, mut all): (Vec<_>, Vec<_>) = own.unzip();
        all.extend(&self.sketches);
        let is_alike = |&[ours, theirs]: &[usize; 2]| {
            let is_across = ours < positions.len() && theirs >= positions.len();
            let least = || {
                if crowded(images.labels[positions[ours]]) {
                    COPY
                } else {
                    REPEATED_SHOT
                }
            };
            is_across && all[ours].likeness(all[theirs]) >= least()
        };
        let pairs = if self.sketches.is_empty() {
            Vec::new()
        } else {
            likely_pairs(&all)
        };
        let alike: Vec<_> = pairs.into_par_iter().filter(is_alike).collect();
        let alike = alike
            .into_iter()
            .map(|[ours, _]| &images.ids[positions[ours]]);
        let same = images
            .ids
            .iter()
            .filter(|id| self.hashes.contains(&id.hash));
        let groups = HashSet::<_>::from_iter(alike.chain(same).map(|id| id.group));
        images
            .ids
            .iter()
            .map(|id| groups.contains(&id.group))
            .collect()
    }
}
