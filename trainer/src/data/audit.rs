//! What is in a data set, and what is wrong with it.

use std::path::Path;

use anyhow::{Result, ensure};
use candor_calibration::abstention::lowest_certifiable_error;
use candor_calibration::classes::class_sizes;
use candor_calibration::probability::Fraction;
use candor_calibration::text::count;
use serde::Serialize;

use super::duplicates::Duplicates;
pub(crate) use super::duplicates::Pair;
use super::listing::Listing;
use super::reviews::roles::ReviewAudit;
use super::scan::Scanned;
use crate::io::image_files::{Unreadable, conversion};

/// A class with fewer images than this has only one or two test images.
pub(crate) const SMALL_CLASS: usize = 20;

#[derive(Clone, Serialize)]
pub(crate) struct Audit {
    pub(crate) images: SplitSizes,
    /// Set if the training images are cross-validated, in so many folds.
    pub(crate) folds: Option<usize>,
    pub(crate) classes: Vec<ClassSizes>,
    pub(crate) small_classes: Vec<String>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// Writes a JPEG beside each file whose format cannot be read.
    pub(crate) convert_command: Option<String>,
    pub(crate) conflicts: Vec<Pair>,
    /// The first file is left out, because a held-out split has the second.
    pub(crate) leaks: Vec<Pair>,
    pub(crate) duplicate_groups: Vec<Vec<String>>,
    /// The bound that the certify images would give if every answer were accepted and right.
    pub(crate) lowest_certifiable_error: f64,
    pub(crate) notes: Vec<String>,
    /// Set if any photo has been reviewed. Only spot checks then certify.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) review: Option<ReviewAudit>,
    /// Whether an earlier run tried some of the certify images, and could certify nothing.
    #[serde(skip)]
    pub(crate) is_second_attempt: bool,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct SplitSizes {
    pub(crate) train: usize,
    pub(crate) validation: usize,
    pub(crate) certify: usize,
    pub(crate) test: usize,
}

#[derive(Clone, Serialize)]
pub(crate) struct ClassSizes {
    pub(crate) class: String,
    /// Number of files that are named like images, whether they are used or not.
    pub(crate) files: usize,
    #[serde(flatten)]
    pub(crate) images: SplitSizes,
}

impl SplitSizes {
    fn new([train, validation, certify, test]: [usize; 4]) -> Self {
        Self {
            train,
            validation,
            certify,
            test,
        }
    }

    pub(crate) fn each(self) -> [usize; 4] {
        [self.train, self.validation, self.certify, self.test]
    }

    pub(crate) fn total(self) -> usize {
        self.each().iter().sum()
    }
}

impl Audit {
    pub(super) fn new(
        root: &Path,
        listing: &Listing<Scanned>,
        files: &[usize],
        unreadable: Vec<Unreadable>,
        Duplicates {
            conflicts, groups, ..
        }: Duplicates,
        leaks: Vec<Pair>,
    ) -> Self {
        let splits = listing.splits.each_ref();
        let sizes = splits
            .map(|split| class_sizes(split.iter().map(|image| image.label), listing.classes.len()));
        let classes =
            Vec::from_iter(
                listing
                    .classes
                    .iter()
                    .enumerate()
                    .map(|(label, class)| ClassSizes {
                        class: class.clone(),
                        files: files[label],
                        images: SplitSizes::new(sizes.each_ref().map(|split| split[label])),
                    }),
            );
        let small = classes
            .iter()
            .filter(|class| class.images.total() < SMALL_CLASS);
        let images = SplitSizes::new(splits.map(Vec::len));
        Self {
            images,
            folds: None,
            review: None,
            is_second_attempt: false,
            small_classes: small.map(|class| class.class.clone()).collect(),
            classes,
            convert_command: conversion::command(root, &unreadable),
            unreadable,
            conflicts,
            leaks,
            duplicate_groups: groups,
            lowest_certifiable_error: lowest_certifiable_error(images.certify),
            notes: listing.notes.clone(),
        }
    }

    /// Counts the spot checks that have no class too.
    pub(super) fn add_review(&mut self, review: ReviewAudit) {
        self.images.certify += review.certifying_without_class;
        self.lowest_certifiable_error = lowest_certifiable_error(self.images.certify);
        self.review = Some(review);
    }

    pub(crate) fn lost_spot_checks(&self) -> usize {
        self.review.as_ref().map_or(0, |review| review.lost)
    }

    pub(crate) fn files(&self) -> usize {
        let without_class = self
            .review
            .iter()
            .map(|review| review.certifying_without_class);
        self.classes
            .iter()
            .map(|class| class.files)
            .chain(without_class)
            .sum()
    }

    /// A model of the rest might never have seen what one camera takes.
    pub(crate) fn check_readable(&self, max_share: Fraction) -> Result<()> {
        const ALWAYS_SKIPPED: usize = 3;
        let unreadable = self.unreadable.len();
        let remedy = match &self.convert_command {
            Some(command) => conversion::advice(command),
            None => "Replace or remove them.".to_owned(),
        };
        ensure!(
            unreadable <= ALWAYS_SKIPPED
                || unreadable as f64 <= max_share.get() * self.files() as f64,
            "{} of its {} image files cannot be read. {remedy}\n\
             To train without them, add --set data.max_unreadable=1",
            count(unreadable),
            count(self.files())
        );
        Ok(())
    }
}
