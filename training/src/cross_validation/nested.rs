//! Nested cross-validation. No network, calibrator or threshold is tested on a group of images that had any part in it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use candor_bundle::architecture::Architecture;
use candor_bundle::method::Method;
use candor_bundle::outputs::{LabelledOutputs, Outputs};
use candor_bundle::postprocessing::{Bounds, ThresholdData};
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::Basis;
use candor_calibration::order::FOLDS;
use candor_nets::{Device, Encoder};

use super::folds::Folds;
use crate::answered::{Answered, ModelAnswers};
use crate::base::{Base, NAME};
use crate::calibration::Rules;
use crate::fitting::{Fitter, Job, Watch};
use crate::hooks::{Event, Hooks};
use crate::independent::{Features, IndependentEncoders};
use crate::networks::{Material, Networks};
use crate::settings::{EnsembleSettings, Fitting, Settings};

/// For an estimated threshold, one in so many held-out answers orders the thresholds, and the others test them.
const CHOOSING: usize = 3;

pub(super) struct Nested<'a> {
    fitter: &'a Fitter<'a>,
    settings: &'a Settings,
    parts: EnsembleSettings,
    encoder: &'a Rc<dyn Encoder>,
    independent: &'a IndependentEncoders,
    folds: &'a Folds,
    /// The features of images of anything else. Every round learns from all of them.
    others: Option<&'a Features>,
}

impl<'a> Nested<'a> {
    pub(super) fn new(
        fitter: &'a Fitter,
        settings: &'a Settings,
        (encoder, independent): (&'a Rc<dyn Encoder>, &'a IndependentEncoders),
        folds: &'a Folds,
        others: Option<&'a Features>,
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
            independent,
            folds,
            others,
        }
    }

    /// Gives every fold's held-out answers, and the networks that learned from all folds.
    pub(super) fn run(&self) -> Result<(Answered, Networks)> {
        let (hooks, round, done) = (self.fitter.hooks, Cell::new(0), Cell::new(0));
        let fits = self.settings.cross_validation_fits(self.others.is_some());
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
        // Each of these fits takes a moment, so none is worth a checkpoint, a line of its own or a GPU.
        let fitter = &Fitter {
            device: Device::flex(),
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

        let mut inner: [Vec<(Outputs, usize)>; FOLDS] = Default::default();
        let (mut answered, mut so_far) = (Answered::default(), TestPredictions::default());
        for fold in 0..FOLDS {
            for other in fold + 1..FOLDS {
                // Members that saw neither fold let each of the two calibrate for the other.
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
            let features = self.folds.select(&positions);
            let images = &features.first.features;
            let networks = self.train(
                fitter,
                &self.parts,
                &[fold],
                Some(Watch {
                    images,
                    after_epoch,
                }),
            )?;
            let answers = Vec::from_iter(inner[fold].iter().map(|(image, label)| (image, *label)));
            let part = ModelAnswers {
                positions,
                labels: images.labels().to_vec(),
                outputs: networks.outputs(fitter, "Testing", &features)?,
                rules: self
                    .decide(fitter.hooks, &networks.architecture, &answers)?
                    .0,
            };
            so_far.append(part.predictions(&[Method::Base, Method::ASSESSOR])?);
            hooks.tell(Event::FoldTested(&so_far));
            answered.0.push(part);
            round.update(|round| round + 1);
        }
        Ok((answered, self.train(fitter, &self.parts, &[], None)?))
    }

    /// Calibrates on these answers, and takes the thresholds from the same ones. That makes their bounds estimates.
    pub(super) fn decide(
        &self,
        hooks: Hooks,
        architecture: &Architecture,
        answers: &[LabelledOutputs],
    ) -> Result<(Rules, Bounds)> {
        let part = |chooses: bool| {
            let own = (0..)
                .zip(answers)
                .filter(|(position, _)| (position % CHOOSING == 0) == chooses);
            Vec::from_iter(own.map(|(_, &image)| image))
        };
        let images = ThresholdData {
            validation: &part(true),
            certify: &part(false),
            lost: 0,
        };
        let mut rules = Rules::fit(
            hooks,
            self.settings,
            architecture,
            answers,
            Basis::CrossValidation,
        )?;
        let bounds = rules.certify(&images, self.settings.target_error);
        for &method in bounds.keys() {
            rules.estimate(method, answers, self.settings.target_error);
        }
        Ok((rules, bounds))
    }

    fn train(
        &self,
        fitter: &Fitter,
        parts: &EnsembleSettings,
        left_out: &[usize],
        watch: Option<Watch>,
    ) -> Result<Networks> {
        let (train, fitting) = (
            &self.folds.without(left_out),
            Fitting::first_member(self.encoder.kind()),
        );
        let job = Job {
            snapshots: &[parts.cascade.scoring_epoch],
            watch,
            ..Job::new(NAME, &train.first.features, None, &fitting)
        };
        let base = Base::train_on_features(fitter, self.encoder, &job)?;
        let material = Material {
            encoders: self.independent,
            train,
            // The models that leave out two folds only calibrate, which no refusal changes.
            anything_else: self.others.filter(|_| left_out.len() < 2),
        };
        Networks::train(fitter, self.settings, parts, base, &material)
    }

    fn held_out(
        &self,
        fitter: &Fitter,
        networks: &Networks,
        fold: usize,
    ) -> Result<Vec<(Outputs, usize)>> {
        let features = self.folds.select(&self.folds.tested(fold));
        let outputs = networks
            .outputs(fitter, "Calibrating", &features)?
            .into_iter();
        Ok(outputs
            .zip(features.first.features.labels().iter().copied())
            .collect())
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
