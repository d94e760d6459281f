//! Runs one fit, with a checkpoint after each epoch. The same job resumes from it, or reuses its result.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use candor_nets::{Checkpoint, Device, Fit, FitSettings, Net, Precision, Random, Weights};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Run;
use crate::feed::Feed;
use crate::io::progress::{self, Progress};
use crate::run::cache::{Entry, Key};

pub(super) struct Job<'a> {
    /// It keys the network's random numbers, so renaming changes results.
    pub(super) name: &'a str,
    /// Tells jobs of the same name apart, in messages and in the cache.
    pub(super) variant: &'a str,
    /// Training and validation.
    pub(super) feeds: [&'a Feed; 2],
    pub(super) images: &'a [usize],
    pub(super) settings: FitSettings,
    /// Settings inside the network that are not among its weights, such as a dropout rate.
    pub(super) constants: &'a [f64],
    /// Epochs to keep besides the result. The last epoch stands in for any that are not reached.
    pub(super) snapshots: &'a [usize],
}

/// A trained network, rounded as a bundle will hold it.
pub(crate) struct Fitted<M> {
    pub(crate) network: M,
    /// Each epoch's mean training loss.
    pub(crate) losses: Vec<f32>,
    snapshots: Snapshots,
}

type Snapshots = BTreeMap<usize, ByteBuf>;

#[derive(Serialize, Deserialize)]
enum Saved {
    Underway(Box<Checkpoint>, Snapshots),
    Finished(Finished),
}

#[derive(Clone, Serialize, Deserialize)]
struct Finished {
    weights: ByteBuf,
    losses: Vec<f32>,
    snapshots: Snapshots,
}

impl<M: Net> Fitted<M> {
    /// `epoch` must be one of the job's snapshots.
    pub(super) fn after_epoch(&self, epoch: usize) -> Result<M> {
        Ok(self.network.copy_with(self.snapshots[&epoch].to_vec())?)
    }
}

impl Run<'_> {
    pub(super) fn fit<M: Net>(
        &self,
        job: &Job,
        build: impl FnOnce(&mut Random) -> M,
    ) -> Result<Fitted<M>> {
        let task = format!("Training {}{}", job.name, job.variant);
        let precision = self.recipe.bundle.weights;
        let mut random = Random::new(self.seed(), job.name);
        let network = build(&mut random);
        let feeds = job.feeds.map(|feed| &feed.key);
        let inputs = (
            self.seed(),
            Key::of_bytes(&network.save(Precision::F16)?),
            feeds,
            job.images,
            &job.settings,
            job.constants,
            job.snapshots,
            precision,
            // The CPU keeps its optimiser's state in other parts than a GPU does.
            self.device == Device::flex(),
        );
        let entry = self.cache.entry(&task, &inputs);

        let new_fit = || {
            Fit::new(
                network.clone(),
                job.images,
                job.settings.clone(),
                random,
                &self.device,
            )
        };
        let finished = match entry.read() {
            Some(Saved::Finished(finished)) => {
                progress::say(&task, "reused");
                Ok(finished)
            }
            Some(Saved::Underway(checkpoint, snapshots)) => {
                let fit = new_fit().resume(*checkpoint)?;
                progress::say(
                    &task,
                    &format!("resumes after epoch {}", fit.losses().len()),
                );
                run_epochs(fit, snapshots, job, precision, &task, &entry)
            }
            None => run_epochs(new_fit(), Snapshots::new(), job, precision, &task, &entry),
        };
        let Finished {
            weights,
            losses,
            snapshots,
        } = finished.with_context(|| format!("training {} failed", job.name))?;
        Ok(Fitted {
            network: network.copy_with(weights.into_vec())?,
            losses,
            snapshots,
        })
    }
}

fn run_epochs<M: Net>(
    mut fit: Fit<M>,
    mut snapshots: Snapshots,
    job: &Job,
    precision: Precision,
    task: &str,
    entry: &Entry,
) -> Result<Finished> {
    let save = |network: M| {
        network
            .save(precision)
            .map(ByteBuf::from)
            .context("the learning rate is probably too high")
    };
    let mut progress = Progress::resumed(task, fit.steps());
    while !fit.is_finished() {
        let epoch = fit.losses().len() + 1;
        fit = fit.run_epoch(job.feeds.map(Feed::labelled), |loss| {
            progress.step(epoch, loss)
        })?;
        for &wanted in job.snapshots {
            if wanted == epoch || (wanted > epoch && fit.is_finished()) {
                snapshots.insert(wanted, save(fit.current())?);
            }
        }
        entry.write(&Saved::Underway(
            Box::new(fit.checkpoint()),
            snapshots.clone(),
        ))?;
    }
    let losses = fit.losses().to_vec();
    let finished = Finished {
        weights: save(fit.finish())?,
        losses,
        snapshots,
    };
    entry.write(&Saved::Finished(finished.clone()))?;
    progress.finish();
    Ok(finished)
}
