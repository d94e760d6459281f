//! A run's settings. `recipes/default.toml` explains each key.

mod draft;
mod limits;

use candor_bundle::architecture::{
    Architecture, Backbone, MAX_DROPOUT_PASSES, MAX_HEADS, MAX_WIDTH, STAGES, Stem,
};
use candor_calibration::cascade::{Cascade, Consensus, Score, SubsetRule};
use candor_calibration::conformal::Coverage;
use candor_calibration::probability::Fraction;
use candor_images::augmentation::Augmentation;
use candor_nets::{FitSettings, Optimiser, Precision, Schedule};
use serde::{Deserialize, Serialize};

pub(crate) use draft::Draft;
pub(crate) use limits::{InputSize, Recommend};
use limits::{Rate, Within};

const MAX_EPOCHS: usize = 100_000;
type Epoch = Within<1, MAX_EPOCHS>;
type Steps = Within<0, 100_000>;
type BatchSize = Within<1, 65_536>;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) seed: u32,
    pub(crate) target_error: Fraction,
    pub(crate) data: DataRecipe,
    pub(crate) base: BaseRecipe,
    pub(crate) heads: HeadsRecipe,
    pub(crate) metamodels: MetamodelsRecipe,
    pub(crate) mc_dropout: DropoutRecipe,
    pub(crate) calibration: CalibrationRecipe,
    pub(crate) cascade: CascadeRecipe,
    pub(crate) sweep: SweepRecipe,
    pub(crate) classic: ClassicRecipe,
    pub(crate) report: ReportRecipe,
    pub(crate) bundle: BundleRecipe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DataRecipe {
    pub(crate) source: String,
    pub(crate) share: Fraction,
    pub(crate) test_share: Fraction,
    pub(crate) validation_share: Fraction,
    pub(crate) certify_share: Fraction,
    pub(crate) halve_test: bool,
    pub(crate) group_near_duplicates: bool,
    pub(crate) balance: Fraction,
    pub(crate) max_unreadable: Fraction,
    pub(crate) memory_mb: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BaseRecipe {
    pub(crate) backbone: Backbone,
    pub(crate) stem: Stem,
    pub(crate) weights: String,
    pub(crate) frozen_stages: Within<0, STAGES>,
    pub(crate) input_size: InputSize,
    pub(crate) augmentation: Vec<Augmentation>,
    stored_views: Within<0, 10_000_000>,
    epochs: Epoch,
    min_steps: Steps,
    batch_size: BatchSize,
    optimiser: Optimiser,
    learning_rate: Rate,
    momentum: Fraction,
    weight_decay: Fraction,
    schedule: BaseSchedule,
    warm_up_epochs: Within<0, MAX_EPOCHS>,
    milestones: Vec<Epoch>,
    rate_factor: Fraction,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum BaseSchedule {
    OneCycle,
    Steps,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeadsRecipe {
    pub(crate) count: Within<1, MAX_HEADS>,
    hidden: Vec<Within<1, MAX_WIDTH>>,
    pub(crate) dropout: Fraction,
    pub(crate) training: HeadTraining,
    pub(crate) correlation_weight: Fraction,
    augmentation: Vec<Vec<Augmentation>>,
    pub(crate) views: Within<1, 100>,
    #[serde(flatten)]
    pub(crate) sgd: SgdRecipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum HeadTraining {
    Independent,
    Bagging,
    Boosting,
    NegativeCorrelation,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MetamodelsRecipe {
    width: Within<0, MAX_WIDTH>,
    #[serde(flatten)]
    pub(crate) sgd: SgdRecipe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SgdRecipe {
    epochs: Epoch,
    min_steps: Steps,
    batch_size: BatchSize,
    learning_rate: Rate,
    momentum: Fraction,
    weight_decay: Fraction,
    plateau_patience: Within<0, MAX_EPOCHS>,
    early_stopping: Epoch,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DropoutRecipe {
    pub(crate) rate: Fraction,
    passes: Within<1, MAX_DROPOUT_PASSES>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CalibrationRecipe {
    pub(crate) recommend: Recommend,
    pub(crate) coverage: Coverage,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CascadeRecipe {
    pub(crate) members: Members,
    pub(crate) score: Score,
    pub(crate) subset: SubsetRule,
    consensus: Consensus,
    thresholds: Vec<Fraction>,
    pub(crate) training_thresholds: Vec<Fraction>,
    pub(crate) scoring_epoch: Epoch,
    pub(crate) min_subset_share: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Members {
    Heads,
    SharedStages,
    Networks,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SweepRecipe {
    pub(crate) training_thresholds: Vec<Vec<Fraction>>,
    pub(crate) thresholds: Vec<Fraction>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClassicRecipe {
    pub(crate) checkpoints: Vec<Epoch>,
    pub(crate) networks: Within<1, 100>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReportRecipe {
    pub(crate) wrong_labels: Within<0, 1000>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BundleRecipe {
    pub(crate) pictures: bool,
    pub(crate) weights: Precision,
}

impl Recipe {
    pub(crate) fn architecture(&self, classes: usize) -> Architecture {
        let heads = self.heads.count.get();
        Architecture {
            backbone: self.base.backbone,
            stem: self.base.stem,
            heads,
            head_layers: self.heads.hidden.iter().map(|width| width.get()).collect(),
            metamodel_width: match self.metamodels.width.get() {
                0 => (heads * classes / 2).min(MAX_WIDTH),
                width => width,
            },
            cascade_members: self.cascade.thresholds.len(),
            dropout_passes: self.mc_dropout.passes.get(),
            shared_stages: match self.cascade.members {
                Members::Heads => STAGES,
                Members::SharedStages => self.base.frozen_stages.get(),
                Members::Networks => 0,
            },
        }
    }
}

impl BaseRecipe {
    /// How many views of each training image are stored after the frozen stages, if any are.
    pub(crate) fn views_of_each(&self, images: usize) -> Option<usize> {
        const MOST: usize = 8;
        let in_all = self.stored_views.get();
        let stores = in_all > 0 && self.frozen_stages.get() > 0 && !self.augmentation.is_empty();
        stores.then(|| (in_all / images).clamp(1, MOST))
    }

    pub(crate) fn fit_settings(&self) -> FitSettings {
        FitSettings {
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

impl HeadsRecipe {
    /// Heads count from 1.
    pub(crate) fn augmentation_of(&self, head: usize) -> &[Augmentation] {
        self.augmentation
            .iter()
            .cycle()
            .nth(head - 1)
            .map_or(&[], Vec::as_slice)
    }
}

impl SgdRecipe {
    pub(crate) fn fit_settings(&self) -> FitSettings {
        FitSettings {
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
