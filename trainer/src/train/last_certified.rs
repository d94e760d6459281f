//! Keeps a model that has a bound when one that waits for spot checks takes its place.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::io::whole_file::write_whole;
use crate::run::folder::bundle_of;
use crate::run::place::Place;
use crate::run::saved_model::SavedModel;

/// `replaced-run` would hold it only until the next training.
pub(super) fn keep(run: &Path) -> Result<()> {
    let earlier = SavedModel::open(&bundle_of(run)).ok();
    let certified = earlier.filter(|model| model.manifest.acceptance().abstention.is_some());
    let whole = certified.and_then(|model| Some((model.all_files().ok()?, model.manifest)));
    let Some((mut files, mut manifest)) = whole else {
        return Ok(());
    };
    files.seal(&mut manifest);
    let (copy, archive) = (
        Place::Run(run.to_owned()).last_certified(),
        files.to_archive()?,
    );
    write_whole(&copy, |file| Ok(file.write_all(&archive)?))?;
    eprintln!(
        "warning: the new model has no bound, and sends every answer to review. Until it has one, use the earlier model: --model {}",
        copy.display()
    );
    Ok(())
}
