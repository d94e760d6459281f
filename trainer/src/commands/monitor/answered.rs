//! What the watched model makes of some files.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_review::sorted::Sorted;

use crate::data::Split;
use crate::data::inbox::Inbox;
use crate::io::image_files::Unreadable;
use crate::run::saved_model::LoadedModel;
use crate::run::seen_images::Seen;

pub(super) struct Watched<'a> {
    pub(super) manifest: &'a Manifest,
    pub(super) model: LoadedModel<'a>,
    pub(super) seen: Seen,
}

/// All but the last have one entry for each readable file.
pub(super) struct Answered {
    pub(super) images: Arc<Split>,
    /// Among the files that were given.
    pub(super) positions: Vec<usize>,
    pub(super) sorted: Vec<Sorted>,
    pub(super) is_seen: Vec<bool>,
    pub(super) unreadable: Vec<Unreadable>,
}

impl Watched<'_> {
    pub(super) fn answer(&self, files: &[PathBuf]) -> Result<Answered> {
        let (inbox, mut sorted) = (Inbox::read(files, self.manifest), Vec::new());
        self.model
            .classify(&Vec::from_iter(&inbox.images().pictures), |_, outputs| {
                sorted.push(Sorted::new(self.manifest, &outputs?));
                Ok(())
            })?;
        let (images, crowded) = inbox.grouped(sorted.iter().map(|one| one.observation.answer));
        Ok(Answered {
            is_seen: self.seen.find(&images, |class| crowded.contains(&class)),
            images,
            positions: inbox.positions,
            sorted,
            unreadable: inbox.unreadable,
        })
    }
}
