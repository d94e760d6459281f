//! An image's pixels, or the file to read them from.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use candor_images::decode::Levels;
use candor_images::near_duplicates::{Hash, hash_of};
use candor_images::preprocessing::central_square;
use image::RgbImage;

use crate::io::image_files::with_image;

#[derive(Clone)]
pub(crate) enum Picture {
    InMemory(Arc<RgbImage>),
    OnDisk(ImageFile),
}

#[derive(Clone)]
pub(crate) struct ImageFile {
    pub(super) file: PathBuf,
    pub(super) levels: Levels,
    /// Of its pixels, once they have been read. The run's cache is keyed by it.
    pub(super) hash: Option<Hash>,
}

impl From<RgbImage> for Picture {
    fn from(pixels: RgbImage) -> Self {
        Self::InMemory(pixels.into())
    }
}

impl Picture {
    pub(crate) fn of_file(file: PathBuf, levels: Levels) -> Self {
        let hash = None;
        Self::OnDisk(ImageFile { file, levels, hash })
    }

    /// The full picture is in memory only while `keep` runs.
    pub(crate) fn with<T>(&self, keep: impl FnOnce(&RgbImage) -> T) -> Result<T> {
        match self {
            Self::InMemory(pixels) => Ok(keep(pixels)),
            Self::OnDisk(ImageFile { file, levels, hash }) => {
                with_image(file, *levels, |pixels| {
                    ensure!(
                        hash.is_none_or(|hash| hash == hash_of(pixels)),
                        "{} changed while Candor was using it; leave the images as they are, and run the command again",
                        file.display()
                    );
                    Ok(keep(pixels))
                })?
            }
        }
    }

    pub(crate) fn square(&self, size: u32) -> Result<RgbImage> {
        self.with(|pixels| central_square(pixels, size))
    }

    /// From now on, reading fails if the file holds other pixels than these.
    pub(super) fn pinned_to(mut self, hash: Hash) -> Self {
        if let Self::OnDisk(stored) = &mut self {
            stored.hash = Some(hash);
        }
        self
    }
}
