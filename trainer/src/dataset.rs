//! Labelled images, in splits that each have one job.

use candor_nets::Rows;
use candor_shared::manifest::DatasetCredit;
use candor_shared::preprocessing::Preprocessing;
use image::RgbImage;
use rayon::prelude::*;

pub(crate) struct Dataset {
    pub(crate) credit: DatasetCredit,
    pub(crate) classes: Vec<String>,
    /// The side of every image, in pixels.
    pub(crate) image_size: u32,
    /// Fits weights.
    pub(crate) train: Split,
    /// Stops training, fits the temperature and chooses among methods.
    pub(crate) validation: Split,
    /// Set aside for thresholds with guarantees, which any other use would void.
    pub(crate) certify: Split,
    /// Only reports.
    pub(crate) test: Split,
}

pub(crate) struct Split {
    pub(crate) images: Vec<RgbImage>,
    /// One for each image.
    pub(crate) labels: Vec<usize>,
}

impl Split {
    pub(crate) fn len(&self) -> usize {
        self.images.len()
    }

    /// Pairs one item for each image with that image's label.
    pub(crate) fn labelled<T>(&self, items: Vec<T>) -> Vec<(T, usize)> {
        items.into_iter().zip(self.labels.iter().copied()).collect()
    }

    pub(crate) fn input_batches(
        &self,
        preprocessing: &Preprocessing,
    ) -> impl Iterator<Item = Rows> {
        self.images.chunks(Rows::BATCH).map(|batch| {
            let input = |image| preprocessing.input(&preprocessing.view(image));
            Rows::from_iter(batch.par_iter().map(input).collect::<Vec<_>>())
        })
    }
}
