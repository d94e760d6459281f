//! The settings of each step. The trainer fills them in from its recipe.

use std::rc::Rc;

use candor_bundle::architecture::{EncoderKind, MAX_WIDTH};
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::{Metamodel, Method};
use candor_calibration::cascade::{Cascade, Goal, SubsetRule};
use candor_calibration::conformal::Coverage;
use candor_calibration::order::FOLDS;
use candor_calibration::probability::Fraction;
use candor_images::augmentation::Augmentation;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{Encoder, FitSettings, Loss, MetamodelShape, Optimiser, Schedule};
use serde::{Deserialize, Serialize};

const WEIGHT_DECAY: f64 = 0.0005;

/// What both strategies need to know.
#[derive(Clone)]
pub struct Settings {
    pub dataset: DatasetCredit,
    pub classes: Vec<String>,
    pub preprocessing: Preprocessing,
    pub ensemble: EnsembleSettings,
    pub independent: IndependentSettings,
    /// The method that answers unless a user asks for another. With `None`, it is the best on validation.
    pub recommend: Option<Method>,
    /// The share of conformal sets that should hold the true class.
    pub coverage: Coverage,
    /// The highest error that accepted answers may have.
    pub target_error: Fraction,
    /// Classes, each with a lower one for the answers that name it.
    pub class_targets: Vec<(usize, Fraction)>,
    /// Number of photos that were drawn to certify, but cannot be read.
    pub lost_spot_checks: usize,
    /// Whether to accept answers on an estimated threshold, where none can be certified.
    pub accept_estimate: bool,
}

/// The later members that have encoders of their own. A model with any has none of the second paper's.
#[derive(Clone, Default)]
pub struct IndependentSettings {
    /// Each one's pretrained encoder, which stays frozen, and its preprocessing.
    pub members: Vec<(Rc<dyn Encoder>, Preprocessing)>,
    /// What their cascade's rules are chosen for.
    pub goal: Goal,
    /// With a threshold, each trains on the images that the member before doubts more than that, as in the second paper.
    pub subset_threshold: Option<Fraction>,
}

/// How one kind of network is fitted.
#[derive(Clone, Debug, PartialEq)]
pub enum Fitting {
    Given(FitSettings),
    /// One cycle of a fixed length. It needs no images to tell it when to stop.
    OneCycle {
        optimiser: Optimiser,
        learning_rate: f64,
        weight_decay: f64,
    },
}

impl Fitting {
    /// Number of epochs in [`Self::OneCycle`].
    pub const EPOCHS: usize = 20;
    const HEAD: Self = Self::sgd(0.1);
    /// It has a tenth of the steps of the recipe for photos, so its rate is higher.
    const METAMODEL: Self = Self::sgd(0.003);

    /// How a classifier is fitted on frozen features: the first member's in cross-validation, and any independent member's.
    pub fn first_member(encoder: EncoderKind) -> Self {
        Self::OneCycle {
            optimiser: Optimiser::AdamW,
            learning_rate: 0.01,
            // DINOv2's features separate any few hundred images, so without this the weights would only grow.
            weight_decay: if encoder == EncoderKind::Dinov2 {
                1.0
            } else {
                WEIGHT_DECAY
            },
        }
    }

    fn head(encoder: EncoderKind) -> Self {
        match encoder {
            EncoderKind::Cnn { .. } => Self::HEAD,
            // Its features are larger, so the same rate would overshoot.
            EncoderKind::Dinov2 => Self::sgd(0.01),
        }
    }

    const fn sgd(learning_rate: f64) -> Self {
        Self::OneCycle {
            optimiser: Optimiser::Sgd,
            learning_rate,
            weight_decay: WEIGHT_DECAY,
        }
    }

    /// The settings for an epoch of so many images.
    pub fn settings(&self, images: usize) -> FitSettings {
        match *self {
            Self::Given(ref settings) => settings.clone(),
            Self::OneCycle {
                optimiser,
                learning_rate,
                weight_decay,
            } => FitSettings {
                loss: Loss::CROSS_ENTROPY,
                optimiser,
                schedule: Schedule::OneCycle,
                learning_rate,
                momentum: 0.9,
                weight_decay,
                epochs: Self::EPOCHS,
                batch_size: images.div_ceil(10).max(32),
                min_steps: 200,
            },
        }
    }
}

/// How the first member is trained on held-out splits.
#[derive(Clone)]
pub struct BaseSettings {
    /// How many of a CNN's stages stay as they start. Any other encoder stays so whole.
    pub frozen_stages: usize,
    pub augmentation: Vec<Augmentation>,
    /// How many views of each training image pass the frozen stages, once. With `None`, each epoch draws new ones.
    pub stored_views: Option<usize>,
    pub fitting: Fitting,
    /// Epochs whose weights are kept besides the last.
    pub snapshots: Vec<usize>,
}

/// The optional parts. The default is the two papers' ensemble, as Teach trains it.
#[derive(Clone, Debug, PartialEq)]
pub struct EnsembleSettings {
    pub heads: Option<HeadSettings>,
    pub dropout_head: Option<DropoutSettings>,
    pub cascade: CascadeSettings,
}

/// The heads, and the metamodels that read them.
#[derive(Clone, Debug, PartialEq)]
pub struct HeadSettings {
    pub count: usize,
    /// Varies the random numbers of the heads and the metamodels, and of nothing else.
    pub seed: u32,
    /// The widths of each head's hidden layers.
    pub hidden: Vec<usize>,
    pub dropout: f64,
    pub training: HeadTraining,
    /// How strongly negative correlation learning pushes the heads apart.
    pub correlation_weight: f64,
    /// Lists of augmentations, which are dealt to the heads in turn.
    pub augmentation: Vec<Vec<Augmentation>>,
    /// How many views of each image an augmented head trains on.
    pub views: usize,
    pub fitting: Fitting,
    pub metamodels: Option<MetamodelSettings>,
}

/// How the heads come to differ from one another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeadTraining {
    Independent,
    Bagging,
    Boosting,
    NegativeCorrelation,
}

/// The four metamodels.
#[derive(Clone, Debug, PartialEq)]
pub struct MetamodelSettings {
    pub start: MetamodelStart,
    /// The width of DL's hidden layer. With `None`, it follows from the number of classes.
    pub width: Option<usize>,
    pub fitting: Fitting,
}

/// What a metamodel gives before it is trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MetamodelStart {
    /// The heads' mean logits, scaled to suit any validation images. Training adds a correction to that.
    Average,
    /// Noise, as in the paper. Training has to learn every class again.
    Random,
}

/// The head for Monte Carlo dropout.
#[derive(Clone, Debug, PartialEq)]
pub struct DropoutSettings {
    pub rate: f64,
    pub passes: usize,
    pub fitting: Fitting,
}

/// The cascade's later members, and how images are routed among all of them.
#[derive(Clone, Debug, PartialEq)]
pub struct CascadeSettings {
    pub routing: Cascade,
    pub sharing: Sharing,
    pub subset: SubsetRule,
    /// One for each later member. It trains on the images whose score is above this.
    pub training_thresholds: Vec<Fraction>,
    /// A finished member has memorised its training images, so they are scored after this epoch.
    pub scoring_epoch: usize,
    /// A smaller share of the training images is filled up with the next least sure.
    pub min_subset_share: f64,
    pub fitting: Fitting,
}

/// What the later members have in common with the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    Encoder,
    FrozenStages,
    Nothing,
}

impl Default for EnsembleSettings {
    fn default() -> Self {
        let routing = Cascade::usual(3);
        Self {
            heads: Some(HeadSettings {
                count: 5,
                seed: 0,
                hidden: Vec::new(),
                dropout: 0.0,
                training: HeadTraining::Independent,
                correlation_weight: 0.5,
                augmentation: Vec::new(),
                views: 2,
                fitting: Fitting::HEAD,
                metamodels: Some(MetamodelSettings {
                    start: MetamodelStart::Average,
                    width: None,
                    fitting: Fitting::METAMODEL,
                }),
            }),
            dropout_head: Some(DropoutSettings {
                rate: 0.5,
                passes: 30,
                fitting: Fitting::HEAD,
            }),
            cascade: CascadeSettings {
                sharing: Sharing::Encoder,
                subset: SubsetRule::WholeSet,
                training_thresholds: routing.thresholds[1..].to_vec(),
                scoring_epoch: 2,
                min_subset_share: 0.1,
                fitting: Fitting::HEAD,
                routing,
            },
        }
    }
}

impl EnsembleSettings {
    /// The same parts, as cross-validation trains them: on plain features, and with no images to stop on.
    pub fn for_cross_validation(mut self, encoder: EncoderKind) -> Self {
        if let Some(heads) = &mut self.heads {
            (heads.augmentation, heads.fitting) = (Vec::new(), Fitting::head(encoder));
            heads
                .metamodels
                .iter_mut()
                .for_each(|part| part.fitting = Fitting::METAMODEL);
        }
        self.dropout_head
            .iter_mut()
            .for_each(|part| part.fitting = Fitting::head(encoder));
        (self.cascade.sharing, self.cascade.fitting) = (Sharing::Encoder, Fitting::head(encoder));
        self
    }

    /// The same settings without any optional part.
    pub fn first_member_only(&self) -> Self {
        Self {
            heads: None,
            dropout_head: None,
            cascade: self.cascade.clone().without_later_members(),
        }
    }

    /// How many networks it fits, the first member among them.
    fn fits(&self) -> usize {
        let heads = self.heads.as_ref().map_or(0, |heads| {
            let together = heads.training == HeadTraining::NegativeCorrelation;
            let metamodels = heads.metamodels.iter().len() * Metamodel::ALL.len();
            metamodels + if together { 1 } else { heads.count }
        });
        1 + heads + self.dropout_head.iter().len() + self.cascade.training_thresholds.len()
    }
}

/// Cross-validation fits each member once more for each pair of folds.
pub const PAIRS_OF_FOLDS: usize = FOLDS * (FOLDS - 1) / 2;

impl Settings {
    /// How many fits cross-validation takes: every network for each fold and for the model, and the members for each pair of folds.
    pub fn cross_validation_fits(&self, has_refusal: bool) -> usize {
        let members = 1 + self.independent.members.len();
        let whole = self.ensemble.fits() + members - 1 + usize::from(has_refusal) * members;
        (FOLDS + 1) * whole + PAIRS_OF_FOLDS * members
    }
}

impl CascadeSettings {
    /// A cascade whose only member is the first.
    pub fn without_later_members(mut self) -> Self {
        self.routing.thresholds.truncate(1);
        self.training_thresholds.clear();
        self
    }
}

impl HeadSettings {
    /// The augmentations of one head. Heads count from 1.
    pub(crate) fn augmentation_of(&self, head: usize) -> &[Augmentation] {
        let mut lists = self.augmentation.iter().cycle();
        lists.nth(head - 1).map_or(&[], Vec::as_slice)
    }
}

impl MetamodelSettings {
    /// Their shape, for so many heads and classes. Validation images may then change the shortcut.
    pub fn shape(&self, heads: usize, classes: usize) -> MetamodelShape {
        /// What DL's first layer has with five heads and 200 classes. A correction needs no more.
        const MOST_WEIGHTS: usize = 500_000;
        let inputs = heads * classes;
        let (shortcut, widest) = match self.start {
            MetamodelStart::Average => (Some(1.0), MOST_WEIGHTS.div_ceil(inputs)),
            MetamodelStart::Random => (None, MAX_WIDTH),
        };
        MetamodelShape {
            heads,
            classes,
            width: self.width.unwrap_or((inputs / 2).min(widest)),
            shortcut,
        }
    }
}
