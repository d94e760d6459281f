//! Which encoder a recipe uses, and at what size.

use anyhow::{Result, bail, ensure};
use candor_bundle::architecture::{DINOV2_PATCH, EncoderKind, STAGES};
use serde::{Deserialize, Serialize};
use toml::Value;

use super::{Members, Recipe};

/// These describe a CNN, and mean nothing to DINOv2.
const CNN_KEYS: [&str; 4] = [
    "base.backbone",
    "base.stem",
    "base.frozen_stages",
    "base.input_size",
];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EncoderRecipe {
    kind: Kind,
    size: Dinov2Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Cnn,
    Dinov2,
}

/// The side of DINOv2's input in pixels, or 0 to let the images decide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Dinov2Size(pub(super) u32);

impl Dinov2Size {
    const LEAST: u32 = 3 * DINOV2_PATCH;
    /// The size that it was trained at.
    const MOST: u32 = 37 * DINOV2_PATCH;

    /// The larger size is a point or two more accurate, and takes twice as long. Small images need enlarging to the smaller.
    fn for_images(self, images: usize, side: u32) -> u32 {
        match (self.0, images, side) {
            (0, ..=1000, _) | (0, ..=5000, 113..) => 224,
            (0, ..) => 168,
            (size, ..) => size,
        }
    }
}

impl TryFrom<i64> for Dinov2Size {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        let within = value.clamp(Self::LEAST.into(), Self::MOST.into()) as u32;
        match (within + DINOV2_PATCH / 2) / DINOV2_PATCH * DINOV2_PATCH {
            _ if value == 0 => Ok(Self(0)),
            nearest if i64::from(nearest) == value => Ok(Self(nearest)),
            nearest => Err(format!(
                "is {value}, but must be a multiple of {DINOV2_PATCH} from {} to {}; the nearest valid value is {nearest}",
                Self::LEAST,
                Self::MOST
            )),
        }
    }
}

/// Whether a user who makes this setting wants a CNN.
pub(super) fn asks_for_a_cnn(key: &str, value: &Value) -> bool {
    match key.split_once('.').unwrap_or((key, "")) {
        ("base" | "classic", _) => true,
        ("encoder", "kind") => value.as_str() == Some("cnn"),
        ("cascade", "members") => value.as_str() != Some("heads"),
        _ => false,
    }
}

impl Recipe {
    pub(crate) fn encoder_kind(&self) -> EncoderKind {
        let (backbone, stem) = (self.base.backbone, self.base.stem);
        match self.encoder.kind {
            Kind::Cnn => EncoderKind::Cnn { backbone, stem },
            Kind::Dinov2 => EncoderKind::Dinov2,
        }
    }

    pub(crate) fn uses_dinov2(&self) -> bool {
        self.encoder.kind == Kind::Dinov2
    }

    pub(super) fn has_dinov2_size(&self) -> bool {
        self.encoder.size.0 > 0
    }

    /// [`STAGES`] stands for the whole of any encoder.
    pub(crate) fn frozen_stages(&self) -> usize {
        match self.encoder.kind {
            Kind::Cnn => self.base.frozen_stages.get(),
            Kind::Dinov2 => STAGES,
        }
    }

    /// The input size that it chooses, for so many images whose shorter side is typically this long.
    pub(crate) fn input_size(&self, images: usize, side: u32) -> u32 {
        match self.encoder.kind {
            Kind::Cnn => self.base.input_size.for_side(side),
            Kind::Dinov2 => self.encoder.size.for_images(images, side),
        }
    }

    /// Refuses the settings that this encoder cannot follow.
    pub(super) fn check_encoder(&self) -> Result<()> {
        if self.encoder.kind == Kind::Cnn {
            ensure!(
                self.encoder.size.0 == 0,
                "encoder.size is DINOv2's, and this recipe trains a CNN, as --weights and the keys of [base] ask for; set base.input_size, or use --recipe dinov2"
            );
            return Ok(());
        }
        ensure!(
            self.base.weights != "scratch",
            "DINOv2 stays frozen, so it cannot start from scratch; to train a CNN, use --recipe photos"
        );
        ensure!(
            self.cascade.members == Members::Heads,
            "DINOv2 stays frozen, so cascade.members must be \"heads\"; to train a CNN, use --recipe photos"
        );
        Ok(())
    }

    /// Refuses a key that the user has set and that this encoder would ignore.
    pub(super) fn check_set_keys(&self, is_set: impl Fn(&str) -> bool) -> Result<()> {
        match CNN_KEYS.into_iter().find(|key| is_set(key)) {
            Some(key) if self.uses_dinov2() => bail!(
                "{key} is for a CNN, and this recipe uses DINOv2, whose input size is encoder.size; to train a CNN, use --recipe photos"
            ),
            _ => Ok(()),
        }
    }
}
