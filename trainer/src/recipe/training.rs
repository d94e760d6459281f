//! Turns a recipe into the settings of each training step.

use anyhow::Result;
use candor_bundle::method::Method;
use candor_calibration::cascade::Cascade;
use candor_nets::{FitSettings, Loss, Optimiser, Schedule};
use candor_training::{
    BaseSettings, CascadeSettings, DropoutSettings, EnsembleSettings, Fitting, HeadSettings,
    MetamodelSettings, Sharing,
};

use super::{
    BaseRecipe, BaseSchedule, Members, Part, Recipe, Recommend, SgdRecipe,
    is_for_the_papers_cascade,
};

impl Recipe {
    /// The first member's settings, for so many training images.
    pub(crate) fn base_settings(&self, images: usize) -> BaseSettings {
        BaseSettings {
            frozen_stages: self.frozen_stages(),
            augmentation: self.base.augmentation.clone(),
            stored_views: self.views_of_each(images),
            fitting: Fitting::Given(self.base.fit_settings()),
            snapshots: self
                .classic
                .checkpoints
                .iter()
                .map(|epoch| epoch.get())
                .collect(),
        }
    }

    pub(crate) fn ensemble_settings(&self) -> EnsembleSettings {
        let (heads, has) = (&self.heads, |part| self.bundle.parts.contains(&part));
        EnsembleSettings {
            heads: has(Part::Heads).then(|| HeadSettings {
                count: heads.count.get(),
                seed: heads.seed,
                hidden: heads.hidden.iter().map(|width| width.get()).collect(),
                dropout: heads.dropout.get(),
                training: heads.training,
                correlation_weight: heads.correlation_weight.get(),
                augmentation: heads.augmentation.clone(),
                views: heads.views.get(),
                fitting: heads.sgd.fitting(),
                metamodels: has(Part::Metamodels).then(|| MetamodelSettings {
                    width: Some(self.metamodels.width.get()).filter(|&width| width > 0),
                    start: self.metamodels.start,
                    fitting: self.metamodels.sgd.fitting(),
                }),
            }),
            dropout_head: has(Part::McDropout).then(|| DropoutSettings {
                rate: self.mc_dropout.rate.get(),
                passes: self.mc_dropout.passes.get(),
                fitting: heads.sgd.fitting(),
            }),
            cascade: match has(Part::Cascade) && self.listed_members().is_empty() {
                true => self.cascade_settings(),
                false => self.cascade_settings().without_later_members(),
            },
        }
    }

    /// Whether the user has chosen the cascade, or changed one of its settings.
    pub(crate) fn asks_for_cascade(&self) -> Result<bool> {
        let is_changed = |(key, _): &(String, _)| is_for_the_papers_cascade(key);
        Ok(
            self.calibration.recommend == Recommend::Method(Method::Cascade)
                || self.changes_from("default")?.iter().any(is_changed),
        )
    }

    pub(crate) fn cascade_settings(&self) -> CascadeSettings {
        let (cascade, like_the_base) = (&self.cascade, Fitting::Given(self.base.fit_settings()));
        let (sharing, fitting) = match cascade.members {
            Members::Heads => (Sharing::Encoder, self.heads.sgd.fitting()),
            Members::SharedStages => (Sharing::FrozenStages, like_the_base),
            Members::Networks => (Sharing::Nothing, like_the_base),
        };
        CascadeSettings {
            routing: Cascade {
                score: cascade.score,
                consensus: cascade.consensus,
                thresholds: cascade.thresholds.clone(),
            },
            sharing,
            subset: cascade.subset,
            training_thresholds: cascade.training_thresholds.clone(),
            scoring_epoch: cascade.scoring_epoch.get(),
            min_subset_share: cascade.min_subset_share.get(),
            fitting,
        }
    }

    /// How many views of each training image are stored after the frozen stages, if any are.
    pub(crate) fn views_of_each(&self, images: usize) -> Option<usize> {
        const MOST: usize = 8;
        let in_all = self.base.stored_views.get();
        let stores = in_all > 0 && self.frozen_stages() > 0 && !self.base.augmentation.is_empty();
        stores.then(|| (in_all / images).clamp(1, MOST))
    }
}

impl BaseRecipe {
    pub(crate) fn fit_settings(&self) -> FitSettings {
        FitSettings {
            loss: Loss {
                label_smoothing: self.label_smoothing.get(),
                focal_gamma: self.focal_gamma.get(),
                mixup_alpha: self.mixup_alpha.get(),
            },
            optimiser: self.optimiser,
            schedule: match self.schedule {
                BaseSchedule::OneCycle => Schedule::OneCycle,
                BaseSchedule::Steps => Schedule::Steps {
                    warm_up_epochs: self.warm_up_epochs.get(),
                    milestones: self.milestones.iter().map(|epoch| epoch.get()).collect(),
                    factor: self.rate_factor.get(),
                },
            },
            learning_rate: self.learning_rate.get(),
            momentum: self.momentum.get(),
            weight_decay: self.weight_decay.get(),
            epochs: self.epochs.get(),
            batch_size: self.batch_size.get(),
            min_steps: self.min_steps.get(),
        }
    }
}

impl SgdRecipe {
    pub(crate) fn fitting(&self) -> Fitting {
        Fitting::Given(FitSettings {
            loss: Loss::CROSS_ENTROPY,
            optimiser: Optimiser::Sgd,
            schedule: Schedule::Plateau {
                patience: self.plateau_patience.get(),
                stop_after: self.early_stopping.get(),
            },
            learning_rate: self.learning_rate.get(),
            momentum: self.momentum.get(),
            weight_decay: self.weight_decay.get(),
            epochs: self.epochs.get(),
            batch_size: self.batch_size.get(),
            min_steps: self.min_steps.get(),
        })
    }
}
