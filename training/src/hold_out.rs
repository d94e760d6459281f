//! The strategy in which each image has one role.

use std::sync::Arc;

use anyhow::{Context, Result};
use candor_bundle::postprocessing::{DecisionRule, ThresholdData};
use candor_calibration::abstention::Basis;

use crate::answered::Answered;
use crate::base::{Base, InitialEncoder};
use crate::batch_source::Images;
use crate::calibration::{calibrate, held_out};
use crate::ensemble::Ensemble;
use crate::fitting::Fitter;
use crate::settings::{BaseSettings, Settings};
use crate::trained::{Decided, TrainedModel};

/// Four splits with no image in common, each of one or more images.
pub struct HoldOut {
    pub encoder: InitialEncoder,
    pub base: BaseSettings,
    /// These fit the weights.
    pub train: Arc<dyn Images>,
    /// These stop the fits, fit the calibrators, and order the thresholds.
    pub validation: Arc<dyn Images>,
    /// These set the thresholds of abstention and of conformal sets. Any other use would void both guarantees.
    pub certify: Option<Arc<dyn Images>>,
    /// These only report.
    pub test: Arc<dyn Images>,
    /// Images of none of the classes, which teach the model to refuse.
    pub anything_else: Option<Arc<dyn Images>>,
}

impl HoldOut {
    pub(crate) fn train(mut self, fitter: &Fitter, settings: &Settings) -> Result<TrainedModel> {
        let cascade = &settings.ensemble.cascade;
        self.base.snapshots.push(cascade.scoring_epoch);
        let base = Base::train(
            fitter,
            &self.base,
            self.encoder,
            settings.preprocessing,
            &self.train,
            &self.validation,
        )?;
        let others = self.anything_else.as_ref();
        let others = others
            .map(|images| base.depths(fitter, "other", images))
            .transpose()?;
        let other_rows = others
            .as_ref()
            .map(|depths| depths.features.in_memory(fitter.hooks));
        let mut ensemble = Ensemble::train(
            fitter,
            &settings.ensemble,
            base,
            settings.preprocessing,
            other_rows.transpose()?.as_ref(),
        )?;
        let stored = ensemble.store(fitter)?;
        let outputs = |split: &str, task: &str, images: &Arc<dyn Images>| {
            ensemble.outputs(fitter, task, &ensemble.base.depths(fitter, split, images)?)
        };

        let depths = ensemble
            .base
            .validation
            .as_ref()
            .context("there is no validation split")?;
        let validated = ensemble.outputs(fitter, "Validating the bundle", depths)?;
        let validation = &held_out(&validated, self.validation.labels());
        let calibration = calibrate(fitter.hooks, validation)?;
        let certify = &match &self.certify {
            Some(images) => held_out(
                &outputs("certify", "Certifying the bundle", images)?,
                images.labels(),
            ),
            None => Vec::new(),
        };
        let mut decision = DecisionRule::new(
            cascade.routing.clone(),
            settings.coverage,
            Basis::CertifySplit,
        );
        let bound = decision.certify(
            &calibration,
            ThresholdData {
                validation,
                certify,
            },
            settings.target_error,
        );

        // Everything is decided, so the test images can only report.
        let tested = outputs("test", "Testing the bundle", &self.test)?;
        let test = Answered::of_split(tested, self.test.labels(), &calibration, &decision);
        let decided = Decided {
            anything_else: others,
            validation: Answered::of_split(
                validated,
                self.validation.labels(),
                &calibration,
                &decision,
            ),
            ensemble,
            stored,
            calibration,
            decision,
            bound,
        };
        TrainedModel::new(fitter, settings, decided, test, &self.test.groups(), None)
    }
}
