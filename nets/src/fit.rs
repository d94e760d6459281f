//! The one fit loop, for the base model, heads, metamodels and cascade members.

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer, SgdConfig};
use burn::tensor::{Device, Tensor, TensorData};

use crate::schedule::{Plateau, Schedule, one_cycle};
use crate::{Random, Rows};

/// A network from one row for each image to its logits.
pub trait Classifier: Module {
    /// `training` supplies dropout's masks. Without it, nothing is dropped.
    fn forward(&self, rows: Tensor<2>, training: Option<&mut Random>) -> Tensor<2>;
}

#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    pub rows: &'a Rows,
    /// One for each row.
    pub labels: &'a [usize],
    /// The rows to use, if not all.
    pub subset: Option<&'a [usize]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimiser {
    Sgd { momentum: f64, weight_decay: f32 },
    AdamW { weight_decay: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FitSettings {
    pub optimiser: Optimiser,
    pub schedule: Schedule,
    pub learning_rate: f64,
    pub epochs: usize,
    pub batch_size: usize,
}

pub enum FitEvent<'a, M> {
    /// `done` of at most `steps` batches are finished.
    Step {
        done: usize,
        steps: usize,
        loss: f32,
    },
    /// This epoch, counting from 1, has ended. The network is in evaluation mode.
    Epoch { epoch: usize, network: &'a M },
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the loss became {loss} in epoch {epoch}; the learning rate is probably too high")]
pub struct Diverged {
    epoch: usize,
    loss: f32,
}

/// Trains `network` by cross-entropy, and returns it in evaluation mode.
pub fn fit<M: Classifier>(
    network: M,
    [train, validation]: [Labelled; 2],
    settings: &FitSettings,
    random: &mut Random,
    device: &Device,
    mut on_event: impl FnMut(FitEvent<M>),
) -> Result<M, Diverged> {
    let training_device = device.clone().autodiff();
    let mut kept = network.valid();
    let mut network = network.train();
    let mut optimiser = settings.optimiser.init();
    let mut order = train.positions();
    let steps = settings.epochs * order.len().div_ceil(settings.batch_size);
    let mut done = 0;
    let mut plateau = Plateau::default();

    for epoch in 1..=settings.epochs {
        let finite = |loss: f32| {
            loss.is_finite()
                .then_some(loss)
                .ok_or(Diverged { epoch, loss })
        };
        random.shuffle(&mut order);
        for batch in order.chunks(settings.batch_size) {
            let loss = train.loss(&network, batch, Some(random), &training_device);
            let gradients = GradientsParams::from_grads(loss.backward(), &network);
            let rate_share = match settings.schedule {
                Schedule::OneCycle => one_cycle(done, steps),
                Schedule::Plateau { .. } => plateau.rate_share,
            };
            network = optimiser.step(settings.learning_rate * rate_share, network, gradients);
            done += 1;
            on_event(FitEvent::Step {
                done,
                steps,
                loss: finite(loss.into_scalar())?,
            });
        }

        let snapshot = network.valid();
        on_event(FitEvent::Epoch {
            epoch,
            network: &snapshot,
        });
        if let Schedule::Plateau {
            patience,
            stop_after,
        } = settings.schedule
        {
            plateau.observe(finite(validation.mean_loss(&snapshot, device))?, patience);
            if plateau.epochs_since_best >= stop_after {
                break;
            }
        }
        if plateau.epochs_since_best == 0 {
            kept = snapshot;
        }
    }
    Ok(kept)
}

/// A network's logits for every row.
pub fn logits<M: Classifier>(network: &M, rows: &Rows, device: &Device) -> Rows {
    let forward = |batch| Rows::read(network.forward(rows.select(batch, device), None));
    let positions = Vec::from_iter(0..rows.len());
    positions.chunks(Rows::BATCH).flat_map(forward).collect()
}

impl<'a> Labelled<'a> {
    pub fn all(rows: &'a Rows, labels: &'a [usize]) -> Self {
        Self {
            rows,
            labels,
            subset: None,
        }
    }

    fn positions(&self) -> Vec<usize> {
        self.subset
            .map_or_else(|| (0..self.rows.len()).collect(), <[usize]>::to_vec)
    }

    fn loss<M: Classifier>(
        &self,
        network: &M,
        batch: &[usize],
        training: Option<&mut Random>,
        device: &Device,
    ) -> Tensor<1> {
        let labels = batch.iter().map(|&row| self.labels[row] as i32).collect();
        let labels = Tensor::from_data(TensorData::new::<i32, _>(labels, [batch.len()]), device);
        let logits = network.forward(self.rows.select(batch, device), training);
        CrossEntropyLossConfig::new()
            .init(device)
            .forward(logits, labels)
    }

    fn mean_loss<M: Classifier>(&self, network: &M, device: &Device) -> f32 {
        let positions = self.positions();
        let total = |batch: &[usize]| {
            self.loss(network, batch, None, device).into_scalar::<f32>() * batch.len() as f32
        };
        positions.chunks(Rows::BATCH).map(total).sum::<f32>() / positions.len() as f32
    }
}

impl Optimiser {
    /// Burn's defaults for dampening and epsilon differ from PyTorch's, which the recipes assume.
    fn init(self) -> ModuleOptimizer {
        match self {
            Self::Sgd {
                momentum,
                weight_decay,
            } => SgdConfig::new()
                .with_momentum(Some(
                    MomentumConfig::new()
                        .with_momentum(momentum)
                        .with_dampening(0.0),
                ))
                .with_weight_decay(Some(WeightDecayConfig::new(weight_decay)))
                .init(),
            Self::AdamW { weight_decay } => AdamWConfig::new()
                .with_epsilon(1e-8)
                .with_weight_decay(weight_decay)
                .init(),
        }
    }
}
