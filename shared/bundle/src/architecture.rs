//! Which networks a model has, how they are connected, and where their weights are.

mod backbone;
mod members;
mod parts;

use std::collections::BTreeSet;
use std::fmt;

use candor_images::preprocessing::{Normalisation, Preprocessing};
use serde::{Deserialize, Serialize};

use crate::format::{BACKBONE_FILE, ENSEMBLE_FILE, NOVELTY_FILE};
use crate::judge::Calibration;
use crate::method::Method;
pub use backbone::{Backbone, GENERAL, STAGES, Stem};
pub(crate) use members::describe_members;
pub use parts::{Asked, Parts};

/// The most classes that a model may have.
pub const MAX_CLASSES: usize = 5000;
/// The most heads that a model may have.
pub const MAX_HEADS: usize = 100;
/// The most hidden layers that a head may have.
pub const MAX_HEAD_LAYERS: usize = 8;
/// The most members that a model may have.
pub const MAX_CASCADE_MEMBERS: usize = 10;
/// The most passes that Monte Carlo dropout may make.
pub const MAX_DROPOUT_PASSES: usize = 1000;
/// The most units that a hidden layer may have.
pub const MAX_WIDTH: usize = 20_000;

/// The side of DINOv2's patches, in pixels.
pub const DINOV2_PATCH: u32 = 14;

/// A model's networks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Architecture {
    /// The first member reads the first encoder, as do the heads and the dropout head.
    pub encoders: Vec<EncoderSpec>,
    /// In the order in which a cascade asks them. The first is also called the base model.
    pub members: Vec<Member>,
    pub heads: Option<Heads>,
    /// They read the heads' logits, so there are none without heads.
    pub metamodels: Option<Metamodels>,
    pub dropout_head: Option<DropoutHeadSpec>,
}

/// The tensors of a safetensors file whose names start with `prefix`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tensors {
    pub file: String,
    pub prefix: String,
}

/// Which kind of network an encoder is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum EncoderKind {
    Cnn {
        backbone: Backbone,
        stem: Stem,
    },
    /// DINOv2 ViT-S/14. Its input size is a multiple of [`DINOV2_PATCH`].
    Dinov2,
}

/// Describes an encoder, which turns a picture into features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EncoderSpec {
    #[serde(flatten)]
    pub kind: EncoderKind,
    pub preprocessing: Preprocessing,
    /// How many of a CNN's stages are those of the first encoder. `weights` then holds only the others.
    pub shared_stages: usize,
    pub weights: Tensors,
}

/// One classifier of a model, with all that it needs to answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// The position of its encoder in [`Architecture::encoders`].
    pub encoder: usize,
    /// A linear layer from the features to the logits.
    pub classifier: Tensors,
    /// The score for "none of these". The first member has one, and so has each independent member.
    pub novelty: Option<Tensors>,
    /// Tells images of anything else from those of the classes, if training was given some.
    pub refusal: Option<Tensors>,
    /// The members that have a novelty score have this too, once training has fitted it.
    pub calibration: Option<Calibration>,
    /// The arithmetic that its encoder takes for one image. It is counted where the members are independent.
    pub multiply_adds: Option<u64>,
}

/// More classifiers on the first member's features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heads {
    pub count: usize,
    /// The widths of each head's hidden layers. A linear head has none.
    pub hidden: Vec<usize>,
    pub weights: Tensors,
}

/// One metamodel of each kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metamodels {
    /// The hidden width of the DL metamodel. DLL's is twice this.
    pub width: usize,
    /// DL and DLL add so much of the heads' mean logits to what their layers give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<f32>,
    pub weights: Tensors,
}

/// The head that Monte Carlo dropout asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DropoutHeadSpec {
    /// How many times it is asked about each image.
    pub passes: usize,
    pub weights: Tensors,
}

impl Tensors {
    pub(crate) fn new(file: &str, prefix: &str) -> Self {
        let (file, prefix) = (file.to_owned(), prefix.to_owned());
        Self { file, prefix }
    }
}

impl EncoderKind {
    /// The publisher and the name of the pretrained weights that Candor downloads for it, if there are any.
    pub fn hub_name(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Dinov2 => Some(("facebook", "dinov2-small")),
            Self::Cnn {
                backbone: Backbone::Resnet18,
                ..
            } => Some(("timm", "resnet18.a1_in1k")),
            Self::Cnn {
                backbone: Backbone::Resnet50,
                ..
            } => Some(("timm", "resnet50.a1_in1k")),
            Self::Cnn { .. } => None,
        }
    }
}

impl fmt::Display for EncoderKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cnn { backbone, .. } => backbone.fmt(f),
            Self::Dinov2 => f.pad("DINOv2"),
        }
    }
}

impl From<EncoderKind> for Normalisation {
    fn from(kind: EncoderKind) -> Self {
        match kind {
            EncoderKind::Cnn { backbone, .. } => backbone.into(),
            EncoderKind::Dinov2 => Self::IMAGENET,
        }
    }
}

impl Architecture {
    /// A model of one member, with no optional parts.
    pub fn new(kind: EncoderKind, preprocessing: Preprocessing) -> Self {
        Self {
            encoders: vec![EncoderSpec {
                kind,
                preprocessing,
                shared_stages: 0,
                weights: Tensors::new(BACKBONE_FILE, "body."),
            }],
            members: vec![Member {
                encoder: 0,
                classifier: Tensors::new(BACKBONE_FILE, "classifier."),
                novelty: Some(Tensors::new(NOVELTY_FILE, "")),
                refusal: None,
                calibration: None,
                multiply_adds: None,
            }],
            heads: None,
            metamodels: None,
            dropout_head: None,
        }
    }

    /// Adds the classifier that refuses anything else.
    pub fn add_refusal(&mut self) {
        self.members[0].refusal = Some(Tensors::new(BACKBONE_FILE, "refusal."));
    }

    /// Adds so many heads, with hidden layers of these widths.
    pub fn add_heads(&mut self, count: usize, hidden: Vec<usize>) {
        let weights = Tensors::new(ENSEMBLE_FILE, "heads.");
        self.heads = Some(Heads {
            count,
            hidden,
            weights,
        });
    }

    /// Adds the four metamodels. `width` is that of DL's hidden layer.
    pub fn add_metamodels(&mut self, width: usize, shortcut: Option<f32>) {
        let weights = Tensors::new(ENSEMBLE_FILE, "metamodels.");
        self.metamodels = Some(Metamodels {
            width,
            shortcut,
            weights,
        });
    }

    /// Adds the head that Monte Carlo dropout asks so many times.
    pub fn add_dropout_head(&mut self, passes: usize) {
        let weights = Tensors::new(ENSEMBLE_FILE, "mc_dropout.");
        self.dropout_head = Some(DropoutHeadSpec { passes, weights });
    }

    /// The files that hold its weights.
    pub fn weight_files(&self) -> BTreeSet<&str> {
        let encoders = self.encoders.iter().map(|encoder| &encoder.weights);
        let members = (self.members.iter()).flat_map(|member| {
            member
                .novelty
                .iter()
                .chain(&member.refusal)
                .chain([&member.classifier])
        });
        let all = encoders
            .chain(members)
            .chain(self.heads.iter().map(|part| &part.weights))
            .chain(self.metamodels.iter().map(|part| &part.weights))
            .chain(self.dropout_head.iter().map(|part| &part.weights));
        all.map(|tensors| tensors.file.as_str()).collect()
    }

    /// How pictures are prepared for the first member.
    pub fn preprocessing(&self) -> Preprocessing {
        self.encoders[0].preprocessing
    }

    /// Number of heads, which may be 0.
    pub fn head_count(&self) -> usize {
        self.heads.as_ref().map_or(0, |heads| heads.count)
    }

    /// The methods that it can answer by, in the order in which tables list them.
    pub fn methods(&self) -> Vec<Method> {
        let calibrators = self.members[0]
            .calibration
            .iter()
            .flat_map(|fitted| &fitted.calibrators);
        let mut methods = Method::all(self.head_count());
        methods.retain(|&method| match method {
            Method::Head(_) | Method::Average | Method::Vote => self.heads.is_some(),
            Method::Metamodel(_) => self.metamodels.is_some(),
            Method::McDropout => self.dropout_head.is_some(),
            Method::Calibrated(kind) => calibrators
                .clone()
                .any(|fitted| fitted.calibrator() == kind),
            Method::Base | Method::Member(_) | Method::Cascade => true,
        });
        let later = (1..self.members.len()).filter(|_| self.has_independent_members());
        methods.extend(later.map(Method::of_member));
        candor_calibration::order::sort(&mut methods, Ord::cmp);
        methods
    }
}
