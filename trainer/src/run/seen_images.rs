//! The photos that a run trained or calibrated on, so that no bound is ever confirmed from them.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use candor_bundle::format::SEEN_FILE;
use candor_bundle::seen_images;
use candor_images::near_duplicates::{COPY, Hash, REPEATED_SHOT, Sketch, likely_pairs};
use rayon::prelude::*;

use super::folder::{BUNDLE, SPLITS_FILE};
use super::saved_model::SavedModel;
use crate::data::roles::{Role, StoredRoles};
use crate::data::{Dataset, Split};
use crate::io::user_file::read_bytes;

const MAX_BYTES: u64 = 4_000_000_000;

/// The fingerprints of every image outside the test split.
pub(crate) fn write(dataset: &Dataset) -> Vec<u8> {
    let splits = [&dataset.train, &dataset.validation, &dataset.certify];
    let images = splits.into_iter().flat_map(|split| &split.ids);
    seen_images::write(&Vec::from_iter(
        images.filter_map(|image| Some((&image.hash, image.sketch.as_deref()?))),
    ))
}

/// The images that a model has seen, as far as its bundle or its run's folder tells.
pub(crate) struct Seen {
    hashes: HashSet<Hash>,
    /// Without them, a photo that was saved again passes for a new one.
    sketches: Option<Vec<Sketch>>,
}

impl Seen {
    /// `path` is what the user named the model by.
    pub(crate) fn of(model: &SavedModel, path: &Path) -> Result<Self> {
        // A model may be named by its bundle, within the run's folder.
        let path = &path.canonicalize().unwrap_or_default();
        let run = path
            .parent()
            .filter(|_| path.ends_with(BUNDLE))
            .unwrap_or(path);
        let file = match model.manifest.files.contains_key(SEEN_FILE) {
            true => model.read(SEEN_FILE)?,
            false => read_bytes(&run.join(SEEN_FILE), MAX_BYTES).unwrap_or_default(),
        };
        Ok(match seen_images::read(&file) {
            Some(fingerprints) => {
                let (hashes, sketches) = fingerprints.into_iter().unzip();
                let sketches = Some(sketches);
                Self { hashes, sketches }
            }
            None => {
                let roles = StoredRoles::read(&run.join(SPLITS_FILE)).0.into_iter();
                let seen = roles.filter(|(_, (role, _))| *role != Role::Test);
                let hashes = seen.map(|(hash, _)| hash).collect();
                Self {
                    hashes,
                    sketches: None,
                }
            }
        })
    }

    /// Whether an image that is not found here is known to be new.
    pub(crate) fn is_complete(&self) -> bool {
        self.sketches.is_some()
    }

    /// Whether each image is a seen one, a copy of one, or another shot of its scene.
    ///
    /// In the `crowded` classes most images look alike, as from a fixed camera, so only copies count.
    pub(crate) fn find(&self, images: &Split, crowded: impl Fn(usize) -> bool + Sync) -> Vec<bool> {
        let own = images.ids.iter().enumerate();
        let own = own.filter_map(|(image, id)| Some((image, id.sketch.as_deref()?)));
        let (positions, mut all): (Vec<_>, Vec<_>) = own.unzip();
        all.extend(self.sketches.iter().flatten());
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
        let pairs = if self.is_complete() {
            likely_pairs(&all)
        } else {
            Vec::new()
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
