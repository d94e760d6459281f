//! The shapes of a bundle's networks.

use std::fmt;

use candor_images::preprocessing::Normalisation;
use serde::{Deserialize, Serialize};

/// Every backbone has this many stages. The stem belongs to the first.
pub const STAGES: usize = 4;
/// The pretrained network that a site holds for teaching in the browser.
pub const GENERAL: (Backbone, Stem) = (Backbone::Resnet18, Stem::Imagenet);
pub const MAX_CLASSES: usize = 5000;
pub const MAX_HEADS: usize = 100;
pub const MAX_HEAD_LAYERS: usize = 8;
pub const MAX_CASCADE_MEMBERS: usize = 10;
pub const MAX_DROPOUT_PASSES: usize = 1000;
pub const MAX_WIDTH: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub backbone: Backbone,
    pub stem: Stem,
    pub heads: usize,
    /// The widths of each head's hidden layers. A linear head has none.
    pub head_layers: Vec<usize>,
    /// The hidden width of the DL metamodel. DLL's is twice this.
    pub metamodel_width: usize,
    pub cascade_members: usize,
    /// How many of the base model's stages the cascade's later members read from.
    pub shared_stages: usize,
    /// How many times Monte Carlo dropout asks its head.
    pub dropout_passes: usize,
}

macro_rules! backbones {
    ($($backbone:ident $title:literal,)*) => {
        /// Recipes and bundles name it in lower case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Backbone {
            $($backbone,)*
        }

        impl Backbone {
            pub const ALL: [Self; [$($title),*].len()] = [$(Self::$backbone),*];
        }

        impl fmt::Display for Backbone {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad([$($title),*][*self as usize])
            }
        }
    };
}

backbones! {
    Resnet18 "ResNet-18",
    Resnet34 "ResNet-34",
    Resnet50 "ResNet-50",
    Resnet101 "ResNet-101",
    Resnext50 "ResNeXt-50",
    Densenet121 "DenseNet-121",
    Densenet169 "DenseNet-169",
    Googlenet "GoogLeNet",
}

impl From<Backbone> for Normalisation {
    fn from(backbone: Backbone) -> Self {
        match backbone {
            Backbone::Googlenet => Self::SYMMETRIC,
            _ => Self::IMAGENET,
        }
    }
}

/// A backbone's first layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stem {
    /// A 7 × 7 convolution and pooling, which shrink the input.
    Imagenet,
    /// A 3 × 3 convolution, which keeps every pixel of a small input.
    Small,
}

impl Architecture {
    /// Why networks of this shape cannot be built, if so.
    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        let is_a_width = |width: &usize| (1..=MAX_WIDTH).contains(width);
        Some(if !(1..=MAX_HEADS).contains(&self.heads) {
            "its number of heads is out of range"
        } else if self.head_layers.len() > MAX_HEAD_LAYERS
            || !self.head_layers.iter().all(is_a_width)
        {
            "its heads' hidden layers are out of range"
        } else if !is_a_width(&self.metamodel_width) {
            "its metamodel width is out of range"
        } else if !(1..=MAX_CASCADE_MEMBERS).contains(&self.cascade_members)
            || self.shared_stages > STAGES
        {
            "its cascade's members or shared stages are out of range"
        } else if !(1..=MAX_DROPOUT_PASSES).contains(&self.dropout_passes) {
            "its number of dropout passes is out of range"
        } else {
            return None;
        })
    }

    /// What the cascade's members are, in a sentence.
    pub fn describe_members(&self) -> String {
        let later = match self.shared_stages {
            _ if self.cascade_members == 1 => {
                return "Its only member is the base model.".to_owned();
            }
            0 => "are whole networks".to_owned(),
            STAGES => "are heads on its frozen features".to_owned(),
            shared => format!("share {shared} of its {STAGES} stages"),
        };
        format!(
            "The first member is the base model. The later ones {later}, and were trained on hard images."
        )
    }
}
