//! How large a data set is, which is all that a forecast needs to know of it.

use anyhow::{Context, Result};
use candor_bundle::architecture::STAGES;
use candor_calibration::classes::balanced;

use super::listing::{Counts, Listing};
use super::{Dataset, Scheme, Source, sample, scan};
use crate::recipe::Recipe;

/// The sizes of a run's splits and images.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) classes: usize,
    pub(crate) train: usize,
    /// How many images one pass visits, with those of small classes repeated.
    pub(crate) visits: usize,
    pub(crate) validation: usize,
    pub(crate) certify: usize,
    pub(crate) test: usize,
    pub(crate) anything_else: usize,
    pub(crate) image_size: u32,
    pub(crate) input_size: u32,
    pub(crate) has_folds: bool,
}

impl Counts {
    /// It downloads nothing, and opens only a few images.
    pub(crate) fn of(source: &str) -> Result<Self> {
        let listing = match Source::of(source)? {
            Source::Download(archive) => return Ok(archive.counts),
            Source::Sample => sample::list(),
            Source::Folder(path) => Listing::of_folder(&path),
        };
        let listing = listing.with_context(|| source.to_owned())?;
        Ok(Self {
            classes: listing.classes.len(),
            splits: listing.splits.each_ref().map(Vec::len),
            side: scan::typical_side(&listing.splits[0]),
        })
    }
}

impl Scale {
    pub(crate) fn of(dataset: &Dataset, recipe: &Recipe) -> Self {
        let [train, validation, certify, test] = dataset.splits().map(|split| split.len());
        let classes = dataset.classes.len();
        Self {
            classes,
            train,
            visits: balanced(&dataset.train.labels, classes, recipe.data.balance.get()).len(),
            validation,
            certify,
            test,
            anything_else: dataset.anything_else.len(),
            image_size: dataset.image_size,
            input_size: dataset.input_size,
            has_folds: dataset.scheme != Scheme::FourSplits,
        }
    }

    /// About what the recipe's shares will make of these counts. It knows nothing of duplicates or reviews.
    pub(crate) fn foreseen(counts: Counts, recipe: &Recipe) -> Result<Self> {
        let data = &recipe.data;
        let part = |images: usize, share: f64| (images as f64 * share).round() as usize;
        let kept = |images: usize| part(images, data.share.get()).max(images.min(counts.classes));
        let [mut train, mut validation, mut certify, mut test] = counts.splits.map(kept);
        let input_size = recipe.input_size(train + validation + certify + test, counts.side);
        let has_folds = validation == 0
            && train <= data.cross_validate_up_to as usize
            && recipe.setting_that_needs_splits()?.is_none();
        if test == 0 {
            test = std::mem::take(&mut validation);
        }
        if data.halve_test && validation == 0 {
            validation = test / 2;
            test -= validation;
        }
        for (split, share) in [
            (&mut test, data.test_share),
            (&mut validation, data.validation_share),
            (&mut certify, data.certify_share),
        ] {
            if *split == 0 && !has_folds {
                *split = part(train, share.get());
                train -= *split;
            }
        }
        Ok(Self {
            classes: counts.classes,
            train: train.max(1),
            visits: train.max(1),
            validation,
            certify,
            test,
            anything_else: 0,
            image_size: counts.side.min(recipe.largest_size(input_size)),
            input_size,
            has_folds,
        })
    }

    /// Every image that passes the encoder.
    pub(crate) fn all(&self) -> usize {
        self.train + self.validation + self.certify + self.test + self.anything_else
    }

    /// The images that every method answers. In cross-validation, the folds answer the training images.
    pub(crate) fn answered(&self) -> usize {
        self.validation + self.certify + self.test + if self.has_folds { self.train } else { 0 }
    }

    /// Cross-validation tunes nothing, whatever the recipe says.
    pub(crate) fn frozen_stages(&self, recipe: &Recipe) -> usize {
        match self.has_folds {
            true => STAGES,
            false => recipe.frozen_stages(),
        }
    }
}
