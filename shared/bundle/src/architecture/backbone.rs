//! The convolutional networks (CNNs) that an encoder can be.

use std::fmt;

use candor_images::preprocessing::Normalisation;
use serde::{Deserialize, Serialize};

/// Number of stages in every backbone. The stem belongs to the first.
pub const STAGES: usize = 4;
/// The pretrained network that Teach used in format 1.
pub const GENERAL: (Backbone, Stem) = (Backbone::Resnet18, Stem::Imagenet);

macro_rules! backbones {
    ($($backbone:ident $title:literal,)*) => {
        /// One of torchvision's CNNs. Recipes and bundles name it in lower case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Backbone {
            $($backbone,)*
        }

        impl Backbone {
            /// Every backbone.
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
