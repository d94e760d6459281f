//! What each stage of a run costs. Where that depends on its results, as early stopping and a cascade's subsets do, it counts the most.

use std::collections::HashSet;
use std::ops::{Add, Mul};

use anyhow::Result;
use candor_bundle::architecture::STAGES;
use candor_bundle::method::Metamodel;
use candor_calibration::order::FOLDS;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{FitSettings, Head, MetamodelNet, Rows, Schedule};
use candor_training::{
    EnsembleSettings, Fitting, HeadSettings, MAX_OPTIONAL_BYTES, MetamodelSettings, PAIRS_OF_FOLDS,
    Sharing,
};

use super::stopwatch::{EncoderPace, EncoderUse, Pace, Stopwatch, timed};
use crate::data::Scale;
use crate::experiments::wrong_labels::CHECKERS;
use crate::recipe::Recipe;

const F32: f64 = 4.0;
const F16: f64 = 2.0;
/// The weights, their gradients, the optimiser's means, the best epoch and a checkpoint, with their copies.
const COPIES_IN_TRAINING: f64 = 10.0;
/// The calibrators, which read the first member, count as so many networks.
const CALIBRATORS: usize = 4;
/// Fitting and judging one method takes about as long as so many softmaxes of each answer.
const SOFTMAXES: f64 = 12.0;
/// A picture in the bundle, and its rows in the files of predictions.
const BYTES_PER_TEST_IMAGE: f64 = 2_000.0;

/// Sizes are in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) seconds: f64,
    pub(super) disk: f64,
    /// Memory that stays in use to the end of the run.
    pub(super) kept: f64,
    /// Memory that is free again after the stage.
    pub(super) working: f64,
}

pub(super) struct Stages<'a, 'b> {
    recipe: &'a Recipe,
    scale: &'a Scale,
    stopwatch: &'a mut Stopwatch<'b>,
    /// How the first member is fitted.
    fit: FitSettings,
    pub(super) first: EncoderPace,
}

impl<'a, 'b> Stages<'a, 'b> {
    pub(super) fn new(
        recipe: &'a Recipe,
        scale: &'a Scale,
        stopwatch: &'a mut Stopwatch<'b>,
    ) -> Result<Self> {
        let fit = match scale.has_folds {
            true => Fitting::first_member(recipe.encoder_kind()).settings(scale.visits),
            false => recipe.base.fit_settings(),
        };
        let used = first_use(recipe, scale, scale.frozen_stages(recipe));
        Ok(Self {
            first: stopwatch.encoder(used, &fit)?,
            recipe,
            scale,
            stopwatch,
            fit,
        })
    }

    /// Reading the images, fitting the first member, and computing its features.
    pub(super) fn base(&self) -> Cost {
        let (recipe, scale, first) = (self.recipe, self.scale, self.first);
        let views = scale.all() + scale.train * (self.stored_views().unwrap_or(1) - 1);
        let maps = match self.stored_views() {
            Some(_) if scale.frozen_stages(recipe) < STAGES => views * first.after_frozen,
            _ => 0,
        };
        let features = Cost {
            seconds: views as f64 * (first.preparing + first.frozen)
                + scale.all() as f64 * first.rest.answering,
            disk: F32 * (maps + scale.all() * first.features) as f64,
            kept: 3.0 * F32 * first.parameters as f64,
            working: 0.0,
        };
        let snapshots = (recipe.classic.checkpoints.len() + 1) as f64 * weights(first.rest);
        let snapshots = Cost {
            disk: snapshots,
            kept: snapshots,
            ..Cost::default()
        };
        features + snapshots + self.like_the_first() * self.member_fits()
    }

    /// Every other network, the calibrators and the figures.
    pub(super) fn rest(&mut self) -> Result<Cost> {
        let (recipe, scale) = (self.recipe, self.scale);
        let (mut parts, mut models) = (recipe.ensemble_settings(), 1);
        if scale.has_folds {
            (parts, models) = (parts.for_cross_validation(recipe.encoder_kind()), FOLDS + 1);
        }
        let mut cost = self.cascades(&parts)?;
        if let Some(heads) = &parts.heads {
            cost = cost + self.heads(heads)?;
        }
        if let Some(dropout) = &parts.dropout_head {
            let (pace, head) = self.head(&[], &dropout.fitting)?;
            cost = cost + head + passes(scale.answered() * dropout.passes, pace.answering);
        }
        Ok(cost * models + self.listed_members()? + self.experiments()? + self.figures(&parts)?)
    }

    /// How many views of each training image are kept after the frozen stages. With none, they pass those in every epoch.
    fn stored_views(&self) -> Option<usize> {
        let (recipe, scale) = (self.recipe, self.scale);
        let fits =
            F32 * (scale.train * self.first.after_frozen) as f64 <= MAX_OPTIONAL_BYTES as f64;
        let plain = recipe.frozen_stages() > 0 && recipe.base.augmentation.is_empty() && fits;
        match scale.has_folds {
            true => Some(1),
            false => recipe.views_of_each(scale.train).or(plain.then_some(1)),
        }
    }

    /// Cross-validation fits each member for the model, for each fold and for each pair of folds.
    fn member_fits(&self) -> usize {
        match self.scale.has_folds {
            true => 1 + FOLDS + PAIRS_OF_FOLDS,
            false => 1,
        }
    }

    fn like_the_first(&self) -> Cost {
        let first = self.first;
        let reading = (self.stored_views()).map_or(first.preparing + first.frozen, |_| 0.0);
        self.tuning(first, reading)
    }

    /// Fitting an encoder's trained stages, where each image takes `reading` seconds to reach them.
    fn tuning(&self, encoder: EncoderPace, reading: f64) -> Cost {
        let mut pace = encoder.rest;
        pace.training += reading;
        let mut cost = self.fitting(pace, &self.fit);
        cost.working += F32 * (encoder.activations * self.fit.batch_size) as f64;
        cost
    }

    fn fitting(&self, pace: Pace, fit: &FitSettings) -> Cost {
        let scale = self.scale;
        let validated = match fit.schedule {
            Schedule::Plateau { .. } => scale.validation,
            _ => 0,
        };
        let trained = scale.visits * fit.passes(scale.visits);
        let epoch = trained as f64 * pace.training + validated as f64 * pace.answering;
        Cost {
            seconds: fit.epochs as f64 * epoch,
            disk: weights(pace),
            kept: 3.0 * weights(pace),
            working: COPIES_IN_TRAINING * F32 * pace.parameters as f64,
        }
    }

    /// One head's pace, and what it costs to fit and to ask.
    fn head(&mut self, hidden: &[usize], fitting: &Fitting) -> Result<(Pace, Cost)> {
        let [features, classes] = [self.first.features, self.scale.classes];
        let fit = &fitting.settings(self.scale.visits);
        let pace = self.stopwatch.small_network(
            &format!("head {hidden:?} {classes}"),
            [features, features * classes],
            fit,
            |random, device| Head::new([features, classes], hidden, 0.0, random, device),
        )?;
        let asking = passes(self.scale.all(), pace.answering);
        Ok((pace, self.fitting(pace, fit) + asking))
    }

    fn heads(&mut self, settings: &HeadSettings) -> Result<Cost> {
        let (scale, first) = (self.scale, self.first);
        let mut cost = self.head(&settings.hidden, &settings.fitting)?.1 * settings.count;
        let lists = settings.augmentation.iter().cycle().take(settings.count);
        let views = lists.filter(|list| !list.is_empty()).count() * settings.views * scale.train;
        cost.seconds += views as f64 * (first.preparing + first.frozen + first.rest.answering);
        cost.disk += F32 * (views * first.features) as f64;
        match &settings.metamodels {
            Some(metamodels) => Ok(cost + self.metamodels(metamodels, settings.count)?),
            None => Ok(cost),
        }
    }

    fn metamodels(&mut self, settings: &MetamodelSettings, heads: usize) -> Result<Cost> {
        let scale = self.scale;
        let shape = settings.shape(heads, scale.classes);
        let (fit, width) = (
            &settings.fitting.settings(scale.visits),
            heads * scale.classes,
        );
        let logits = F32 * (width * (scale.train + scale.validation)) as f64;
        let mut cost = Cost {
            disk: logits.min(MAX_OPTIONAL_BYTES as f64),
            ..Cost::default()
        };
        for kind in Metamodel::ALL {
            let pace = self.stopwatch.small_network(
                &format!("{kind:?} {heads} {} {:?}", shape.width, shape.shortcut),
                [width, self.first.features * scale.classes],
                fit,
                |random, device| MetamodelNet::new(kind, shape, random, device),
            )?;
            cost = cost + self.fitting(pace, fit) + passes(scale.answered(), pace.answering);
        }
        Ok(cost)
    }

    /// The later members of the model's cascade and of the sweep's. Those that they have in common are trained once.
    fn cascades(&mut self, parts: &EnsembleSettings) -> Result<Cost> {
        let (cascade, sweep) = (&parts.cascade, &self.recipe.sweep.training_thresholds);
        let lists = sweep.iter().chain([&cascade.training_thresholds]);
        let members =
            lists.flat_map(|list| (1..=list.len()).map(|end| format!("{:?}", &list[..end])));
        let members = HashSet::<_>::from_iter(members).len();
        if members == 0 {
            return Ok(Cost::default());
        }
        let (first, all) = (self.first, self.scale.all());
        let member = match cascade.sharing {
            Sharing::Encoder => self.head(&[], &cascade.fitting)?.1,
            Sharing::FrozenStages => self.like_the_first() + passes(all, first.rest.answering),
            Sharing::Nothing => {
                let used = first_use(self.recipe, self.scale, 0);
                let whole = self.stopwatch.encoder(used, &self.fit)?;
                self.tuning(whole, whole.preparing)
                    + passes(all, whole.preparing + whole.rest.answering)
            }
        };
        Ok(member * members + passes(self.scale.train, first.rest.answering))
    }

    /// The members that have frozen encoders of their own.
    fn listed_members(&mut self) -> Result<Cost> {
        let (scale, mut cost) = (self.scale, Cost::default());
        for member in self.recipe.listed_members() {
            let (kind, size) = (member.kind, member.size(scale.input_size));
            let used = EncoderUse {
                kind,
                preprocessing: Preprocessing::new(kind, scale.image_size, size),
                augmentation: &[],
                frozen_stages: STAGES,
                classes: scale.classes,
            };
            let fit = &Fitting::first_member(kind).settings(scale.visits);
            let pace = self.stopwatch.encoder(used, fit)?;
            let features = Cost {
                seconds: scale.all() as f64 * (pace.preparing + pace.frozen),
                disk: F32 * (scale.all() * pace.features) as f64 + pace.parameters as f64,
                kept: 3.0 * F32 * pace.parameters as f64,
                working: 0.0,
            };
            cost = cost + features + self.fitting(pace.rest, fit) * self.member_fits();
        }
        Ok(cost)
    }

    /// The classic ensembles, and the search for wrong labels.
    fn experiments(&mut self) -> Result<Cost> {
        let (recipe, scale, answering) = (self.recipe, self.scale, self.first.rest.answering);
        let networks = recipe.classic.networks.get() - 1;
        let voters = recipe.classic.checkpoints.len() + networks;
        let cost = self.like_the_first() * networks + passes(scale.test * voters, answering);
        if recipe.report.wrong_labels.get() == 0 || scale.has_folds {
            return Ok(cost);
        }
        let checker = self.head(&[], &recipe.heads.sgd.fitting())?.1;
        Ok(cost + checker * CHECKERS.into() + passes(scale.train, answering))
    }

    /// Calibrating, judging every method, and writing the run's folder.
    fn figures(&self, parts: &EnsembleSettings) -> Result<Cost> {
        let scale = self.scale;
        let heads = parts.heads.iter();
        let heads =
            heads.map(|heads| heads.count + heads.metamodels.iter().len() * Metamodel::ALL.len());
        let networks = 1
            + heads.sum::<usize>()
            + parts.dropout_head.iter().len()
            + parts.cascade.training_thresholds.len();
        let logits = Rows::zeros(Rows::BATCH, scale.classes).to_logits()?;
        let (_, softmaxes) = timed(|| Ok(Vec::from_iter(logits.iter().map(|row| row.softmax()))))?;
        let answers = scale.answered() * (networks + CALIBRATORS);
        Ok(Cost {
            seconds: answers as f64 * SOFTMAXES * softmaxes / Rows::BATCH as f64,
            disk: F16 * (self.first.parameters + scale.test * networks * scale.classes) as f64
                + BYTES_PER_TEST_IMAGE * scale.test as f64,
            kept: 0.0,
            working: 2.0 * F32 * (answers * scale.classes) as f64,
        })
    }
}

fn first_use<'a>(recipe: &'a Recipe, scale: &Scale, frozen_stages: usize) -> EncoderUse<'a> {
    let (kind, size) = (recipe.encoder_kind(), recipe.first_size(scale.input_size));
    EncoderUse {
        kind,
        preprocessing: Preprocessing::new(kind, scale.image_size, size),
        augmentation: &recipe.base.augmentation,
        frozen_stages,
        classes: scale.classes,
    }
}

/// Passing so many images through a network.
fn passes(images: usize, seconds_each: f64) -> Cost {
    Cost {
        seconds: images as f64 * seconds_each,
        ..Cost::default()
    }
}

/// The bytes of a trained network.
fn weights(pace: Pace) -> f64 {
    F16 * pace.parameters as f64
}

/// One stage after another.
impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            disk: self.disk + other.disk,
            kept: self.kept + other.kept,
            working: self.working.max(other.working),
        }
    }
}

/// The same stage so many times.
impl Mul<usize> for Cost {
    type Output = Self;

    fn mul(self, times: usize) -> Self {
        std::iter::repeat_n(self, times).fold(Self::default(), Self::add)
    }
}
