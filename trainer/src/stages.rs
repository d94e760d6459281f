//! The stages of training. The slow ones are cached, and none fits or chooses anything on a test image.

pub(crate) mod base;
pub(crate) mod calibration;
pub(crate) mod cascade;
pub(crate) mod classic;
mod fitting;
pub(crate) mod forecast;
pub(crate) mod heads;
pub(crate) mod suspects;
pub(crate) mod sweep;

use anyhow::{Context, Result};
use candor_bundle::architecture::Architecture;
use candor_calibration::classes::balanced;
use candor_calibration::metrics::BinCount;
use candor_calibration::probability::{Answer, Probabilities};
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Device, Net, Rows};

use crate::data::Dataset;
use crate::feed::Feed;
use crate::recipe::Recipe;
use crate::run::cache::Cache;
use crate::run::figures::Scorer;
use crate::run::initial_weights::InitialWeights;

/// What every stage of a run has in common.
pub(crate) struct Run<'a> {
    pub(crate) recipe: &'a Recipe,
    pub(crate) architecture: Architecture,
    pub(crate) preprocessing: Preprocessing,
    pub(crate) dataset: Dataset,
    pub(crate) start: InitialWeights,
    pub(crate) cache: Cache,
    pub(crate) device: Device,
}

impl Run<'_> {
    pub(crate) fn classes(&self) -> usize {
        self.dataset.classes.len()
    }

    /// For answers to the test images.
    pub(crate) fn scorer(&self) -> Scorer<'_> {
        Scorer {
            labels: &self.dataset.test.labels,
            bins: BinCount::default(),
            baseline: None,
        }
    }

    fn seed(&self) -> u64 {
        self.recipe.seed.into()
    }

    fn all_training_images(&self) -> Vec<usize> {
        (0..self.dataset.train.len()).collect()
    }

    /// What an epoch visits.
    fn balanced_training_images(&self) -> Vec<usize> {
        let balance = self.recipe.data.balance.get();
        balanced(&self.dataset.train.labels, self.classes(), balance)
    }

    fn answers(&self, task: &str, network: &impl Net, feed: &Feed) -> Result<Vec<Answer>> {
        let logits = feed.through(network, &self.device)?;
        let top = |rows| {
            Ok(probabilities(&rows)?
                .iter()
                .map(Probabilities::top)
                .collect())
        };
        self.cache
            .entry(task, &logits.key)
            .read_or(|| logits.collect(task, top))
    }
}

fn probabilities(logits: &Rows) -> Result<Vec<Probabilities>> {
    let logits = logits
        .to_logits()
        .context("training diverged; the learning rate is probably too high")?;
    Ok(logits.iter().map(|row| row.softmax()).collect())
}
