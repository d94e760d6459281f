//! Trains the base model, then freezes it and computes its features once.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use candor_nets::{Network, Novelty, Stages, Weights};

use super::Run;
use super::fitting::{Fitted, Job};
use crate::data::Split;
use crate::feed::{Feed, Views};
use crate::recipe::Members;

pub(super) const NAME: &str = "the base model";

pub(crate) struct Base {
    pub(super) frozen: Stages,
    /// The stages after those, and the classifier.
    pub(crate) rest: Fitted<Network>,
    pub(crate) train: Depths,
    pub(crate) validation: Depths,
}

/// One split, at each depth of the base model that other networks read from.
pub(crate) struct Depths {
    inputs: Feed,
    pub(super) after_frozen: Feed,
    /// Never augmented.
    pub(super) features: Feed,
}

impl Depths {
    /// What the cascade's later members read.
    pub(crate) fn shared(&self, members: Members) -> &Feed {
        match members {
            Members::Heads => &self.features,
            Members::SharedStages => &self.after_frozen,
            Members::Networks => &self.inputs,
        }
    }
}

impl Base {
    pub(crate) fn train(run: &Run) -> Result<Self> {
        let recipe = run.recipe;
        let (frozen, rest) = run
            .start
            .network(NAME, &run.device)?
            .split(recipe.base.frozen_stages.get());
        let frozen = frozen.rounded(recipe.bundle.weights)?;
        let train = Feed::of_images(
            &run.dataset.train,
            run.preprocessing,
            &recipe.base.augmentation,
        );
        let train = Early::new(run, "training", train, &frozen)?;
        let validation = Early::new(
            run,
            "validation",
            plain(run, &run.dataset.validation),
            &frozen,
        )?;

        let snapshots = recipe
            .classic
            .checkpoints
            .iter()
            .chain([&recipe.cascade.scoring_epoch]);
        let job = Job {
            name: NAME,
            variant: "",
            feeds: [&train.after_frozen, &validation.after_frozen],
            images: &run.balanced_training_images(),
            settings: recipe.base.fit_settings(),
            constants: &[],
            snapshots: &Vec::from_iter(snapshots.map(|epoch| epoch.get())),
        };
        let rest = run.fit(&job, |random| {
            rest.with_classes(run.classes(), random, &run.device)
        })?;
        Ok(Self {
            train: train.finish(run, &rest.network)?,
            validation: validation.finish(run, &rest.network)?,
            frozen,
            rest,
        })
    }

    /// For a split that training has not read.
    pub(crate) fn depths(
        &self,
        run: &Run,
        name: &'static str,
        split: &Arc<Split>,
    ) -> Result<Depths> {
        Early::new(run, name, plain(run, split), &self.frozen)?.finish(run, &self.rest.network)
    }

    pub(crate) fn whole(&self) -> Network {
        self.rest.network.clone().after(self.frozen.clone())
    }

    pub(crate) fn novelty(&self, run: &Run) -> Result<Novelty> {
        let widths = [self.rest.network.features(), run.classes()];
        Novelty::fit(&self.train.features.labelled(), widths, &run.device)
            .map_err(|cause| anyhow!(cause))
    }

    /// Its last layer alone, which reads features.
    pub(crate) fn classifier(&self) -> Network {
        self.whole().split_off_classifier().1
    }
}

fn plain(run: &Run, split: &Arc<Split>) -> Feed {
    Feed::of_images(split, run.preprocessing, &[])
}

/// The depths that exist before the base model has been trained.
struct Early {
    split: &'static str,
    inputs: Feed,
    after_frozen: Feed,
}

impl Early {
    fn new(run: &Run, split: &'static str, inputs: Feed, frozen: &Stages) -> Result<Self> {
        let task = format!("Frozen stages, {split} images");
        let views = run.recipe.base.views_of_each(inputs.split.len());
        let through = || inputs.through(frozen, &run.device);
        let after_frozen = match views.filter(|_| inputs.is_augmented) {
            _ if frozen.is_empty() => inputs.clone(),
            Some(views) => {
                through()?.stored_views(&run.cache, &task, Views::PlainFirst(views), run.seed())?
            }
            None => through()?.stored_if_it_pays(&run.cache, &task)?,
        };
        Ok(Self {
            split,
            inputs,
            after_frozen,
        })
    }

    fn finish(self, run: &Run, rest: &Network) -> Result<Depths> {
        let task = format!("Features, {} images", self.split);
        let features = self
            .after_frozen
            .through(rest.body(), &run.device)?
            .stored(&run.cache, &task)?;
        Ok(Depths {
            inputs: self.inputs,
            after_frozen: self.after_frozen,
            features,
        })
    }
}
