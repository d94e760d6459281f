//! Nested cross-validation. No network, calibrator or threshold is tested on a group of images that had any part in it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use candor_bundle::method::Method;
use candor_bundle::outputs::HeldOut;
use candor_bundle::postprocessing::{Calibration, DecisionRule, ThresholdData};
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Basis, ErrorBound, Shortfall};
use candor_calibration::order::FOLDS;
use candor_nets::{Encoder, Rows};

use super::folds::Folds;
use crate::answered::{Answered, ModelAnswers};
use crate::base::{Base, Depths};
use crate::calibration::{calibrate, held_out};
use crate::ensemble::Ensemble;
use crate::fitting::{Fitter, Watch};
use crate::hooks::{Event, Hooks};
use crate::settings::{EnsembleSettings, Settings};

/// For an estimated threshold, one in so many held-out answers orders the thresholds, and the others test them.
const CHOOSING: usize = 3;

pub(super) struct Nested<'a> {
    fitter: &'a Fitter<'a>,
    settings: &'a Settings,
    parts: EnsembleSettings,
    encoder: &'a Rc<dyn Encoder>,
    folds: &'a Folds,
    /// The features of images of anything else. Every round learns from all of them.
    others: Option<Rows>,
}

impl<'a> Nested<'a> {
    pub(super) fn new(
        fitter: &'a Fitter,
        settings: &'a Settings,
        encoder: &'a Rc<dyn Encoder>,
        folds: &'a Folds,
        others: Option<Rows>,
    ) -> Self {
        let parts = settings
            .ensemble
            .clone()
            .for_cross_validation(encoder.kind());
        Self {
            fitter,
            settings,
            parts,
            encoder,
            folds,
            others,
        }
    }

    /// Gives every fold's held-out answers, and the networks that learned from all folds.
    pub(super) fn run(&self) -> Result<(Answered, Ensemble)> {
        let (hooks, round, done) = (self.fitter.hooks, Cell::new(0), Cell::new(0));
        let fits = self.parts.cross_validation_fits() + self.others.iter().len() * (FOLDS + 1);
        let count_fits = |event: Event| match event {
            Event::NetworkReady => {
                done.update(|done| done + 1);
                let share = done.get() as f64 / fits as f64;
                hooks.tell(Event::Round {
                    round: round.get(),
                    share,
                });
            }
            Event::ClassesMissing { .. } if round.get() == FOLDS => hooks.tell(event),
            _ => {}
        };
        // Each of these fits takes a moment, so none is worth a checkpoint or a line of its own.
        let fitter = &Fitter {
            hooks: Hooks {
                cache: None,
                progress: &count_fits,
            },
            ..self.fitter.clone()
        };
        let losses = RefCell::new(Losses::default());
        let after_epoch = &|epoch, training, held_out| {
            losses.borrow_mut().add(hooks, epoch, [training, held_out])
        };

        let mut inner: [Vec<HeldOut>; FOLDS] = Default::default();
        let (mut answered, mut so_far) = (Answered::default(), TestPredictions::default());
        for fold in 0..FOLDS {
            for other in fold + 1..FOLDS {
                // A base model that saw neither fold lets each of the two calibrate for the other.
                let base = self.train(
                    fitter,
                    &self.parts.first_member_only(),
                    &[fold, other],
                    None,
                )?;
                inner[other].extend(self.held_out(fitter, &base, fold)?);
                inner[fold].extend(self.held_out(fitter, &base, other)?);
            }
            let positions = self.folds.tested(fold);
            let images = &self.folds.select(&positions);
            let ensemble = self.train(
                fitter,
                &self.parts,
                &[fold],
                Some(Watch {
                    images,
                    after_epoch,
                }),
            )?;
            let calibration = calibrate(fitter.hooks, &inner[fold])?;
            let part = ModelAnswers {
                positions,
                labels: images.labels().to_vec(),
                outputs: ensemble.outputs(
                    fitter,
                    "Testing",
                    &Depths::of_features(images.clone()),
                )?,
                decision: self.decide(&calibration, &inner[fold]).0,
                calibration,
            };
            so_far.append(part.predictions(&[Method::Base, Method::ASSESSOR])?);
            hooks.tell(Event::FoldTested(&so_far));
            answered.0.push(part);
            round.update(|round| round + 1);
        }
        Ok((answered, self.train(fitter, &self.parts, &[], None)?))
    }

    /// A decision rule from the same answers that `calibration` was fitted on. That makes its bound an estimate.
    pub(super) fn decide(
        &self,
        calibration: &Calibration,
        answers: &[HeldOut],
    ) -> (DecisionRule, Result<ErrorBound, Shortfall>) {
        let part = |chooses: bool| {
            let own = (0..)
                .zip(answers)
                .filter(|(position, _)| (position % CHOOSING == 0) == chooses);
            Vec::from_iter(own.map(|(_, image)| image.clone()))
        };
        let data = ThresholdData {
            validation: &part(true),
            certify: &part(false),
        };
        let routing = self.parts.cascade.routing.clone();
        let mut decision =
            DecisionRule::new(routing, self.settings.coverage, Basis::CrossValidation);
        let bound = decision.certify(calibration, data, self.settings.target_error);
        decision.estimate(calibration, answers, self.settings.target_error);
        (decision, bound)
    }

    fn train(
        &self,
        fitter: &Fitter,
        parts: &EnsembleSettings,
        left_out: &[usize],
        watch: Option<Watch>,
    ) -> Result<Ensemble> {
        let features = self.folds.without(left_out);
        let base = Base::train_on_features(
            fitter,
            self.encoder,
            features,
            &[parts.cascade.scoring_epoch],
            watch,
        )?;
        // The models that leave out two folds only calibrate, which no refusal changes.
        let others = self.others.as_ref().filter(|_| left_out.len() < 2);
        Ensemble::train(fitter, parts, base, self.settings.preprocessing, others)
    }

    fn held_out(&self, fitter: &Fitter, ensemble: &Ensemble, fold: usize) -> Result<Vec<HeldOut>> {
        let images = Depths::of_features(self.folds.select(&self.folds.tested(fold)));
        Ok(held_out(
            &ensemble.outputs(fitter, "Calibrating", &images)?,
            images.features.labels(),
        ))
    }
}

/// For each epoch, each fold's training loss and held-out loss.
#[derive(Default)]
struct Losses(Vec<Vec<[f32; 2]>>);

impl Losses {
    fn add(&mut self, hooks: Hooks, epoch: usize, losses: [f32; 2]) {
        self.0.resize_with(self.0.len().max(epoch), Vec::new);
        self.0[epoch - 1].push(losses);
        let means = |side: usize| {
            let mean = |folds: &Vec<[f32; 2]>| {
                folds.iter().map(|fold| fold[side]).sum::<f32>() / folds.len() as f32
            };
            Vec::from_iter(self.0.iter().map(mean))
        };
        hooks.tell(Event::FoldLosses {
            training: &means(0),
            held_out: &means(1),
        });
    }
}
