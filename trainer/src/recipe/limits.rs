//! Which values a recipe may hold, alone and together.

use anyhow::{Result, ensure};
use candor_bundle::architecture::{MAX_CASCADE_MEMBERS, MAX_HEAD_LAYERS, Parts};
use candor_bundle::method::Method;
use candor_images::preprocessing::Preprocessing;
use candor_training::HeadTraining;
use serde::{Deserialize, Serialize};

use super::{BaseSchedule, Part, Recipe};
use crate::io::wording::joined;

/// A whole number from `MIN` to `MAX`. The message for any other reads on from the key's name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct Within<const MIN: usize, const MAX: usize>(usize);

impl<const MIN: usize, const MAX: usize> Within<MIN, MAX> {
    pub(crate) fn get(self) -> usize {
        self.0
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<i64> for Within<MIN, MAX> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        match value.clamp(MIN as i64, MAX as i64) {
            nearest if nearest == value => Ok(Self(value as usize)),
            nearest => Err(format!(
                "is {value}, but must be from {MIN} to {MAX}; the nearest valid value is {nearest}"
            )),
        }
    }
}

/// The side of the network's input in pixels, or 0 to let the images decide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct InputSize(pub(super) u32);

impl InputSize {
    /// The input size for images whose shorter side is typically this long.
    pub(crate) fn for_side(self, side: u32) -> u32 {
        match self.0 {
            // Pretrained networks do better on small images that are enlarged. Past 160, a CPU takes too long.
            0 => (2 * side).next_multiple_of(32).clamp(96, 160),
            size => size,
        }
    }
}

impl TryFrom<i64> for InputSize {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        type Fixed = Within<{ Preprocessing::MIN_INPUT_SIZE as usize }, 512>;
        match value {
            0 => Ok(Self(0)),
            _ => Fixed::try_from(value).map(|size| Self(size.get() as u32)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Rate(f64);

impl Rate {
    pub(super) fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Rate {
    type Error = String;

    fn try_from(rate: f64) -> Result<Self, String> {
        (rate > 0.0 && rate.is_finite())
            .then_some(Self(rate))
            .ok_or_else(|| format!("{rate} is not a number above 0"))
    }
}

/// Focal loss's γ, or mixup's α. The papers that devised them go no higher than 8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Strength(f64);

impl Strength {
    pub(super) fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Strength {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        (0.0..=10.0)
            .contains(&value)
            .then_some(Self(value))
            .ok_or_else(|| format!("{value} is not a number from 0 to 10"))
    }
}

/// Which method a run answers by, unless it is asked for another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum Recommend {
    Method(Method),
    BestOnValidation,
    /// The cascade of the listed members, or the last member where there are too few images to trust its rules.
    Automatic,
}

const AUTOMATIC: &str = "auto";
pub(super) const BEST_ON_VALIDATION: &str = "validation";

impl TryFrom<String> for Recommend {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.parse() {
            Ok(method) => Ok(Self::Method(method)),
            Err(_) if name == BEST_ON_VALIDATION => Ok(Self::BestOnValidation),
            Err(_) if name == AUTOMATIC => Ok(Self::Automatic),
            Err(cause) => Err(format!(
                "{cause}; give {AUTOMATIC}, {BEST_ON_VALIDATION}, or one of {}",
                joined(Method::all(1), ", ")
            )),
        }
    }
}

impl From<Recommend> for String {
    fn from(recommend: Recommend) -> Self {
        match recommend {
            Recommend::Method(method) => method.to_string(),
            Recommend::BestOnValidation => BEST_ON_VALIDATION.to_owned(),
            Recommend::Automatic => AUTOMATIC.to_owned(),
        }
    }
}

/// The limits that the keys' types cannot express.
pub(super) fn check(recipe: &Recipe) -> Result<()> {
    let Recipe {
        data,
        base,
        heads,
        classic,
        ..
    } = recipe;
    ensure!(data.share.get() > 0.0, "data.share must be above 0");
    for (key, share) in [
        ("target_error", recipe.target_error),
        ("data.test_share", data.test_share),
        ("data.validation_share", data.validation_share),
    ] {
        ensure!(
            share.get() > 0.0 && share.get() < 1.0,
            "{key} must be above 0 and below 1"
        );
    }
    ensure!(
        base.schedule == BaseSchedule::Steps
            || (base.milestones.is_empty() && base.warm_up_epochs.get() == 0),
        "base.milestones and base.warm_up_epochs have no effect unless base.schedule is \"steps\""
    );
    for (key, share) in [
        ("data.certify_share", data.certify_share),
        ("base.label_smoothing", base.label_smoothing),
        ("heads.dropout", heads.dropout),
        ("mc_dropout.rate", recipe.mc_dropout.rate),
    ] {
        ensure!(share.get() < 1.0, "{key} must be below 1");
    }
    if let Recommend::Method(method @ Method::Head(number)) = recipe.calibration.recommend {
        ensure!(
            number.get() <= heads.count.get(),
            "calibration.recommend is {method}, which goes past heads.count"
        );
    }
    ensure!(
        heads.hidden.len() <= MAX_HEAD_LAYERS,
        "heads.hidden may have at most {MAX_HEAD_LAYERS} layers"
    );
    ensure!(
        heads.training != HeadTraining::NegativeCorrelation || heads.augmentation.len() <= 1,
        "heads that train by negative correlation see the same images, so heads.augmentation may have only one list"
    );
    let epochs = base.epochs.get();
    ensure!(
        classic
            .checkpoints
            .iter()
            .all(|epoch| epoch.get() <= epochs),
        "classic.checkpoints goes past base.epochs; the nearest valid value is {epochs}"
    );
    ensure!(
        !has_repeats(&classic.checkpoints),
        "classic.checkpoints has the same epoch twice"
    );
    recipe.check_class_targets()?;
    recipe.check_encoder()?;
    recipe.check_listed_members()?;
    check_parts(recipe)?;
    check_cascades(recipe)
}

fn check_parts(recipe: &Recipe) -> Result<()> {
    let has = |part| recipe.bundle.parts.contains(&part);
    ensure!(
        has(Part::Heads) || !has(Part::Metamodels),
        "bundle.parts has metamodels, so it needs heads too, for them to read"
    );
    if let Recommend::Method(method) = recipe.calibration.recommend {
        let needs = Parts::of(method);
        for (is_needed, part) in [
            (needs.heads, Part::Heads),
            (needs.metamodels, Part::Metamodels),
            (needs.dropout_head, Part::McDropout),
        ] {
            ensure!(
                !is_needed || has(part),
                "calibration.recommend is {method}, but bundle.parts lacks {}; add that, or recommend another method",
                toml::Value::try_from(part)?
            );
        }
    }
    Ok(())
}

fn check_cascades(Recipe { cascade, sweep, .. }: &Recipe) -> Result<()> {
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
        sweep
            .training_thresholds
            .iter()
            .all(|list| (1..MAX_CASCADE_MEMBERS).contains(&list.len())),
        "each list in sweep.training_thresholds needs from 1 to {} values",
        MAX_CASCADE_MEMBERS - 1
    );
    ensure!(
        !sweep.thresholds.is_empty(),
        "sweep.thresholds needs at least one value"
    );
    ensure!(
        !has_repeats(&sweep.thresholds),
        "sweep.thresholds has the same value twice"
    );
    ensure!(
        !has_repeats(&sweep.training_thresholds),
        "sweep.training_thresholds has the same list twice"
    );
    Ok(())
}

fn has_repeats<T: PartialEq>(values: &[T]) -> bool {
    values
        .iter()
        .enumerate()
        .any(|(position, value)| values[..position].contains(value))
}
