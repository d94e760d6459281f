//! Gives a taught model's class another name, which changes none of its answers.

use anyhow::Result;
use candor_bundle::files::BundleFiles;
use candor_bundle::format::MANIFEST_FILE;
use candor_bundle::manifest::Manifest;
use candor_protocol::teaching::{Archives, Renaming};

pub fn rename(archives: &Archives, renaming: &Renaming) -> Result<Archives> {
    let renamed = |archive: &[u8]| -> Result<_> {
        let mut files = BundleFiles::from_archive(archive)?;
        let mut manifest = Manifest::from_json(&files.0[MANIFEST_FILE])?;
        renaming.apply(&mut manifest.classes);
        renaming.apply(
            manifest
                .examples
                .iter_mut()
                .map(|example| &mut example.label),
        );
        files.seal(&mut manifest);
        Ok(files.to_archive()?)
    };
    Ok(Archives {
        with_pictures: renamed(&archives.with_pictures)?,
        without_pictures: renamed(&archives.without_pictures)?,
    })
}
