//! Trains every network of a bundle on some photos' features.

use std::cell::{Cell, RefCell};

use candor_bundle::architecture::{Architecture, GENERAL, STAGES};
use candor_bundle::method::{Metamodel, Method};
use candor_calibration::cascade::{Cascade, SubsetRule, SubsetSelection};
use candor_calibration::classes::balanced;
use candor_calibration::probability::Answer;
use candor_nets::{
    Device, DropoutHead, Ensemble, Fit, FitSettings, Head, Labelled, MetamodelNet, Net, Network,
    Novelty, Optimiser, Precision, Random, Rows, Schedule, Weights,
};
use candor_protocol::teaching::{EPOCHS, FOLDS, Losses, Progress};

use crate::Result;
use crate::shots::Data;

// As in the trainer's recipe for photos.
const HEADS: usize = 5;
const MEMBERS: usize = 3;
const SCORING_EPOCH: usize = 2;
const DROPOUT: f32 = 0.5;
const BALANCE: f64 = 0.5;

/// Each kind of network's optimiser and peak rate. The metamodels take a tenth of the recipe's steps, at a higher rate.
const BASE: (Optimiser, f64) = (Optimiser::AdamW, 0.01);
const HEAD: (Optimiser, f64) = (Optimiser::Sgd, 0.1);
const METAMODEL: (Optimiser, f64) = (Optimiser::Sgd, 0.003);

/// A whole ensemble for each fold and for the model, and a base model for each pair of folds.
const FITS: usize =
    (FOLDS + 1) * (MEMBERS + HEADS + Metamodel::ALL.len() + 1) + FOLDS * (FOLDS - 1) / 2;

pub(crate) fn architecture(classes: usize) -> Architecture {
    Architecture {
        backbone: GENERAL.0,
        stem: GENERAL.1,
        heads: HEADS,
        head_layers: Vec::new(),
        metamodel_width: HEADS * classes / 2,
        cascade_members: MEMBERS,
        shared_stages: STAGES,
        dropout_passes: 30,
    }
}

pub(crate) fn cascade() -> Cascade {
    Cascade::usual(MEMBERS)
}

pub(crate) struct Workshop<'a> {
    pub(crate) data: &'a Data,
    classifier: &'a Network,
    pub(crate) on_progress: &'a dyn Fn(Progress),
    pub(crate) device: Device,
    fits: Cell<usize>,
    round: Cell<usize>,
    /// For each epoch, each fold's training and held-out loss.
    losses: RefCell<[Vec<[f32; 2]>; EPOCHS]>,
}

/// Rows to train on.
struct Material<'a> {
    rows: &'a Rows,
    labels: &'a [usize],
    /// What an epoch visits.
    visits: &'a [usize],
}

impl<'a> Workshop<'a> {
    pub(crate) fn new(
        data: &'a Data,
        classifier: &'a Network,
        on_progress: &'a dyn Fn(Progress),
    ) -> Self {
        Self {
            data,
            classifier,
            on_progress,
            device: Device::flex(),
            fits: Cell::default(),
            round: Cell::default(),
            losses: RefCell::default(),
        }
    }

    pub(crate) fn train_on_all(&self) -> Result<(Network, Ensemble)> {
        self.train(&self.data.select(|_| true), None)
    }

    /// The base model's last layer and the ensemble. The loss on `watched` photos is only shown.
    pub(crate) fn train(
        &self,
        photos: &[usize],
        watched: Option<&[usize]>,
    ) -> Result<(Network, Ensemble)> {
        let ((rows, labels), classes) = (&self.data.rows(photos), self.data.classes.len());
        let (device, visits) = (&self.device, &balanced(labels, classes, BALANCE));
        let all = Material {
            rows,
            labels,
            visits,
        };
        let watched = watched.map(|photos| self.data.rows(photos));
        let (base, early) = self.member("the base model", &all, BASE, watched.as_ref())?;

        let (architecture, features) = (architecture(classes), self.classifier.features());
        let head = |name: &str, dropout| {
            let build =
                |random: &mut Random| Head::new([features, classes], &[], dropout, random, device);
            self.fit(name, &all, HEAD, build, |_| Ok(()))
        };
        let heads = (1..=HEADS).map(|number| head(&format!("head {number}"), 0.0));
        let heads: Vec<Head> = heads.collect::<Result<_>>()?;
        let logits = Material {
            rows: &heads.apply(rows.clone(), device),
            ..all
        };
        let metamodel = |kind| {
            let build = |random: &mut Random| {
                MetamodelNet::new(kind, &architecture, classes, random, device)
            };
            self.fit(
                &Method::Metamodel(kind).to_string(),
                &logits,
                METAMODEL,
                build,
                |_| Ok(()),
            )
        };
        let masks = (
            [architecture.dropout_passes, features],
            &mut Random::new(0, "masks"),
        );
        let ensemble = Ensemble {
            metamodels: Metamodel::ALL
                .into_iter()
                .map(metamodel)
                .collect::<Result<_>>()?,
            later_members: self.later_members(&all, early)?,
            mc_dropout: DropoutHead::new(
                head("the dropout head", DROPOUT)?,
                masks.0,
                DROPOUT,
                masks.1,
                device,
            ),
            novelty: self.novelty(&all)?,
            heads,
        };
        self.round.update(|round| round + 1);
        Ok((base, ensemble.rounded(Precision::F16)?))
    }

    /// Only what rules are fitted on.
    pub(crate) fn train_base(&self, photos: &[usize]) -> Result<(Network, Novelty)> {
        let (rows, labels) = &self.data.rows(photos);
        let visits = &balanced(labels, self.data.classes.len(), BALANCE);
        let all = Material {
            rows,
            labels,
            visits,
        };
        Ok((
            self.member("the base model", &all, BASE, None)?.0,
            self.novelty(&all)?,
        ))
    }

    pub(crate) fn losses(&self) -> Losses {
        let mean = |folds: &[[f32; 2]], side: usize| {
            folds.iter().map(|fold| fold[side]).sum::<f32>() / folds.len() as f32
        };
        let epochs = self.losses.borrow();
        let reached = epochs.iter().filter(|folds| !folds.is_empty());
        let (training, held_out) = reached
            .map(|folds| (mean(folds, 0), mean(folds, 1)))
            .unzip();
        Losses { training, held_out }
    }

    fn novelty(&self, &Material { rows, labels, .. }: &Material) -> Result<Novelty> {
        let widths = [self.classifier.features(), self.data.classes.len()];
        Novelty::fit(
            &Labelled {
                examples: rows,
                labels,
            },
            widths,
            &self.device,
        )
    }

    /// Each trains on what the member before was unsure of.
    fn later_members(&self, all: &Material, mut early: Vec<Answer>) -> Result<Vec<Network>> {
        let selection = SubsetSelection {
            score: cascade().score,
            rule: SubsetRule::WholeSet,
            threshold: cascade().thresholds[0],
            min_images: (all.labels.len() / 10).max(self.data.classes.len()),
        };
        let next = |number| {
            let subset = Material {
                visits: &selection.select(&early, &[]).images,
                ..*all
            };
            let (member, answers) =
                self.member(&format!("member {number}"), &subset, HEAD, None)?;
            early = answers;
            Ok(member)
        };
        (2..=MEMBERS).map(next).collect()
    }

    /// A member of the cascade, and its answers to all rows before it has memorised them.
    fn member(
        &self,
        name: &str,
        material: &Material,
        update: (Optimiser, f64),
        watched: Option<&(Rows, Vec<usize>)>,
    ) -> Result<(Network, Vec<Answer>)> {
        let (device, mut early) = (&self.device, Vec::new());
        let build = |random: &mut Random| {
            self.classifier
                .clone()
                .with_classes(self.data.classes.len(), random, device)
        };
        let member = self.fit(name, material, update, build, |fit| {
            let epoch = fit.losses().len();
            if epoch == SCORING_EPOCH {
                let logits = fit
                    .current()
                    .apply(material.rows.clone(), device)
                    .to_logits()?;
                early = logits.iter().map(|row| row.softmax().top()).collect();
            }
            if let Some((rows, labels)) = watched {
                let held_out = Labelled {
                    examples: rows,
                    labels,
                }
                .mean_loss(&fit.current(), device)?;
                self.losses.borrow_mut()[epoch - 1].push([fit.losses()[epoch - 1], held_out]);
                (self.on_progress)(Progress::Losses(self.losses()));
            }
            Ok(())
        })?;
        Ok((member, early))
    }

    /// For a fixed number of steps, so that no photo is spent on stopping it.
    fn fit<M: Net>(
        &self,
        name: &str,
        &Material {
            rows,
            labels,
            visits,
        }: &Material,
        (optimiser, learning_rate): (Optimiser, f64),
        build: impl FnOnce(&mut Random) -> M,
        mut after_epoch: impl FnMut(&Fit<M>) -> Result<()>,
    ) -> Result<M> {
        let settings = FitSettings {
            optimiser,
            schedule: Schedule::OneCycle,
            learning_rate,
            momentum: 0.9,
            weight_decay: 0.0005,
            epochs: EPOCHS,
            batch_size: visits.len().div_ceil(10).max(32),
            min_steps: 200,
        };
        let mut random = Random::new(0, name);
        let mut fit = Fit::new(build(&mut random), visits, settings, random, &self.device);
        while !fit.is_finished() {
            // This schedule reads no validation images.
            fit = fit.run_epoch(
                [Labelled {
                    examples: rows,
                    labels,
                }; 2],
                drop,
            )?;
            after_epoch(&fit)?;
        }
        self.fits.update(|fits| fits + 1);
        (self.on_progress)(Progress::Step {
            round: self.round.get(),
            share: self.fits.get() as f64 / FITS as f64,
        });
        Ok(fit.finish().rounded(Precision::F16)?)
    }
}
