//! The strategy in which each image has one role.

use std::sync::Arc;

use anyhow::{Context, Result};
use candor_bundle::postprocessing::ThresholdData;
use candor_calibration::abstention::Basis;

use crate::answered::Answered;
use crate::base::{Base, InitialEncoder};
use crate::batch_source::Images;
use crate::calibration::{Rules, labelled};
use crate::fitting::Fitter;
use crate::independent::IndependentEncoders;
use crate::networks::{Material, Networks};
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
        let encoders = &IndependentEncoders::new(fitter, &settings.independent, &*base.encoder)?;
        let encode = |base: &Base, split: &str, images: &Arc<dyn Images>| {
            encoders.encode(fitter, split, images, base.depths(fitter, split, images)?)
        };
        let others = (self.anything_else.as_ref()).map(|images| encode(&base, "other", images));
        let others = others.transpose()?;
        let material = Material {
            encoders,
            train: &encoders.encode(fitter, "training", &self.train, base.train.clone())?,
            anything_else: others.as_ref(),
        };
        let mut networks = Networks::train(fitter, settings, &settings.ensemble, base, &material)?;
        let stored = networks.store(fitter)?;
        let base = &networks.first.base;
        let outputs = |split: &str, task: &str, images: &Arc<dyn Images>| {
            networks.outputs(fitter, task, &encode(base, split, images)?)
        };

        let depths = base
            .validation
            .clone()
            .context("there is no validation split")?;
        let features = encoders.encode(fitter, "validation", &self.validation, depths)?;
        let validated = networks.outputs(fitter, "Validating the bundle", &features)?;
        let validation = &labelled(&validated, self.validation.labels());
        let mut rules = Rules::fit(
            fitter.hooks,
            settings,
            &networks.architecture,
            validation,
            Basis::CertifySplit,
        )?;
        let (certified, labels) = match &self.certify {
            Some(images) => (
                outputs("certify", "Certifying the bundle", images)?,
                images.labels(),
            ),
            None => Default::default(),
        };
        let certify = &labelled(&certified, labels);
        let bounds = rules.certify(
            &ThresholdData {
                validation,
                certify,
                lost: settings.lost_spot_checks,
            },
            settings.target_error,
        );

        // Everything is decided, so the test images can only report.
        let tested = outputs("test", "Testing the bundle", &self.test)?;
        let test = Answered::of_split(tested, self.test.labels(), &rules);
        let decided = Decided {
            anything_else: others,
            own_answers: (validation.iter().chain(certify))
                .map(|&(image, label)| (image.clone(), label))
                .collect(),
            validation: Answered::of_split(validated, self.validation.labels(), &rules),
            networks,
            stored,
            rules,
            bounds,
        };
        TrainedModel::new(fitter, settings, decided, test, &self.test.groups(), None)
    }
}
