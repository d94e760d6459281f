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
use candor_bundle::outputs::LabelledOutputs;
use candor_bundle::postprocessing::{Bounds, ThresholdData};
use candor_calibration::abstention::{Basis, forecast};
use candor_calibration::order::FOLDS;
use candor_calibration::probability::Fraction;
use candor_nets::{Encoder, Rows};

use crate::answered::Answered;
use crate::base::{Depths, after_frozen, rounded};
use crate::batch_source::{BatchSource, FrozenLayers, Images};
use crate::calibration::{Rules, labelled};
use crate::fitting::Fitter;
use crate::hooks::Hooks;
use crate::independent::{Features, IndependentEncoders};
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
    /// What the encoder made of some pictures, after it was rounded to the fitter's precision. There can be no independent members.
    Features {
        rows: Rows,
        labels: Vec<usize>,
        /// As [`Images::groups`] gives them.
        groups: Vec<Vec<usize>>,
        /// For each image, what [`Images::only_trains`] gives.
        only_trains: Vec<bool>,
    },
}

impl Pool {
    fn deal(
        self,
        hooks: Hooks,
        encode: impl FnOnce(&Arc<dyn Images>) -> Result<Features>,
    ) -> Result<Folds> {
        Ok(match self {
            Self::Features {
                rows,
                labels,
                groups,
                only_trains,
            } => Folds::deal(vec![rows], labels, groups, |image| only_trains[image]),
            Self::Pictures(images) => {
                let Features { first, independent } = encode(&images)?;
                let sources = [first.features].into_iter().chain(independent);
                let rows = sources.map(|source| source.in_memory(hooks));
                Folds::deal(
                    rows.collect::<Result<_>>()?,
                    images.labels().to_vec(),
                    images.groups(),
                    |image| images.only_trains(image),
                )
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
        let encoders = &IndependentEncoders::new(fitter, &settings.independent, &*encoder)?;
        let encode = |split: &str, images: &Arc<dyn Images>| {
            let pixels = BatchSource::of_images(images, settings.preprocessing, &[]);
            let layers = layers.as_ref().map_err(|cause| anyhow!("{cause:#}"))?;
            let first = Depths::of_features(after_frozen(fitter, layers, split, &pixels, None)?);
            encoders.encode(fitter, split, images, first)
        };
        let folds = (self.pool).deal(fitter.hooks, |images| encode("training", images))?;
        let others = self
            .anything_else
            .map(|images| encode("other", &images))
            .transpose()?;
        let nested = Nested::new(
            fitter,
            settings,
            (&encoder, encoders),
            &folds,
            others.as_ref(),
        );
        let (mut validation, mut networks) = nested.run()?;
        let stored = networks.store(fitter)?;
        let outputs = |split: &str, task: &str, images: &Arc<dyn Images>| {
            networks.outputs(fitter, task, &encode(split, images)?)
        };

        let answers = &validation.labelled();
        let (mut rules, mut bounds) =
            nested.decide(fitter.hooks, &networks.architecture, answers)?;
        let (certified, labels) = match &self.threshold {
            Threshold::Certified(images) => (
                outputs("certify", "Certifying the bundle", images)?,
                images.labels(),
            ),
            _ => Default::default(),
        };
        let images = ThresholdData {
            validation: answers,
            certify: &labelled(&certified, labels),
            lost: settings.lost_spot_checks,
        };
        (self.threshold).set(&mut rules, &mut bounds, &images, settings.target_error);
        self.threshold.pass_on(&rules, &mut validation);

        let (test, groups) = match &self.test {
            Some(images) => {
                let tested = outputs("test", "Testing the bundle", images)?;
                (
                    Answered::of_split(tested, images.labels(), &rules),
                    &images.groups(),
                )
            }
            None => (validation.clone(), &folds.groups),
        };
        let decided = Decided {
            networks,
            stored,
            own_answers: certified.into_iter().zip(labels.iter().copied()).collect(),
            rules,
            bounds,
            validation,
            anything_else: others,
        };
        let tested_folds = self.test.is_none().then_some(FOLDS);
        TrainedModel::new(fitter, settings, decided, test, groups, tested_folds)
    }
}

impl Threshold {
    /// Replaces the thresholds that the folds' answers gave, unless those are the ones that are wanted.
    fn set(
        &self,
        rules: &mut Rules,
        bounds: &mut Bounds,
        images: &ThresholdData<LabelledOutputs>,
        target_error: Fraction,
    ) {
        if let Self::Certified(_) = self {
            *bounds = rules.certify(images, target_error);
        }
        for (&method, bound) in bounds {
            match *self {
                Self::Estimated => {}
                Self::Certified(_) => rules.decision.of_mut(method).basis = Basis::CertifySplit,
                Self::TooFewToCertify(size) => {
                    rules.decision.of_mut(method).abstention = None;
                    let outcomes = rules.postprocessor().screen(images.validation, method);
                    *bound = Err(forecast(&outcomes, size, target_error));
                }
            }
            rules.decision.of_mut(method).estimate = None;
            if bound.is_err() && !matches!(self, Self::Estimated) {
                // The certify images have failed as evidence, so they may help to estimate.
                rules.estimate(
                    method,
                    &[images.validation, images.certify].concat(),
                    target_error,
                );
            }
        }
    }

    /// Has the folds accept answers as the model that is kept does, so that their figures describe it.
    fn pass_on(&self, rules: &Rules, folds: &mut Answered) {
        for method in rules.decision.deciders() {
            let kept = rules.decision.of(method);
            for fold in &mut folds.0 {
                let own = fold.rules.decision.of_mut(method);
                if let Self::Certified(_) = self {
                    own.estimate = replace(own, kept.clone()).estimate;
                }
                own.abstention.take_if(|_| kept.abstention.is_none());
                if let Self::Certified(_) = self {
                    fold.bring_within_reach(rules, method);
                }
            }
        }
    }
}
