//! Which networks a model has, how they are connected, and where their weights are.

mod backbone;

use std::collections::BTreeSet;
use std::fmt;

use candor_images::preprocessing::{Normalisation, Preprocessing};
use serde::{Deserialize, Serialize};

use crate::format::{BACKBONE_FILE, ENSEMBLE_FILE, NOVELTY_FILE};
use crate::method::Method;
use crate::postprocessing::Calibration;
pub use backbone::{Backbone, GENERAL, STAGES, Stem};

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
    /// The score for "none of these". Only the first member needs one.
    pub novelty: Option<Tensors>,
    /// Tells images of anything else from those of the classes, if the first member was given some.
    pub refusal: Option<Tensors>,
    /// Only the first member needs one, and it has none until training has fitted it.
    pub calibration: Option<Calibration>,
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

/// Which of a model's optional parts to load and run. The first member always is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    pub heads: bool,
    pub metamodels: bool,
    pub dropout_head: bool,
    pub later_members: bool,
}

impl Parts {
    /// Every part that the model has.
    pub const ALL: Self = Self {
        heads: true,
        metamodels: true,
        dropout_head: true,
        later_members: true,
    };

    /// The parts that `method` needs.
    pub fn of(method: Method) -> Self {
        let metamodels = matches!(method, Method::Metamodel(_));
        Self {
            heads: metamodels || matches!(method, Method::Head(_) | Method::Average | Method::Vote),
            metamodels,
            dropout_head: method == Method::McDropout,
            later_members: method == Method::Cascade,
        }
    }
}

impl Tensors {
    pub(crate) fn new(file: &str, prefix: &str) -> Self {
        let (file, prefix) = (file.to_owned(), prefix.to_owned());
        Self { file, prefix }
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
    pub fn add_metamodels(&mut self, width: usize) {
        let weights = Tensors::new(ENSEMBLE_FILE, "metamodels.");
        self.metamodels = Some(Metamodels { width, weights });
    }

    /// Adds the head that Monte Carlo dropout asks so many times.
    pub fn add_dropout_head(&mut self, passes: usize) {
        let weights = Tensors::new(ENSEMBLE_FILE, "mc_dropout.");
        self.dropout_head = Some(DropoutHeadSpec { passes, weights });
    }

    /// Adds a member that shares so many stages of the first member's CNN, or with [`STAGES`] its whole encoder.
    pub fn add_member(&mut self, shared_stages: usize) {
        let file = format!("member-{}.safetensors", self.members.len() + 1);
        self.add_member_in(&file, "", shared_stages);
    }

    pub(crate) fn add_member_in(&mut self, file: &str, prefix: &str, shared_stages: usize) {
        let tensors = |name: &str| Tensors::new(file, &format!("{prefix}{name}."));
        let mut encoder = 0;
        if shared_stages != STAGES {
            encoder = self.encoders.len();
            self.encoders.push(EncoderSpec {
                shared_stages,
                weights: tensors("body"),
                ..self.encoders[0].clone()
            });
        }
        self.members.push(Member {
            encoder,
            classifier: tensors("classifier"),
            novelty: None,
            refusal: None,
            calibration: None,
        });
    }

    /// The same model with only these of its optional parts.
    pub fn with_only(&self, parts: Parts) -> Self {
        let mut only = self.clone();
        only.heads.take_if(|_| !parts.heads);
        only.metamodels.take_if(|_| !parts.metamodels);
        only.dropout_head.take_if(|_| !parts.dropout_head);
        if !parts.later_members {
            only.encoders.truncate(1);
            only.members.truncate(1);
        }
        only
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
            Method::Base | Method::Cascade => true,
        });
        methods
    }

    /// How many of the first member's stages the second shares. It is [`STAGES`] if they have one encoder.
    pub(crate) fn shared_stages(&self) -> Option<usize> {
        Some(match self.members.get(1)?.encoder {
            0 => STAGES,
            own => self.encoders[own].shared_stages,
        })
    }

    /// Says in a sentence what the cascade's members are.
    pub fn describe_members(&self) -> String {
        describe_members(self.shared_stages())
    }
}

/// `shared_stages` is `None` where there are no later members.
pub(crate) fn describe_members(shared_stages: Option<usize>) -> String {
    let later = match shared_stages {
        None => return "Its only member is the base model.".to_owned(),
        Some(0) => "are whole networks".to_owned(),
        Some(STAGES) => "are heads on its frozen features".to_owned(),
        Some(shared) => format!("share {shared} of its {STAGES} stages"),
    };
    format!(
        "The first member is the base model. The later ones {later}, and were trained on hard images."
    )
}
