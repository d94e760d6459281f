//! A run's settings. `recipes/default.toml` explains each key.

mod overrides;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use candor_nets::{FitSettings, Optimiser, Schedule};
use candor_shared::cascade::{Cascade, Consensus, Score, SubsetRule};
use candor_shared::manifest::{Architecture, BackboneKind, MAX_CASCADE_MEMBERS, MAX_HEADS};
use candor_shared::probability::Fraction;
use serde::{Deserialize, Serialize};

pub(crate) use overrides::resolve;

/// The backbone shrinks its input 32 times, and the activations of a larger one outgrow memory.
const INPUT_SIZES: std::ops::RangeInclusive<u32> = 32..=256;
const MAX_EPOCHS: usize = 100_000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) seed: u32,
    pub(crate) data: DataRecipe,
    pub(crate) base: BaseRecipe,
    pub(crate) heads: HeadsRecipe,
    pub(crate) metamodels: SgdRecipe,
    pub(crate) cascade: CascadeRecipe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DataRecipe {
    pub(crate) share: Fraction,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BaseRecipe {
    pub(crate) input_size: u32,
    epochs: NonZeroUsize,
    batch_size: NonZeroUsize,
    learning_rate: f64,
    weight_decay: Fraction,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeadsRecipe {
    pub(crate) count: NonZeroUsize,
    #[serde(flatten)]
    pub(crate) sgd: SgdRecipe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SgdRecipe {
    epochs: NonZeroUsize,
    batch_size: NonZeroUsize,
    learning_rate: f64,
    momentum: Fraction,
    weight_decay: Fraction,
    plateau_patience: usize,
    early_stopping: NonZeroUsize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CascadeRecipe {
    pub(crate) score: Score,
    pub(crate) subset: SubsetRule,
    consensus: Consensus,
    thresholds: Vec<Fraction>,
    pub(crate) training_thresholds: Vec<Fraction>,
    pub(crate) scoring_epoch: NonZeroUsize,
    pub(crate) min_subset_share: Fraction,
}

impl Recipe {
    pub(crate) fn architecture(&self, classes: usize) -> Architecture {
        let heads = self.heads.count.get();
        Architecture {
            backbone: BackboneKind::Resnet18,
            heads,
            metamodel_width: heads * classes / 2,
            cascade_members: self.cascade.thresholds.len(),
        }
    }

    /// The limits that the keys' types cannot express.
    fn check(&self) -> Result<()> {
        let Self {
            data,
            base,
            heads,
            metamodels,
            cascade,
            ..
        } = self;
        ensure!(data.share.get() > 0.0, "data.share must be above 0");
        ensure!(
            INPUT_SIZES.contains(&base.input_size),
            "base.input_size is {}, and must be from {} to {}",
            base.input_size,
            INPUT_SIZES.start(),
            INPUT_SIZES.end()
        );
        ensure!(
            heads.count.get() <= MAX_HEADS,
            "heads.count is {}, and the limit is {MAX_HEADS}",
            heads.count
        );
        for (
            table,
            FitSettings {
                learning_rate: rate,
                epochs,
                ..
            },
        ) in [
            ("base", base.fit_settings()),
            ("heads", heads.sgd.fit_settings()),
            ("metamodels", metamodels.fit_settings()),
        ] {
            ensure!(
                rate > 0.0 && rate.is_finite(),
                "{table}.learning_rate is {rate}, and must be a number above 0"
            );
            ensure!(
                epochs <= MAX_EPOCHS,
                "{table}.epochs is {epochs}, and the limit is {MAX_EPOCHS}"
            );
        }
        let members = cascade.thresholds.len();
        ensure!(
            (1..=MAX_CASCADE_MEMBERS).contains(&members),
            "cascade.thresholds has {members} values, and needs from 1 to {MAX_CASCADE_MEMBERS}"
        );
        ensure!(
            cascade.training_thresholds.len() == members - 1,
            "cascade.training_thresholds needs one value fewer than cascade.thresholds, which has {members}"
        );
        ensure!(
            cascade.scoring_epoch <= base.epochs,
            "cascade.scoring_epoch is {}, but base.epochs is only {}",
            cascade.scoring_epoch,
            base.epochs
        );
        Ok(())
    }
}

impl BaseRecipe {
    pub(crate) fn fit_settings(&self) -> FitSettings {
        FitSettings {
            optimiser: Optimiser::AdamW {
                weight_decay: self.weight_decay.get() as f32,
            },
            schedule: Schedule::OneCycle,
            learning_rate: self.learning_rate,
            epochs: self.epochs.get(),
            batch_size: self.batch_size.get(),
        }
    }
}

impl SgdRecipe {
    pub(crate) fn fit_settings(&self) -> FitSettings {
        FitSettings {
            optimiser: Optimiser::Sgd {
                momentum: self.momentum.get(),
                weight_decay: self.weight_decay.get() as f32,
            },
            schedule: Schedule::Plateau {
                patience: self.plateau_patience,
                stop_after: self.early_stopping.get(),
            },
            learning_rate: self.learning_rate,
            epochs: self.epochs.get(),
            batch_size: self.batch_size.get(),
        }
    }
}

impl CascadeRecipe {
    pub(crate) fn at_run_time(&self) -> Cascade {
        Cascade {
            score: self.score,
            consensus: self.consensus,
            thresholds: self.thresholds.clone(),
        }
    }
}
