//! The one fit loop, for networks, heads, metamodels and cascade members.

use burn::optim::GradientsParams;
use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::device::is_cpu;
use crate::mixed_precision;
use crate::optimiser::{Moments, Step};
use crate::rows::values_of;
use crate::schedule::Plateau;
use crate::weights::save_exactly;
use crate::{
    LabelledExamples, Loss, Net, Optimiser, Random, ReadError, Schedule, Weights, WeightsError,
};

/// Reading a loss makes a GPU finish and stand idle, so those of so many steps are read together.
const STEPS_AHEAD: usize = 16;

/// The loss, the optimiser, the schedule and the length of one fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FitSettings {
    pub loss: Loss,
    pub optimiser: Optimiser,
    pub schedule: Schedule,
    pub learning_rate: f64,
    /// Only SGD uses momentum.
    pub momentum: f64,
    pub weight_decay: f64,
    pub epochs: usize,
    pub batch_size: usize,
    /// Where the epochs would have fewer batches in all, each goes through the images several times.
    pub min_steps: usize,
}

impl FitSettings {
    /// How often an epoch goes through this many images.
    pub fn passes(&self, images: usize) -> usize {
        let fewest_epochs = match self.schedule {
            Schedule::Plateau { stop_after, .. } => self.epochs.min(stop_after + 1),
            _ => self.epochs,
        };
        let batches = self.min_steps.div_ceil(fewest_epochs);
        // The last batch may be short.
        (batches.saturating_sub(1) * self.batch_size + 1).div_ceil(images)
    }
}

/// The examples that a fit reads.
#[derive(Clone, Copy)]
pub struct FitData<'a> {
    pub train: LabelledExamples<'a>,
    /// Only a plateau schedule reads these. Without them it follows the loss on `train`.
    pub validation: Option<LabelledExamples<'a>>,
}

/// What to tell a user whose training has diverged. A base model that has blown up often shows only in a network that reads it.
pub const RATE_TOO_HIGH: &str = "a learning rate is probably too high. Lower this network's learning_rate, or base.learning_rate if the base model's loss did not fall";

/// Why a fit stopped early.
#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error("the loss became {loss} in epoch {epoch}; {RATE_TOO_HIGH}")]
    Diverged { epoch: usize, loss: f32 },
    #[error(transparent)]
    Read(#[from] ReadError),
}

/// A network in training. Its caller runs one epoch after another, and may save it in between.
pub struct Fit<M> {
    network: M,
    /// What `finish` returns, in evaluation mode.
    kept: M,
    moments: Moments,
    history: History,
    random: Random,
    settings: FitSettings,
    device: Device,
}

#[derive(Clone, Serialize, Deserialize)]
struct History {
    /// The training images, in the order of the last epoch.
    order: Vec<usize>,
    losses: Vec<f32>,
    plateau: Plateau,
}

/// All that a fit needs to go on exactly as if it had never stopped.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    network: ByteBuf,
    /// Absent where the last epoch is the one to keep.
    kept: Option<ByteBuf>,
    moments: Vec<ByteBuf>,
    history: History,
    random_position: u64,
}

impl<M: Net> Fit<M> {
    /// An epoch visits each of `images` equally often. They may repeat, and there must be at least one.
    pub fn new(
        network: M,
        images: &[usize],
        settings: FitSettings,
        random: Random,
        device: &Device,
    ) -> Self {
        Self {
            kept: network.valid(),
            network: network.train(),
            moments: Moments::default(),
            history: History {
                order: images.repeat(settings.passes(images.len())),
                losses: Vec::new(),
                plateau: Plateau::default(),
            },
            random,
            settings,
            device: device.clone(),
        }
    }

    /// Each finished epoch's mean training loss.
    pub fn losses(&self) -> &[f32] {
        &self.history.losses
    }

    /// How many batches the finished epochs had, and how many there can be in all.
    pub fn steps(&self) -> [usize; 2] {
        [self.losses().len(), self.settings.epochs].map(|epochs| epochs * self.steps_per_epoch())
    }

    /// Whether it has run all of its epochs, or its schedule has stopped it.
    pub fn is_finished(&self) -> bool {
        let has_stalled = matches!(self.settings.schedule,
            Schedule::Plateau { stop_after, .. } if self.history.plateau.epochs_since_best >= stop_after);
        has_stalled || self.losses().len() >= self.settings.epochs
    }

    /// `on_step` gets each batch's loss.
    pub fn run_epoch(
        mut self,
        FitData { train, validation }: FitData,
        mut on_step: impl FnMut(f32),
    ) -> Result<Self, FitError> {
        let epoch = self.losses().len() + 1;
        let finite = |loss: f32| {
            loss.is_finite()
                .then_some(loss)
                .ok_or(FitError::Diverged { epoch, loss })
        };
        let training_device = self.device.clone().autodiff();
        let ([done, _], per_epoch) = (self.steps(), self.steps_per_epoch());
        let (settings, history) = (&self.settings, &mut self.history);
        let (mut total, mut unread) = (0.0, Vec::new());
        let ahead = match is_cpu(&self.device) {
            true => 1,
            false => STEPS_AHEAD,
        };

        self.random.shuffle(&mut history.order);
        for (step, batch) in (done..).zip(history.order.chunks(settings.batch_size)) {
            let loss = train.loss(
                &self.network,
                (batch, settings.loss),
                Some(&mut self.random),
                &training_device,
            )?;
            let gradients = mixed_precision::scaled(loss.clone()).backward();
            let gradients = GradientsParams::from_grads(gradients, &self.network);
            unread.push((loss.inner(), batch.len()));
            let is_last = step + 1 == done + per_epoch;
            let share =
                settings
                    .schedule
                    .rate_share(step, per_epoch, settings.epochs, &history.plateau);
            let step = Step {
                optimiser: settings.optimiser,
                number: step + 1,
                rate: settings.learning_rate * share,
                momentum: settings.momentum,
                weight_decay: settings.weight_decay,
            };
            self.network = self.moments.step(self.network, gradients, step);
            if unread.len() == ahead || is_last {
                let (losses, sizes): (Vec<_>, Vec<_>) = unread.drain(..).unzip();
                for (loss, images) in values_of(Tensor::cat(losses, 0)).into_iter().zip(sizes) {
                    total += finite(loss)? * images as f32;
                    on_step(loss);
                }
            }
        }
        history.losses.push(total / history.order.len() as f32);

        let current = self.network.valid();
        if let Schedule::Plateau { patience, .. } = settings.schedule {
            let loss = validation
                .unwrap_or(train)
                .mean_loss(&current, &self.device)?;
            history.plateau.observe(finite(loss)?, patience);
        }
        if history.plateau.epochs_since_best == 0 {
            self.kept = current;
        }
        Ok(self)
    }

    /// The network as the last epoch left it, in evaluation mode.
    pub fn current(&self) -> M {
        self.network.valid()
    }

    /// The epoch that the schedule keeps, in evaluation mode.
    pub fn finish(self) -> M {
        self.kept
    }

    /// Its state between two epochs, for `resume`.
    pub fn checkpoint(&self) -> Checkpoint {
        let keeps_an_earlier = self.history.plateau.epochs_since_best > 0;
        Checkpoint {
            network: save_exactly(&self.current()).into(),
            kept: keeps_an_earlier.then(|| save_exactly(&self.kept).into()),
            moments: self.moments.save(),
            history: self.history.clone(),
            random_position: self.random.position(),
        }
    }

    /// `self` must be new, and made as the fit that wrote the checkpoint was.
    pub fn resume(mut self, checkpoint: Checkpoint) -> Result<Self, WeightsError> {
        let network = self.current().load(checkpoint.network.into_vec())?;
        self.kept = match checkpoint.kept {
            Some(weights) => self.kept.load(weights.into_vec())?,
            None => network.valid(),
        };
        self.network = network.train();
        self.moments = Moments::load(checkpoint.moments, &self.device);
        self.history = checkpoint.history;
        self.random.seek(checkpoint.random_position);
        Ok(self)
    }

    fn steps_per_epoch(&self) -> usize {
        self.history.order.len().div_ceil(self.settings.batch_size)
    }
}
