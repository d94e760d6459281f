//! Keeps a source's rows in the cache, image by image, and computes only those that it lacks.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result};
use candor_nets::{Random, Rows};

use super::{BatchSource, Source, View};
use crate::hooks::{Event, Hooks, Key, RowId, RowStore};

/// Larger outputs of frozen stages are computed again in each epoch.
pub const MAX_OPTIONAL_BYTES: u64 = 8_000_000_000;

/// Which views of each image to store. Training draws one of them each time.
#[derive(Clone, Copy)]
pub(crate) struct Views {
    /// Whether the image as it is counts among them. Everything but training reads that view.
    pub(crate) plain: bool,
    pub(crate) augmented: usize,
    pub(crate) seed: u64,
}

impl Views {
    pub(crate) const PLAIN: Self = Self {
        plain: true,
        augmented: 0,
        seed: 0,
    };
}

impl BatchSource {
    /// The unaugmented rows, computed once. Every split that passes the same layers shares the cache's `entry`.
    pub fn stored(&self, hooks: Hooks, entry: &str, split: &str) -> Result<Self> {
        Ok(self.stored_views(hooks, entry, split, Views::PLAIN)?.0)
    }

    /// Whether these rows never vary, and are few enough to store.
    pub(crate) fn is_worth_storing(&self, hooks: Hooks, entry: &str) -> Result<bool> {
        if self.is_augmented() {
            return Ok(false);
        }
        let store = hooks
            .cache
            .map(|cache| cache.rows(entry, &self.layers))
            .transpose()?;
        let width = match store.and_then(|store| store.width()) {
            Some(width) => width,
            None => self.rows(&[0], None)?.width(),
        };
        Ok((width * size_of::<f32>()) as u64 * self.labels.len() as u64 <= MAX_OPTIONAL_BYTES)
    }

    /// Stores some views of each image. It also gives the number of images for which the cache lacked one.
    pub(crate) fn stored_views(
        &self,
        hooks: Hooks,
        entry: &str,
        split: &str,
        views: Views,
    ) -> Result<(Self, usize)> {
        let images = self.labels.len();
        let Some(cache) = hooks.cache else {
            // With nowhere to keep views, each epoch draws new ones.
            if views.augmented > 0 {
                return Ok((self.clone(), images));
            }
            let in_memory = Rc::new(self.rows(&Vec::from_iter(0..images), None)?);
            return Ok((self.with_rows(in_memory, None), images));
        };
        // This covers the augmented views too, since their key includes the layers.
        let _claim = cache.claim(entry, &self.layers)?;
        let variation = Key::of(&(&self.layers, &self.variation, views.seed));
        let mut shelves = Vec::new();
        if views.plain {
            shelves.push(Shelf::new(cache.rows(entry, &self.layers)?, 0..1));
        }
        if views.augmented > 0 {
            let store = cache.rows(&format!("{entry}, augmented"), &variation)?;
            shelves.push(Shelf::new(store, 1..1 + views.augmented as u32));
        }
        let missing = Vec::from_iter(shelves.iter().map(|shelf| self.missing(shelf)));
        hooks.start(
            &format!("{entry}, {split} images"),
            missing.iter().flatten().map(Vec::len).sum(),
        );
        for (shelf, missing) in shelves.iter_mut().zip(&missing) {
            for (view, images) in shelf.views.clone().zip(missing) {
                for batch in images.chunks(Rows::BATCH) {
                    let ids = Vec::from_iter(batch.iter().map(|&image| self.id(image, view)));
                    let stream = |id: &RowId| {
                        Random::new(
                            views.seed,
                            &format!("{entry}, view {view} of {:?}", id.image),
                        )
                    };
                    let wanted = match view {
                        0 => View::Plain,
                        _ => View::Keyed(ids.iter().map(stream).collect()),
                    };
                    shelf.store.add(&ids, &self.rows.rows(batch, wanted)?)?;
                    hooks.tell(Event::Advanced(batch.len()));
                }
            }
        }
        hooks.tell(Event::Finished);
        let computed = HashSet::<_>::from_iter(
            missing
                .iter()
                .flatten()
                .flatten()
                .map(|&image| self.hashes[image]),
        );
        let computed = self
            .hashes
            .iter()
            .filter(|&hash| computed.contains(hash))
            .count();
        let variation = (views.augmented > 0)
            .then(|| Key::of(&(variation, entry, views.plain, views.augmented)));
        Ok((
            self.with_rows(Rc::new(self.locate(shelves)?), variation),
            computed,
        ))
    }

    fn with_rows(&self, rows: Rc<dyn Source>, variation: Option<Key>) -> Self {
        Self {
            variation,
            rows,
            ..self.clone()
        }
    }

    fn id(&self, image: usize, view: u32) -> RowId {
        let image = self.hashes[image];
        RowId { image, view }
    }

    /// For each of a shelf's views, the images that it lacks. Of several copies, only the first is listed.
    fn missing(&self, shelf: &Shelf) -> Vec<Vec<usize>> {
        let mut listed = HashSet::new();
        let of_view = |view| {
            let is_missing = |&image: &usize| {
                let id = self.id(image, view);
                shelf.store.find(id).is_none() && listed.insert(id)
            };
            (0..self.labels.len()).filter(is_missing).collect()
        };
        shelf.views.clone().map(of_view).collect()
    }

    fn locate(&self, shelves: Vec<Shelf>) -> Result<StoredRows> {
        let mut views = Vec::new();
        for (number, shelf) in shelves.iter().enumerate() {
            for view in shelf.views.clone() {
                let positions =
                    (0..self.labels.len()).map(|image| shelf.store.find(self.id(image, view)));
                views.push((
                    number,
                    positions
                        .collect::<Option<_>>()
                        .context("the cache lost a row")?,
                ));
            }
        }
        Ok(StoredRows {
            width: shelves[0].store.width().context("the cache has no rows")?,
            stores: shelves.into_iter().map(|shelf| shelf.store).collect(),
            views,
        })
    }
}

/// A store, and the views that it holds. Plain views have their own, so that they outlast a change of augmentation.
struct Shelf {
    store: Box<dyn RowStore>,
    views: Range<u32>,
}

impl Shelf {
    fn new(store: Box<dyn RowStore>, views: Range<u32>) -> Self {
        Self { store, views }
    }
}

struct StoredRows {
    stores: Vec<Box<dyn RowStore>>,
    /// For each view, which store has it, and the position there of each image's row.
    views: Vec<(usize, Vec<usize>)>,
    width: usize,
}

impl Source for StoredRows {
    fn rows(&self, images: &[usize], mut view: View) -> Result<Rows> {
        let mut rows = Rows::zeros(images.len(), self.width);
        for (&image, row) in images
            .iter()
            .zip(rows.bytes_mut().chunks_mut(self.width * size_of::<f32>()))
        {
            let (store, positions) = &self.views[match &mut view {
                View::Drawn(random) if self.views.len() > 1 => {
                    (random.uniform() * self.views.len() as f64) as usize
                }
                _ => 0,
            }];
            self.stores[*store].read(positions[image], row)?;
        }
        Ok(rows)
    }
}
