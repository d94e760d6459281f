//! Labelled images, in splits that each have one job.

mod catalogue;
mod cifar;
mod folders;
mod listing;
mod sample;
mod scan;
mod splitting;
#[cfg(test)]
mod tests;
mod tiny_imagenet;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use candor_shared::manifest::DatasetCredit;
use candor_shared::preprocessing::central_square;
use image::RgbImage;

use crate::cache::Key;
use crate::image_files::read_image;
use crate::recipe::DataRecipe;
use listing::Listing;

pub(crate) struct Dataset {
    pub(crate) credit: DatasetCredit,
    pub(crate) classes: Vec<String>,
    /// The side that every image is brought to before it is scaled to the network's input.
    pub(crate) image_size: u32,
    /// Fits weights.
    pub(crate) train: Arc<Split>,
    /// Stops training, fits the calibrators and chooses among methods.
    pub(crate) validation: Arc<Split>,
    /// Set aside for conformal sets, whose guarantee any other use would void. It may be empty.
    pub(crate) certify: Arc<Split>,
    /// Only reports.
    pub(crate) test: Arc<Split>,
}

pub(crate) struct Split {
    pub(crate) pictures: Vec<Picture>,
    /// One for each picture.
    pub(crate) labels: Vec<usize>,
    /// Of the pixels and labels, in order.
    pub(crate) key: Key,
}

pub(crate) enum Picture {
    InMemory(RgbImage),
    OnDisk(PathBuf),
}

impl Picture {
    fn pixels(&self) -> Result<RgbImage> {
        match self {
            Self::InMemory(pixels) => Ok(pixels.clone()),
            Self::OnDisk(file) => read_image(file),
        }
    }

    pub(crate) fn square(&self, size: u32) -> Result<RgbImage> {
        Ok(central_square(&self.pixels()?, size))
    }
}

impl Split {
    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }
}

enum Source {
    Sample,
    Folder(PathBuf),
    Download(&'static catalogue::Archive<'static>),
}

impl Source {
    fn of(recipe: &DataRecipe) -> Result<Self> {
        Ok(match recipe.source.as_str() {
            sample::NAME => Self::Sample,
            path if Path::new(path).exists() => Self::Folder(path.into()),
            name => Self::Download(catalogue::named(name)?),
        })
    }
}

/// Checks that the data exists or can be downloaded, without reading it.
pub(crate) fn check_source(recipe: &DataRecipe) -> Result<()> {
    Source::of(recipe).map(drop)
}

/// Detail beyond `input_size` is of no use to the network, so it is not kept.
pub(crate) fn load(recipe: &DataRecipe, input_size: u32) -> Result<Dataset> {
    let source = &recipe.source;
    let folder = match Source::of(recipe)? {
        Source::Sample => None,
        Source::Folder(path) => Some(path),
        Source::Download(archive) => Some(archive.folder()?),
    };
    let load = || {
        let mut listing = folder
            .as_deref()
            .map_or_else(sample::list, Listing::of_folder)?;
        listing.keep_share(recipe.share);
        splitting::split(scan::scan(listing, input_size, recipe.memory_mb)?, recipe)
    };
    load().with_context(|| {
        folder
            .as_deref()
            .unwrap_or(Path::new(source))
            .display()
            .to_string()
    })
}
