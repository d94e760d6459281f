//! The stages of training, in the order that they run. None of them sees a test image.

pub(crate) mod base;
pub(crate) mod cascade;
pub(crate) mod heads;

use anyhow::{Context, Result};
use candor_nets::{Classifier, Device, FitEvent, FitSettings, Labelled, Random, Weights};
use candor_shared::probability::Answer;

use crate::progress::Progress;

/// What every fit of a run has in common.
pub(crate) struct Fitter {
    pub(crate) seed: u32,
    pub(crate) classes: usize,
    pub(crate) device: Device,
}

impl Fitter {
    /// Builds and trains one network, and rounds it as the bundle will.
    ///
    /// `name` labels the progress bar. It also keys the network's random numbers, so renaming changes results.
    fn fit<M: Classifier>(
        &self,
        name: &str,
        build: impl FnOnce(&mut Random) -> M,
        data: [Labelled; 2],
        settings: &FitSettings,
        mut on_epoch: impl FnMut(usize, &M),
    ) -> Result<M> {
        let random = &mut Random::new(self.seed.into(), name);
        let mut progress = Progress::new(&format!("Training {name}"), 0);
        let network = build(random);
        let fitted =
            candor_nets::fit(
                network,
                data,
                settings,
                random,
                &self.device,
                |event| match event {
                    FitEvent::Step { done, steps, loss } => progress.step(done, steps, loss),
                    FitEvent::Epoch { epoch, network } => on_epoch(epoch, network),
                },
            );
        let fitted = fitted.with_context(|| format!("training {name} failed"))?;
        progress.finish();
        Ok(fitted.rounded())
    }

    fn answers(&self, network: &impl Classifier, data: Labelled) -> Result<Vec<Answer>> {
        let logits = candor_nets::logits(network, data.rows, &self.device).to_logits();
        let logits = logits.context("training diverged; the learning rate is probably too high")?;
        Ok(logits.iter().map(|row| row.softmax().top()).collect())
    }
}
