//! Classifies pictures by one method. Those that need a later member wait until they fill a batch for it.

use std::collections::BTreeMap;

use anyhow::Result;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_images::heat::Heat;
use candor_images::preprocessing::central_square;
use candor_nets::{Rows, SteppedModel};
use futures::executor::block_on;
use image::RgbImage;
use rayon::prelude::*;

use crate::data::{Picture, Split};
use crate::io::progress::Progress;

/// The networks of a saved model that one method needs.
pub(crate) struct LoadedModel<'a> {
    networks: SteppedModel,
    manifest: &'a Manifest,
    method: Method,
}

/// The pictures that are on their way through the model, by their positions.
struct Underway {
    /// For each step, those that wait for it. The first step's list stays empty.
    waiting: Vec<Vec<(usize, RgbImage, Outputs)>>,
    finished: BTreeMap<usize, Result<Outputs>>,
}

impl<'a> LoadedModel<'a> {
    pub(super) fn new(networks: SteppedModel, manifest: &'a Manifest, method: Method) -> Self {
        Self {
            networks,
            manifest,
            method,
        }
    }

    /// The outputs for the images at these positions, which have been read once already.
    pub(crate) fn classify_all(&self, images: &Split, positions: &[usize]) -> Result<Vec<Outputs>> {
        let pictures = Vec::from_iter(positions.iter().map(|&image| &images.pictures[image]));
        let mut all = Vec::new();
        self.classify(&pictures, |_, outputs| {
            outputs.map(|outputs| all.push(outputs))
        })?;
        Ok(all)
    }

    /// Gives `each` every picture's position, in order, with its outputs or why it cannot be read.
    pub(crate) fn classify(
        &self,
        pictures: &[&Picture],
        each: impl FnMut(usize, Result<Outputs>) -> Result<()>,
    ) -> Result<()> {
        self.classify_with(Progress::new("Classifying", pictures.len()), pictures, each)
    }

    /// Which parts of a picture speak for the answer that these outputs give.
    pub(crate) fn heat(&self, picture: &RgbImage, outputs: &Outputs) -> Result<Heat> {
        let (postprocessor, side) = (
            self.manifest.postprocessor(),
            self.manifest.architecture.preprocessing().source_size,
        );
        let member = postprocessor.answering_member(outputs, self.method);
        let class = postprocessor.answer(outputs, self.method).class;
        Ok(block_on(self.networks.heat(
            &central_square(picture, side),
            member,
            class,
        ))?)
    }

    /// As [`Self::classify`], with the caller's own progress.
    pub(crate) fn classify_with(
        &self,
        mut progress: Progress,
        pictures: &[&Picture],
        mut each: impl FnMut(usize, Result<Outputs>) -> Result<()>,
    ) -> Result<()> {
        let mut next = 0;
        let mut underway = Underway {
            waiting: vec![Vec::new(); self.networks.steps()],
            finished: BTreeMap::new(),
        };
        for (first, batch) in (0..).step_by(Rows::BATCH).zip(pictures.chunks(Rows::BATCH)) {
            self.start(first, batch, &mut underway)?;
            let least = if first + batch.len() == pictures.len() {
                1
            } else {
                Rows::BATCH
            };
            for step in 1..self.networks.steps() {
                while underway.waiting[step].len() >= least {
                    self.go_on(step, &mut underway)?;
                }
            }
            progress.aside(|| {
                while let Some(outputs) = underway.finished.remove(&next) {
                    each(next, outputs)?;
                    next += 1;
                }
                anyhow::Ok(())
            })?;
            progress.advance(batch.len());
        }
        progress.finish();
        Ok(())
    }

    /// Reads a batch, whose first picture has this position, and runs the first step on it.
    fn start(&self, first: usize, batch: &[&Picture], underway: &mut Underway) -> Result<()> {
        let side = self.manifest.architecture.preprocessing().source_size;
        let read: Vec<_> = batch
            .par_iter()
            .map(|picture| picture.square(side))
            .collect();
        let (mut positions, mut squares) = (Vec::new(), Vec::new());
        for (position, square) in (first..).zip(read) {
            match square {
                Ok(square) => {
                    positions.push(position);
                    squares.push(square);
                }
                Err(cause) => drop(underway.finished.insert(position, Err(cause))),
            }
        }
        if !squares.is_empty() {
            let outputs = block_on(self.networks.start(&squares))?;
            self.sort(0, (positions, squares, outputs), underway);
        }
        Ok(())
    }

    /// Runs a later step on a batch of the pictures that wait for it.
    fn go_on(&self, step: usize, underway: &mut Underway) -> Result<()> {
        let waiting = &mut underway.waiting[step];
        let (positions, squares, mut outputs): Batch =
            waiting.drain(..waiting.len().min(Rows::BATCH)).collect();
        block_on(self.networks.extend(step, &squares, &mut outputs))?;
        self.sort(step, (positions, squares, outputs), underway);
        Ok(())
    }

    /// Finishes the pictures that `step` has settled, and has the others wait for the next.
    fn sort(&self, step: usize, (positions, squares, outputs): Batch, underway: &mut Underway) {
        for ((position, square), outputs) in positions.into_iter().zip(squares).zip(outputs) {
            match self
                .manifest
                .postprocessor()
                .can_answer(&outputs, self.method)
            {
                true => drop(underway.finished.insert(position, Ok(outputs))),
                false => underway.waiting[step + 1].push((position, square, outputs)),
            }
        }
    }
}

/// Some pictures' positions, their squares, and their outputs so far.
type Batch = (Vec<usize>, Vec<RgbImage>, Vec<Outputs>);
