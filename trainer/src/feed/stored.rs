//! Keeps a feed's rows in the run's cache, and reads them back a batch at a time.
//!
//! They are always on disk, so memory does not grow with the data. The system caches what fits.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::rc::Rc;

use anyhow::{Context, Result};
use candor_nets::{Examples, Random, ReadError, Rows};
use serde::Serialize;

use super::Feed;
use crate::io::progress::Progress;
use crate::run::cache::{Cache, Entry, Key};

/// Larger outputs of frozen stages are computed again in each epoch.
const MAX_OPTIONAL_BYTES: usize = 8_000_000_000;

/// How many views of each image to store.
#[derive(Clone, Copy, Serialize)]
pub(crate) enum Views {
    /// For training alone.
    Augmented(usize),
    /// The first is the image as it is, which is what everything but training reads.
    PlainFirst(usize),
}

impl Feed {
    /// The unaugmented rows, computed once.
    pub(crate) fn stored(&self, cache: &Cache, task: &str) -> Result<Self> {
        self.store(cache, task, Views::PlainFirst(1), None)
    }

    /// The same rows, stored if they never vary and are not too many.
    pub(crate) fn stored_if_it_pays(&self, cache: &Cache, task: &str) -> Result<Self> {
        let pays = !self.is_augmented && self.row_bytes()? * self.split.len() <= MAX_OPTIONAL_BYTES;
        if pays {
            self.stored(cache, task)
        } else {
            Ok(self.clone())
        }
    }

    /// Some views of each image. Training draws one of them each time.
    pub(crate) fn stored_views(
        &self,
        cache: &Cache,
        task: &str,
        views: Views,
        seed: u64,
    ) -> Result<Self> {
        let key = Key::of(&(&self.key, views, seed, task));
        Self {
            key,
            ..self.clone()
        }
        .store(cache, task, views, Some(Random::new(seed, task)))
    }

    fn store(
        &self,
        cache: &Cache,
        task: &str,
        views: Views,
        mut random: Option<Random>,
    ) -> Result<Self> {
        let (views, plain) = match views {
            Views::Augmented(views) => (views, 0),
            Views::PlainFirst(views) => (views, 1),
        };
        let (entry, images, row_bytes) = (
            cache.entry(task, &self.key),
            self.split.len(),
            self.row_bytes()?,
        );
        let open = || RowFile::open(&entry, [views, images, row_bytes]);
        if open().is_none() {
            let mut progress = Progress::new(task, views * images);
            entry.create(|file| {
                for view in 0..views {
                    for batch in Rows::batches(images) {
                        let training = random.as_mut().filter(|_| view >= plain);
                        file.write_all(self.rows(&batch, training)?.bytes())?;
                        progress.advance(batch.len());
                    }
                }
                Ok(())
            })?;
            progress.finish();
        }
        let file = open().context("the run's cache changed while it was in use")?;
        Ok(Self {
            is_augmented: views > 1,
            examples: Rc::new(file),
            ..self.clone()
        })
    }

    fn row_bytes(&self) -> Result<usize> {
        Ok(self.rows(&[0], None)?.bytes().len())
    }
}

/// Every image's first view, then every image's second, and so on.
struct RowFile {
    file: File,
    start: u64,
    views: usize,
    images: usize,
    row_bytes: usize,
}

impl RowFile {
    fn open(entry: &Entry, [views, images, row_bytes]: [usize; 3]) -> Option<Self> {
        let mut file = entry.open()?;
        let start = file.stream_position().ok()?;
        let is_whole = file.metadata().ok()?.len() == start + (views * images * row_bytes) as u64;
        is_whole.then_some(Self {
            file,
            start,
            views,
            images,
            row_bytes,
        })
    }
}

impl Examples for RowFile {
    fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows, ReadError> {
        let mut random = training.filter(|_| self.views > 1);
        let mut rows = Rows::zeros(images.len(), self.row_bytes / size_of::<f32>());
        for (image, row) in images
            .iter()
            .zip(rows.bytes_mut().chunks_mut(self.row_bytes))
        {
            let view = random
                .as_mut()
                .map_or(0, |random| (random.uniform() * self.views as f64) as usize);
            let mut file = &self.file;
            file.seek(SeekFrom::Start(
                self.start + ((view * self.images + image) * self.row_bytes) as u64,
            ))?;
            file.read_exact(row)?;
        }
        Ok(rows)
    }
}
