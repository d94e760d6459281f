//! Runs one fit. With a cache it saves a checkpoint after each epoch, and the same job resumes from that or reuses its result.

use anyhow::{Context, Result, anyhow};
use candor_calibration::classes::balanced;
use candor_calibration::probability::{Answer, Probabilities};
use candor_nets::{
    Device, Fit, FitData, Net, Network, Precision, RATE_TOO_HIGH, Random, Rows, Weights, is_cpu,
};
use serde_bytes::ByteBuf;

use crate::batch_source::{BatchSource, FrozenLayers};
use crate::hooks::{Event, FinishedFit, Hooks, Key, Saved, Snapshots, Work};
use crate::settings::Fitting;

/// What all of a model's fits have in common.
#[derive(Clone)]
pub struct Fitter<'a> {
    pub seed: u64,
    pub classes: usize,
    /// How much the images of small classes are repeated: 0 not at all, and 1 up to the mean class's size.
    pub balance: f64,
    /// The precision that networks are rounded to, so that each later step learns from what users will run.
    pub precision: Precision,
    pub device: Device,
    pub hooks: Hooks<'a>,
}

/// One network to fit.
pub struct Job<'a> {
    /// It keys the network's random numbers, so another name gives another result.
    pub name: &'a str,
    /// Tells jobs of the same name apart, in messages and in the cache.
    pub variant: &'a str,
    pub train: &'a BatchSource,
    pub validation: Option<&'a BatchSource>,
    /// The positions of the images that an epoch visits. With `None` it visits all, and those of small classes more often.
    pub images: Option<&'a [usize]>,
    pub fitting: &'a Fitting,
    /// Settings inside the network that are not among its weights, such as a dropout rate.
    pub constants: &'a [f64],
    /// Epochs to keep besides the result. The last epoch stands in for any that are not reached.
    pub snapshots: &'a [usize],
    pub(crate) watch: Option<Watch<'a>>,
}

/// Images whose loss is only shown. They have no effect on the fit.
#[derive(Clone, Copy)]
pub(crate) struct Watch<'a> {
    pub(crate) images: &'a BatchSource,
    /// Gets each epoch's number, its training loss and the loss on those images.
    pub(crate) after_epoch: &'a dyn Fn(usize, f32, f32),
}

/// A trained network, rounded as a bundle will hold it.
pub struct TrainedNetwork<M> {
    pub network: M,
    /// Each epoch's mean training loss.
    pub losses: Vec<f32>,
    snapshots: Snapshots,
}

impl<'a> Job<'a> {
    /// A job on all of the training images, with no constants and no snapshots.
    pub fn new(
        name: &'a str,
        train: &'a BatchSource,
        validation: Option<&'a BatchSource>,
        fitting: &'a Fitting,
    ) -> Self {
        Self {
            name,
            variant: "",
            train,
            validation,
            images: None,
            fitting,
            constants: &[],
            snapshots: &[],
            watch: None,
        }
    }

    /// The same job on only these images, which may repeat.
    pub fn on(self, images: &'a [usize]) -> Self {
        let images = Some(images);
        Self { images, ..self }
    }
}

impl<M: Net> TrainedNetwork<M> {
    /// The network as it was after `epoch`, which must be one of its job's snapshots.
    pub fn after_epoch(&self, epoch: usize) -> Result<M> {
        Ok(self.network.copy_with(self.snapshots[&epoch].to_vec())?)
    }
}

impl Fitter<'_> {
    /// The positions of the images that an epoch visits, with those of small classes repeated.
    pub fn visits(&self, labels: &[usize]) -> Vec<usize> {
        balanced(labels, self.classes, self.balance)
    }

    /// Fits the network that `build` makes from the job's own random numbers.
    pub fn fit<M: Net>(
        &self,
        job: &Job,
        build: impl FnOnce(&mut Random) -> M,
    ) -> Result<TrainedNetwork<M>> {
        let task = &format!("Training {}{}", job.name, job.variant);
        let mut random = Random::new(self.seed, job.name);
        let network = build(&mut random);
        let images = job
            .images
            .map_or_else(|| self.visits(job.train.labels()), <[usize]>::to_vec);
        let settings = job.fitting.settings(images.len());
        let key = |cache| -> Result<_> {
            let sources = (job.train.key(), job.validation.map(BatchSource::key));
            let start = Key::of_bytes(&network.save(Precision::F16)?);
            // The CPU keeps its optimiser's state in other parts than a GPU does.
            let fitter = (self.seed, self.precision, is_cpu(&self.device));
            let inputs = (
                fitter,
                start,
                sources,
                &images,
                &settings,
                job.constants,
                job.snapshots,
            );
            Ok((cache, Key::of(&inputs)))
        };
        let cache = self.hooks.cache.map(key).transpose()?;
        let claim = cache.as_ref().map(|(cache, key)| cache.claim(task, key));
        let _claim = claim.transpose()?;
        let save = |work: &dyn Fn() -> Work| match &cache {
            Some((cache, key)) => cache.write(task, key, &Saved(work())),
            None => Ok(()),
        };
        let new_fit = || Fit::new(network.clone(), &images, settings, random, &self.device);
        let finished = match cache
            .as_ref()
            .and_then(|(cache, key)| cache.read(task, key))
        {
            Some(Saved(Work::FitFinished(finished))) => {
                self.hooks.tell(Event::Reused { task });
                Ok(finished)
            }
            Some(Saved(Work::FitUnderway(checkpoint, snapshots))) => {
                let fit = new_fit().resume(*checkpoint)?;
                let epoch = fit.losses().len();
                self.hooks.tell(Event::Resumed { task, epoch });
                self.run_epochs(fit, snapshots, job, task, save)
            }
            _ => self.run_epochs(new_fit(), Snapshots::new(), job, task, save),
        };
        let finished = finished.with_context(|| format!("training {} failed", job.name))?;
        self.hooks.tell(Event::NetworkReady);
        Ok(TrainedNetwork {
            network: network.copy_with(finished.weights.into_vec())?,
            losses: finished.losses,
            snapshots: finished.snapshots,
        })
    }

    /// Fits `layers` with a new classifier, as a member of a model.
    pub fn fit_member(&self, job: &Job, layers: Network) -> Result<TrainedNetwork<Network>> {
        self.fit(job, |random| {
            layers.with_classes(self.classes, random, &self.device)
        })
    }

    /// What a rounded network answers for each image.
    pub fn answers(
        &self,
        task: &str,
        network: &impl Net,
        source: &BatchSource,
    ) -> Result<Vec<Answer>> {
        let logits = source.through(&FrozenLayers::of(network, &self.device)?);
        let cache = self.hooks.cache.map(|cache| (cache, logits.key()));
        if let Some(Saved(Work::Answers(answers))) = cache
            .as_ref()
            .and_then(|(cache, key)| cache.read(task, key))
        {
            return Ok(answers);
        }
        let top = |rows| Ok(softmax(&rows)?.iter().map(Probabilities::top).collect());
        let answers = logits.collect(self.hooks, task, top)?;
        if let Some((cache, key)) = cache {
            cache.write(task, &key, &Saved(Work::Answers(answers.clone())))?;
        }
        Ok(answers)
    }

    /// The probabilities that a rounded network gives for each image. The cache keeps its logits under `name`.
    pub fn probabilities(
        &self,
        name: &str,
        network: &impl Net,
        source: &BatchSource,
    ) -> Result<Vec<Probabilities>> {
        let logits = source.through(&FrozenLayers::of(network, &self.device)?);
        let task = &format!("Asking {name}");
        logits
            .stored(self.hooks, task, "all")?
            .collect(self.hooks, task, |rows| softmax(&rows))
    }

    fn run_epochs<M: Net>(
        &self,
        mut fit: Fit<M>,
        mut snapshots: Snapshots,
        job: &Job,
        task: &str,
        save: impl Fn(&dyn Fn() -> Work) -> Result<()>,
    ) -> Result<FinishedFit> {
        let weights = |network: M| {
            let file = network.save(self.precision).map(ByteBuf::from);
            file.context(RATE_TOO_HIGH)
        };
        let data = FitData {
            train: job.train.labelled(),
            validation: job.validation.map(BatchSource::labelled),
        };
        let [done, total] = fit.steps();
        self.hooks.tell(Event::Started { task, done, total });
        while !fit.is_finished() {
            let epoch = fit.losses().len() + 1;
            fit = fit.run_epoch(data, |loss| self.hooks.tell(Event::Step { epoch, loss }))?;
            for &wanted in job.snapshots {
                if wanted == epoch || (wanted > epoch && fit.is_finished()) {
                    snapshots.insert(wanted, weights(fit.current())?);
                }
            }
            if let Some(Watch {
                images,
                after_epoch,
            }) = job.watch
            {
                let loss = images.labelled().mean_loss(&fit.current(), &self.device);
                after_epoch(
                    epoch,
                    fit.losses()[epoch - 1],
                    loss.map_err(|cause| anyhow!(cause))?,
                );
            }
            save(&|| Work::FitUnderway(Box::new(fit.checkpoint()), snapshots.clone()))?;
        }
        let finished = FinishedFit {
            losses: fit.losses().to_vec(),
            weights: weights(fit.finish())?,
            snapshots,
        };
        save(&|| Work::FitFinished(finished.clone()))?;
        self.hooks.tell(Event::Finished);
        Ok(finished)
    }
}

/// Where to fit the heads, if each has so many weights. Small ones give a GPU too little to do, and each new shape takes it seconds to tune.
pub fn device_for(weights: usize, device: &Device) -> Device {
    match weights {
        ..250_000 => Device::flex(),
        _ => device.clone(),
    }
}

fn softmax(logits: &Rows) -> Result<Vec<Probabilities>> {
    let logits = logits.to_logits();
    let logits = logits.with_context(|| format!("training diverged; {RATE_TOO_HIGH}"))?;
    Ok(logits.iter().map(|row| row.softmax()).collect())
}
