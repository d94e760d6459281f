//! The strategy for few images: the networks learn from all of them, on a frozen encoder, and folds stand in for held-out splits.

mod folds;
mod nested;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::mem::replace;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use candor_bundle::outputs::HeldOut;
use candor_bundle::postprocessing::{Postprocessor, ThresholdData};
use candor_calibration::abstention::{Basis, forecast};
use candor_calibration::order::FOLDS;
use candor_nets::{Encoder, Rows};

use crate::answered::Answered;
use crate::base::{Depths, after_frozen, rounded};
use crate::batch_source::{BatchSource, FrozenLayers, Images};
use crate::calibration::{calibrate, held_out};
use crate::fitting::Fitter;
use crate::settings::Settings;
use crate::trained::{Decided, TrainedModel};
use folds::Folds;
use nested::Nested;

/// Images to cross-validate on, and any that are held out besides.
pub struct CrossValidation {
    /// It stays frozen.
    pub encoder: Rc<dyn Encoder>,
    /// It must have at least [`FOLDS`] groups.
    pub pool: Pool,
    pub threshold: Threshold,
    /// With a test split, the figures are the final model's on it. Otherwise they are the folds'.
    pub test: Option<Arc<dyn Images>>,
    /// Images of none of the classes, which teach the model to refuse.
    pub anything_else: Option<Arc<dyn Images>>,
}

/// The images that are dealt into folds.
pub enum Pool {
    Pictures(Arc<dyn Images>),
    /// What the encoder made of some pictures, after it was rounded to the fitter's precision.
    Features {
        rows: Rows,
        labels: Vec<usize>,
        /// As [`Images::groups`] gives them.
        groups: Vec<Vec<usize>>,
    },
}

impl Pool {
    fn deal(self, encode: impl FnOnce(&Arc<dyn Images>) -> Result<Rows>) -> Result<Folds> {
        Ok(match self {
            Self::Features {
                rows,
                labels,
                groups,
            } => Folds::deal(rows, labels, groups),
            Self::Pictures(images) => {
                Folds::deal(encode(&images)?, images.labels().to_vec(), images.groups())
            }
        })
    }
}

/// Where the threshold for accepting answers comes from.
pub enum Threshold {
    /// From images that have no other use, so its bound is a guarantee.
    Certified(Arc<dyn Images>),
    /// From the folds' held-out answers, so its bound is an estimate.
    Estimated,
    /// There is none, because a certify split would have had only so many images.
    TooFewToCertify(usize),
}

impl CrossValidation {
    pub(crate) fn train(self, fitter: &Fitter, settings: &Settings) -> Result<TrainedModel> {
        let encoder = match self.pool {
            Pool::Pictures(_) => rounded(fitter, &*self.encoder)?,
            Pool::Features { .. } => self.encoder,
        };
        // Where only features are given, the layers are never needed.
        let layers = LazyCell::new(|| FrozenLayers::of_encoder(&*encoder, &fitter.device));
        let encode = |split: &str, images: &Arc<dyn Images>| {
            let pixels = BatchSource::of_images(images, settings.preprocessing, &[]);
            let layers = layers.as_ref().map_err(|cause| anyhow!("{cause:#}"))?;
            after_frozen(fitter, layers, split, &pixels, None)
        };
        let folds =
            (self.pool).deal(|images| encode("training", images)?.in_memory(fitter.hooks))?;
        let others = self
            .anything_else
            .map(|images| encode("other", &images))
            .transpose()?;
        let other_rows = others
            .as_ref()
            .map(|features| features.in_memory(fitter.hooks));
        let nested = Nested::new(fitter, settings, &encoder, &folds, other_rows.transpose()?);
        let (mut validation, mut ensemble) = nested.run()?;
        let stored = ensemble.store(fitter)?;
        let outputs = |split: &str, task: &str, images: &Arc<dyn Images>| {
            ensemble.outputs(fitter, task, &Depths::of_features(encode(split, images)?))
        };

        let answers: Vec<HeldOut> = validation
            .images()
            .map(|image| image.outputs.held_out(image.label))
            .collect();
        let calibration = calibrate(fitter.hooks, &answers)?;
        let (mut decision, mut bound) = nested.decide(&calibration, &answers);
        let mut certify = Vec::new();
        match &self.threshold {
            Threshold::Estimated => {}
            Threshold::Certified(images) => {
                let certified = outputs("certify", "Certifying the bundle", images)?;
                certify = held_out(&certified, images.labels());
                let data = ThresholdData {
                    validation: &answers,
                    certify: &certify,
                };
                decision.basis = Basis::CertifySplit;
                bound = decision.certify(&calibration, data, settings.target_error);
                for fold in &mut validation.0 {
                    let own = replace(&mut fold.decision, decision.clone());
                    fold.decision.estimate = own.estimate;
                }
            }
            &Threshold::TooFewToCertify(images) => {
                let outcomes = Postprocessor::new(&calibration, &decision).screen_all(&answers);
                decision.abstention = None;
                bound = Err(forecast(&outcomes, images, settings.target_error));
            }
        }
        decision.estimate = None;
        if decision.abstention.is_none() {
            // The figures must not count answers as accepted where the model that is kept accepts none.
            for fold in &mut validation.0 {
                fold.decision.abstention = None;
            }
            if !matches!(self.threshold, Threshold::Estimated) {
                // The certify images have failed as evidence, so they may help to estimate.
                decision.estimate(
                    &calibration,
                    &[answers, certify].concat(),
                    settings.target_error,
                );
            }
        }

        let (test, groups) = match &self.test {
            Some(images) => {
                let tested = outputs("test", "Testing the bundle", images)?;
                (
                    Answered::of_split(tested, images.labels(), &calibration, &decision),
                    &images.groups(),
                )
            }
            None => (validation.clone(), &folds.groups),
        };
        let decided = Decided {
            ensemble,
            stored,
            calibration,
            decision,
            bound,
            validation,
            anything_else: others.map(Depths::of_features),
        };
        let tested_folds = self.test.is_none().then_some(FOLDS);
        TrainedModel::new(fitter, settings, decided, test, groups, tested_folds)
    }
}
