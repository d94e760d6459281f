//! A run's settings. `recipes/default.toml` explains each key.

mod class_targets;
mod draft;
mod encoder;
mod limits;
mod members;
mod saved;
mod strategy;
mod training;

use std::collections::BTreeMap;

use candor_bundle::architecture::{
    Backbone, MAX_DROPOUT_PASSES, MAX_HEADS, MAX_WIDTH, STAGES, Stem,
};
use candor_calibration::cascade::{Consensus, Score, SubsetRule};
use candor_calibration::conformal::Coverage;
use candor_calibration::probability::Fraction;
use candor_images::augmentation::Augmentation;
use candor_nets::{Optimiser, Precision};
use candor_training::{HeadTraining, MetamodelStart};
use serde::{Deserialize, Serialize};

pub(crate) use draft::Draft;
use encoder::EncoderRecipe;
pub(crate) use limits::Recommend;
use limits::{InputSize, Rate, Strength, Within};
pub(crate) use members::{ListedMember, SMALL_SIZE, is_for_the_papers_cascade};

const MAX_EPOCHS: usize = 100_000;
type Epoch = Within<1, MAX_EPOCHS>;
type Steps = Within<0, 100_000>;
type BatchSize = Within<1, 65_536>;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) seed: u32,
    pub(crate) target_error: Fraction,
    pub(crate) accept_estimate: bool,
    pub(crate) class_targets: BTreeMap<String, Fraction>,
    pub(crate) data: DataRecipe,
    pub(crate) encoder: EncoderRecipe,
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
    pub(crate) anything_else: String,
    pub(crate) reviewed: Vec<String>,
    pub(crate) share: Fraction,
    pub(crate) test_share: Fraction,
    pub(crate) validation_share: Fraction,
    pub(crate) certify_share: Fraction,
    pub(crate) cross_validate_up_to: u32,
    pub(crate) halve_test: bool,
    pub(crate) group_near_duplicates: bool,
    pub(crate) balance: Fraction,
    pub(crate) max_unreadable: Fraction,
    pub(crate) memory_mb: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BaseRecipe {
    backbone: Backbone,
    stem: Stem,
    pub(crate) weights: String,
    frozen_stages: Within<0, STAGES>,
    input_size: InputSize,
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
    label_smoothing: Fraction,
    focal_gamma: Strength,
    mixup_alpha: Strength,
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
    pub(crate) seed: u32,
    hidden: Vec<Within<1, MAX_WIDTH>>,
    pub(crate) dropout: Fraction,
    pub(crate) training: HeadTraining,
    pub(crate) correlation_weight: Fraction,
    augmentation: Vec<Vec<Augmentation>>,
    pub(crate) views: Within<1, 100>,
    #[serde(flatten)]
    pub(crate) sgd: SgdRecipe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MetamodelsRecipe {
    start: MetamodelStart,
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
    later_members: Vec<ListedMember>,
    max_cost: Fraction,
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
    pub(crate) subsets: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BundleRecipe {
    pub(crate) pictures: bool,
    pub(crate) fingerprints: bool,
    pub(crate) weights: Precision,
    parts: Vec<Part>,
}

/// One of a model's optional parts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Heads,
    Metamodels,
    McDropout,
    Cascade,
}
