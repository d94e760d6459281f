//! What a network reads for each image of a split: its pixels, or what earlier networks made of them.

mod stored;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use candor_images::augmentation::{Augmentation, Jitter};
use candor_images::preprocessing::Preprocessing;
use candor_nets::{
    Device, Examples, Frozen, Labelled, Net, Precision, Random, ReadError, Rows, Weights,
};
use rayon::prelude::*;

use crate::data::Split;
use crate::io::progress::Progress;
use crate::run::cache::Key;
pub(crate) use stored::Views;

/// Computes its rows when they are asked for, unless it has been stored.
#[derive(Clone)]
pub(crate) struct Feed {
    pub(crate) key: Key,
    pub(crate) split: Arc<Split>,
    /// Whether training sees other rows each time.
    pub(crate) is_augmented: bool,
    examples: Rc<dyn Examples>,
}

impl Feed {
    pub(crate) fn of_images(
        split: &Arc<Split>,
        preprocessing: Preprocessing,
        augmentation: &[Augmentation],
    ) -> Self {
        Self {
            key: Key::of(&(&split.key, preprocessing, augmentation)),
            split: split.clone(),
            is_augmented: !augmentation.is_empty(),
            examples: Rc::new(Images {
                split: split.clone(),
                preprocessing,
                augmentation: augmentation.to_vec(),
            }),
        }
    }

    /// What a frozen, rounded network makes of these rows.
    pub(crate) fn through(&self, network: &impl Net, device: &Device) -> Result<Self> {
        Ok(Self {
            key: Key::of(&(&self.key, Key::of_bytes(&network.save(Precision::F16)?))),
            examples: Rc::new(Through {
                source: self.examples.clone(),
                network: network.frozen(device),
            }),
            ..self.clone()
        })
    }

    pub(crate) fn labelled(&self) -> Labelled<'_> {
        Labelled {
            examples: &*self.examples,
            labels: &self.split.labels,
        }
    }

    /// Maps every row, unaugmented and in order, a batch at a time.
    pub(crate) fn collect<T>(
        &self,
        task: &str,
        mut map: impl FnMut(Rows) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut progress = Progress::new(task, self.split.len());
        let mut all = Vec::new();
        for batch in Rows::batches(self.split.len()) {
            all.extend(map(self.rows(&batch, None)?)?);
            progress.advance(batch.len());
        }
        progress.finish();
        Ok(all)
    }

    pub(crate) fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows> {
        self.examples
            .rows(images, training)
            .map_err(|cause| anyhow!(cause))
    }
}

struct Images {
    split: Arc<Split>,
    preprocessing: Preprocessing,
    augmentation: Vec<Augmentation>,
}

impl Examples for Images {
    fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows, ReadError> {
        let Self {
            split,
            preprocessing,
            augmentation,
        } = self;
        let size = preprocessing.source_size;
        let mut random = training.filter(|_| !augmentation.is_empty());
        // Drawn before the work is shared out, so that the threads' timing cannot matter.
        let mut draw = |random: &mut Random| Jitter::draw(augmentation, size, || random.uniform());
        let jitters = Vec::from_iter(images.iter().map(|_| random.as_deref_mut().map(&mut draw)));
        let input = |(&image, jitter): (&usize, Option<Jitter>)| -> Result<Vec<f32>> {
            let square = split.pictures[image].square(size)?;
            let square = jitter.map(|jitter| jitter.apply(&square)).unwrap_or(square);
            Ok(preprocessing.input(&preprocessing.view(&square)))
        };
        let inputs: Result<Vec<_>> = images.par_iter().zip(jitters).map(input).collect();
        Ok(Rows::from_iter(inputs?))
    }
}

struct Through {
    source: Rc<dyn Examples>,
    network: Frozen,
}

impl Examples for Through {
    fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows, ReadError> {
        Ok(self.network.apply(self.source.rows(images, training)?))
    }
}
