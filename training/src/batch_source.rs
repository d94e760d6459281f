//! What a network reads for each image of a split: its pixels, or what earlier layers made of them.

mod stored;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use candor_images::augmentation::{Augmentation, Jitter};
use candor_images::near_duplicates::Hash;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{
    Device, Encoder, Examples, Frozen, LabelledExamples, Net, Precision, Random, ReadError, Rows,
    Weights,
};
use image::RgbImage;
use rayon::prelude::*;

use crate::hooks::{Event, Hooks, Key};
pub use stored::MAX_OPTIONAL_BYTES;
pub(crate) use stored::Views;

/// Labelled pictures, which may be in memory or on disk.
pub trait Images: Send + Sync {
    /// Each image's true class.
    fn labels(&self) -> &[usize];

    /// The hash of one image's pixels.
    fn hash(&self, image: usize) -> Hash;

    /// The positions of the images in each group of copies or near-duplicates. An image that has none is a group by itself.
    fn groups(&self) -> Vec<Vec<usize>>;

    /// Whether an image was picked because a model doubted it. It is no fair draw, so no fold is tested on it. In its group it comes last.
    fn only_trains(&self, _image: usize) -> bool {
        false
    }

    /// The square in the middle of one image, scaled to `side`.
    fn square(&self, image: usize, side: u32) -> Result<RgbImage>;
}

/// Layers that training leaves as they are.
pub struct FrozenLayers {
    weights: Key,
    network: Rc<Frozen>,
    parameters: usize,
}

impl FrozenLayers {
    /// `network` must have been rounded to the precision that it is stored in.
    pub fn of(network: &impl Net, device: &Device) -> Result<Self> {
        Ok(Self {
            weights: Key::of_bytes(&network.save(Precision::F16)?),
            network: network.frozen(device).into(),
            parameters: network.parameters(),
        })
    }

    pub(crate) fn of_encoder(encoder: &dyn Encoder, device: &Device) -> Result<Self> {
        Ok(Self {
            weights: Key::of_bytes(&encoder.save(Precision::F16)?),
            network: encoder.frozen(device).into(),
            parameters: encoder.parameters(),
        })
    }

    /// Number of parameters in these layers.
    pub fn parameters(&self) -> usize {
        self.parameters
    }
}

/// Gives a row of numbers for each image, a batch at a time. It computes them on request, unless they have been stored.
#[derive(Clone)]
pub struct BatchSource {
    labels: Rc<[usize]>,
    hashes: Rc<[Hash]>,
    /// Identifies the preprocessing and the layers that an image passes.
    layers: Key,
    /// Identifies the augmentation, if training sees other rows each time.
    variation: Option<Key>,
    rows: Rc<dyn Source>,
}

/// Which view of each image is asked for.
enum View<'a> {
    Plain,
    /// Any view, as training draws it.
    Drawn(&'a mut Random),
    /// The one that these random numbers give, with a stream for each image.
    Keyed(Vec<Random>),
}

trait Source {
    fn rows(&self, images: &[usize], view: View) -> Result<Rows>;
}

impl BatchSource {
    /// The images' preprocessed pixels.
    pub fn of_images(
        images: &Arc<dyn Images>,
        preprocessing: Preprocessing,
        augmentation: &[Augmentation],
    ) -> Self {
        let labels = images.labels();
        Self {
            labels: labels.into(),
            hashes: (0..labels.len()).map(|image| images.hash(image)).collect(),
            layers: Key::of(&preprocessing),
            variation: (!augmentation.is_empty()).then(|| Key::of(&augmentation)),
            rows: Rc::new(Pixels {
                images: images.clone(),
                preprocessing,
                augmentation: augmentation.to_vec(),
            }),
        }
    }

    /// Rows that are known already. They have no hashes, so no cache may be used with them.
    pub(crate) fn of_rows(rows: Rows, labels: &[usize]) -> Self {
        Self {
            labels: labels.into(),
            hashes: Rc::default(),
            layers: Key::of(&()),
            variation: None,
            rows: Rc::new(rows),
        }
    }

    /// What `layers` make of these rows. Layers without weights change nothing.
    pub fn through(&self, layers: &FrozenLayers) -> Self {
        if layers.parameters == 0 {
            return self.clone();
        }
        Self {
            layers: Key::of(&(&self.layers, &layers.weights)),
            rows: Rc::new(Through {
                source: self.rows.clone(),
                network: layers.network.clone(),
            }),
            ..self.clone()
        }
    }

    /// Each image's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Whether training sees other rows each time.
    pub fn is_augmented(&self) -> bool {
        self.variation.is_some()
    }

    /// The rows of some images. `training` supplies augmentation's draws.
    pub fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows> {
        self.rows
            .rows(images, training.map_or(View::Plain, View::Drawn))
    }

    /// Maps every row, unaugmented and in order, a batch at a time.
    pub fn collect<T>(
        &self,
        hooks: Hooks,
        task: &str,
        mut map: impl FnMut(Rows) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        in_batches(hooks, task, self.labels.len(), |batch| {
            map(self.rows(batch, None)?)
        })
    }

    /// Every row, unaugmented and in order.
    pub(crate) fn in_memory(&self, hooks: Hooks) -> Result<Rows> {
        let copy = |rows: Rows| Ok(rows.iter().map(<[f32]>::to_vec).collect());
        Ok(Rows::from_iter(self.collect(
            hooks,
            "Reading the features",
            copy,
        )?))
    }

    /// Identifies every row and label.
    pub(crate) fn key(&self) -> Key {
        let images = Key::of_bytes(self.hashes.as_flattened());
        Key::of(&(images, &*self.labels, &self.layers, &self.variation))
    }

    pub(crate) fn labelled(&self) -> LabelledExamples<'_> {
        LabelledExamples {
            examples: self,
            labels: &self.labels,
        }
    }
}

/// Does a task for so many images, a batch at a time, and tells of its progress.
pub(crate) fn in_batches<T>(
    hooks: Hooks,
    task: &str,
    images: usize,
    mut work: impl FnMut(&[usize]) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    hooks.start(task, images);
    let mut all = Vec::new();
    for batch in Rows::batches(images) {
        all.extend(work(&batch)?);
        hooks.tell(Event::Advanced(batch.len()));
    }
    hooks.tell(Event::Finished);
    Ok(all)
}

impl Examples for BatchSource {
    fn rows(&self, images: &[usize], training: Option<&mut Random>) -> Result<Rows, ReadError> {
        Ok(self.rows(images, training)?)
    }
}

impl Source for Rows {
    fn rows(&self, images: &[usize], _: View) -> Result<Rows> {
        Ok(self.select(images))
    }
}

struct Pixels {
    images: Arc<dyn Images>,
    preprocessing: Preprocessing,
    augmentation: Vec<Augmentation>,
}

impl Source for Pixels {
    fn rows(&self, images: &[usize], view: View) -> Result<Rows> {
        let (preprocessing, side) = (self.preprocessing, self.preprocessing.source_size);
        let draw =
            |random: &mut Random| Some(Jitter::draw(&self.augmentation, side, || random.uniform()));
        // Drawn before the work is shared out, so that the threads' timing cannot matter.
        let jitters: Vec<_> = match view {
            View::Drawn(random) if !self.augmentation.is_empty() => {
                images.iter().map(|_| draw(random)).collect()
            }
            View::Keyed(mut streams) => streams.iter_mut().map(draw).collect(),
            _ => images.iter().map(|_| None).collect(),
        };
        let input = |(&image, jitter): (&usize, Option<Jitter>)| -> Result<Vec<f32>> {
            let square = self.images.square(image, side)?;
            let square = jitter.map(|jitter| jitter.apply(&square)).unwrap_or(square);
            Ok(preprocessing.input(&preprocessing.view(&square)))
        };
        let inputs: Result<Vec<_>> = images.par_iter().zip(jitters).map(input).collect();
        Ok(Rows::from_iter(inputs?))
    }
}

struct Through {
    source: Rc<dyn Source>,
    network: Rc<Frozen>,
}

impl Source for Through {
    fn rows(&self, images: &[usize], view: View) -> Result<Rows> {
        Ok(self.network.apply(self.source.rows(images, view)?))
    }
}
