//! The strategy for few images: the networks learn from all of them, on a frozen encoder, and folds stand in for held-out splits.

mod folds;
mod nested;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use candor_bundle::outputs::HeldOut;
use candor_bundle::postprocessing::{DecisionRule, Postprocessor, ThresholdData};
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
        let encode = |split: &str, images: &Arc<dyn Images>| {
            let pixels = BatchSource::of_images(images, settings.preprocessing, &[]);
            let layers = FrozenLayers::of_encoder(&*encoder, &fitter.device)?;
            after_frozen(fitter, &layers, split, &pixels, None)
        };
        let folds = self.pool.deal(|images| {
            let copy = |rows: Rows| Ok(rows.iter().map(<[f32]>::to_vec).collect());
            let features = encode("training", images)?;
            let rows = features.collect(fitter.hooks, "Reading the features", copy)?;
            Ok(Rows::from_iter(rows))
        })?;
        let nested = Nested::new(fitter, settings, &encoder, &folds);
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
        let (mut decision, mut bound) = nested.estimate(&calibration, &answers);
        match &self.threshold {
            Threshold::Estimated => {}
            Threshold::Certified(images) => {
                let certify = &held_out(
                    &outputs("certify", "Certifying the bundle", images)?,
                    images.labels(),
                );
                let data = ThresholdData {
                    validation: &answers,
                    certify,
                };
                decision =
                    DecisionRule::new(decision.cascade, decision.coverage, Basis::CertifySplit);
                bound = decision.certify(&calibration, data, settings.target_error);
                validation
                    .0
                    .iter_mut()
                    .for_each(|fold| fold.decision = decision.clone());
            }
            &Threshold::TooFewToCertify(images) => {
                let postprocessor = Postprocessor::new(&calibration, &decision);
                let outcomes =
                    Vec::from_iter(answers.iter().map(|image| postprocessor.screen(image)));
                (decision.abstention, bound) = (
                    None,
                    Err(forecast(&outcomes, images, settings.target_error)),
                );
            }
        }
        // The figures must not count answers as accepted where the model that is kept accepts none.
        if decision.abstention.is_none() {
            validation
                .0
                .iter_mut()
                .for_each(|fold| fold.decision.abstention = None);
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
        };
        TrainedModel::new(
            fitter,
            settings,
            decided,
            test,
            groups,
            self.test.is_none().then_some(FOLDS),
        )
    }
}
