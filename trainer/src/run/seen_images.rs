//! The photos that a run trained or calibrated on, so that no bound is ever confirmed from them.

use std::collections::HashSet;
use std::path::Path;

use candor_images::near_duplicates::{COPY, Hash, REPEATED_SHOT, Sketch, likely_pairs};
use rayon::prelude::*;

use crate::data::{Dataset, Split};
use crate::io::user_file::read_bytes;
use crate::run::folder::{BUNDLE, SEEN_FILE};
use crate::run::splits_file;

/// A run's `SEEN_FILE` is this line, and then a sketch of each image.
const HEADER: &[u8] = b"Candor sketches 1\n";
const MAX_BYTES: u64 = 4_000_000_000;

pub(crate) fn write(dataset: &Dataset) -> Vec<u8> {
    let splits = [&dataset.train, &dataset.validation, &dataset.certify];
    let origins = splits.into_iter().flat_map(|split| &split.origins);
    let sketches = origins.filter_map(|origin| origin.sketch.as_deref());
    HEADER
        .iter()
        .copied()
        .chain(sketches.flat_map(Sketch::to_bytes))
        .collect()
}

/// As far as a run's folder tells.
pub(crate) struct Seen {
    hashes: HashSet<Hash>,
    /// Without them, a photo that was saved again passes for a new one.
    sketches: Option<Vec<Sketch>>,
}

impl Seen {
    pub(crate) fn of_run(run: &Path) -> Self {
        // A model may be named by its bundle, within the run's folder.
        let run = &run.canonicalize().unwrap_or_default();
        let run = run
            .parent()
            .filter(|_| run.ends_with(BUNDLE))
            .unwrap_or(run);
        let bytes = read_bytes(&run.join(SEEN_FILE), MAX_BYTES).unwrap_or_default();
        let hashes = splits_file::seen(run);
        let sketches = match bytes.strip_prefix(HEADER).map(<[u8]>::as_chunks) {
            // A file that was cut short would let its last photos pass.
            Some((sketches @ [_, ..], [])) if sketches.len() >= hashes.len() => {
                Some(sketches.iter().map(Sketch::from_bytes).collect())
            }
            _ => None,
        };
        Self { hashes, sketches }
    }

    /// Whether an image that is not found here is known to be new.
    pub(crate) fn is_complete(&self) -> bool {
        self.sketches.is_some()
    }

    /// Whether each image is a seen one, a copy of one, or another shot of its scene.
    ///
    /// In the `crowded` classes most images look alike, as from a fixed camera, so only copies count.
    pub(crate) fn find(&self, images: &Split, crowded: impl Fn(usize) -> bool + Sync) -> Vec<bool> {
        let own = images.origins.iter().enumerate();
        let own = own.filter_map(|(image, origin)| Some((image, origin.sketch.as_deref()?)));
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
            .map(|[ours, _]| &images.origins[positions[ours]]);
        let same = images
            .origins
            .iter()
            .filter(|origin| self.hashes.contains(&origin.hash));
        let groups = HashSet::<_>::from_iter(alike.chain(same).map(|origin| origin.group));
        images
            .origins
            .iter()
            .map(|origin| groups.contains(&origin.group))
            .collect()
    }
}
