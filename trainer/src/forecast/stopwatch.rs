//! Times a few batches of each network that a run has, and remembers what it found.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use candor_bundle::architecture::EncoderKind;
use candor_images::augmentation::Augmentation;
use candor_images::near_duplicates::Hash;
use candor_images::preprocessing::Preprocessing;
use candor_nets::{
    Device, Encoder, Fit, FitData, FitSettings, LabelledExamples, Net, Random, Rows, Schedule,
    Weights, is_cpu,
};
use candor_training::{BatchSource, Images, device_for};
use image::RgbImage;

/// The name that keys the random numbers of everything that is only timed.
pub(crate) const TIMED: &str = "a timed batch";
/// The second step can still be slow, so the faster of two counts.
const FEWEST_TIMINGS: usize = 2;
const MOST_TIMINGS: usize = 25;
const ENOUGH_SECONDS: f64 = 0.2;
/// On the CPU, a timed batch is cut until its maps have no more values than this, so that timing needs less memory than training.
const MOST_VALUES: usize = 200_000_000;
/// A GPU works on one step while the next is prepared, so several are timed together.
const STEPS_ON_A_GPU: usize = 32;

pub(crate) struct Stopwatch<'a> {
    device: Device,
    images: Arc<dyn Images>,
    encoder: Box<dyn Fn(EncoderKind) -> Result<Rc<dyn Encoder>> + 'a>,
    encoders: HashMap<String, EncoderPace>,
    networks: HashMap<String, Pace>,
}

/// One use of an encoder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EncoderUse<'a> {
    pub(crate) kind: EncoderKind,
    pub(crate) preprocessing: Preprocessing,
    pub(crate) augmentation: &'a [Augmentation],
    pub(crate) frozen_stages: usize,
    pub(crate) classes: usize,
}

/// A network in training.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    /// Seconds for a step, divided by the images in its batch.
    pub(crate) training: f64,
    /// Seconds for it to answer one image.
    pub(crate) answering: f64,
    pub(crate) parameters: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct EncoderPace {
    /// Seconds to read, augment and scale one image.
    pub(crate) preparing: f64,
    /// Seconds for it to pass the frozen stages.
    pub(crate) frozen: f64,
    /// The other stages and the classifier.
    pub(crate) rest: Pace,
    pub(crate) parameters: usize,
    pub(crate) features: usize,
    /// How many values the frozen stages give for one image.
    pub(crate) after_frozen: usize,
    /// How many the others keep for their gradients.
    pub(crate) activations: usize,
}

/// Stands in for images that have not been read.
struct Pattern;

impl Images for Pattern {
    fn labels(&self) -> &[usize] {
        &[0]
    }

    fn hash(&self, _: usize) -> Hash {
        Hash::default()
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        vec![vec![0]]
    }

    fn square(&self, _: usize, side: u32) -> Result<RgbImage> {
        let row = Vec::from_iter((0..3 * side).map(|value| value as u8));
        RgbImage::from_raw(side, side, row.repeat(side as usize))
            .context("the pattern is too short")
    }
}

impl<'a> Stopwatch<'a> {
    /// `encoder` gives one of each kind on `device`. Its weights do not matter.
    pub(crate) fn new(
        device: &Device,
        images: Option<Arc<dyn Images>>,
        encoder: impl Fn(EncoderKind) -> Result<Rc<dyn Encoder>> + 'a,
    ) -> Self {
        Self {
            device: device.clone(),
            images: images.unwrap_or_else(|| Arc::new(Pattern)),
            encoder: Box::new(encoder),
            encoders: HashMap::new(),
            networks: HashMap::new(),
        }
    }

    pub(crate) fn encoder(&mut self, used: EncoderUse, fit: &FitSettings) -> Result<EncoderPace> {
        let key = format!("{used:?} {:?} {}", fit.optimiser, fit.batch_size);
        if !self.encoders.contains_key(&key) {
            let pace = self.time_encoder(used, fit)?;
            self.encoders.insert(key.clone(), pace);
        }
        Ok(self.encoders[&key])
    }

    /// Times a network that reads rows of `width` and starts with a layer of so many `weights`. `name` tells it from all that differ in size.
    pub(super) fn small_network<M: Net>(
        &mut self,
        name: &str,
        [width, weights]: [usize; 2],
        fit: &FitSettings,
        build: impl FnOnce(&mut Random, &Device) -> M,
    ) -> Result<Pace> {
        let key = format!("{name} {width} {:?} {}", fit.optimiser, fit.batch_size);
        if !self.networks.contains_key(&key) {
            let device = &device_for(weights, &self.device);
            let network = build(&mut Random::new(0, TIMED), device);
            let rows = Rows::from_iter([vec![0.5; width]]);
            let pace = time_network(network, &rows, fit.batch_size, fit, device)?;
            self.networks.insert(key.clone(), pace);
        }
        Ok(self.networks[&key])
    }

    fn time_encoder(&self, used: EncoderUse, fit: &FitSettings) -> Result<EncoderPace> {
        let (encoder, device) = ((self.encoder)(used.kind)?, &self.device);
        let (frozen, rest, images) = match encoder.as_cnn() {
            Some(cnn) => {
                let (frozen, rest) = cnn.split(used.frozen_stages);
                (frozen.frozen(device), rest, Rows::BATCH)
            }
            // A whole batch would take a transformer seconds on the CPU. A few images for each thread run at the same speed.
            None => (
                encoder.frozen(device),
                encoder.classifier(device),
                match is_cpu(device) {
                    true => Rows::BATCH.min(6 * rayon::current_num_threads()),
                    false => Rows::BATCH,
                },
            ),
        };
        let random = &mut Random::new(0, TIMED);
        let pixels = BatchSource::of_images(&self.images, used.preprocessing, used.augmentation);
        let batch = Vec::from_iter((0..pixels.labels().len()).cycle().take(images));
        let (rows, preparing) = timed(|| pixels.rows(&batch, Some(random)))?;
        // The first pass also packs the weights.
        frozen.apply(rows.select(&[0]));
        let (maps, passing) = timed(|| Ok(frozen.apply(rows)))?;

        let rest = rest.with_classes(used.classes, random, device);
        let activations = rest.body().activations(maps.width());
        let batch_size = match is_cpu(device) {
            true => fit.batch_size.min(MOST_VALUES.div_ceil(activations.max(1))),
            false => fit.batch_size,
        };
        Ok(EncoderPace {
            preparing: preparing / images as f64,
            frozen: match used.frozen_stages {
                0 => 0.0,
                _ => passing / images as f64,
            },
            rest: time_network(rest, &maps, batch_size, fit, device)?,
            parameters: encoder.parameters(),
            features: encoder.features(),
            after_frozen: maps.width(),
            activations,
        })
    }
}

fn time_network(
    network: impl Net,
    some_rows: &Rows,
    batch_size: usize,
    like: &FitSettings,
    device: &Device,
) -> Result<Pace> {
    let (frozen, rows) = (network.frozen(device), some_rows.cycled(Rows::BATCH));
    frozen.apply(rows.select(&[0]));
    let (_, answering) = timed(|| Ok(frozen.apply(rows)))?;

    let settings = FitSettings {
        schedule: Schedule::OneCycle,
        learning_rate: 0.0,
        batch_size,
        min_steps: 0,
        epochs: 1 + MOST_TIMINGS,
        ..like.clone()
    };
    let train = LabelledExamples {
        examples: some_rows,
        labels: &vec![0; some_rows.iter().count()],
    };
    let data = FitData {
        train,
        validation: None,
    };
    let steps = match is_cpu(device) {
        true => 1,
        false => STEPS_ON_A_GPU,
    };
    let images = Vec::from_iter((0..train.labels.len()).cycle().take(steps * batch_size));
    let (parameters, random) = (network.parameters(), Random::new(0, TIMED));
    // The first epoch is not timed, since it also allocates.
    let mut fit = Fit::new(network, &images, settings, random, device).run_epoch(data, drop)?;
    // One pause during a short step would be multiplied by thousands, so several are timed.
    let mut epochs = Vec::new();
    while epochs.len() < FEWEST_TIMINGS
        || (epochs.len() < MOST_TIMINGS && epochs.iter().sum::<f64>() < ENOUGH_SECONDS)
    {
        let seconds;
        (fit, seconds) = timed(|| Ok(fit.run_epoch(data, drop)?))?;
        epochs.push(seconds);
    }
    epochs.sort_by(f64::total_cmp);
    Ok(Pace {
        training: epochs[(epochs.len() - 1) / 2] / images.len() as f64,
        answering: answering / Rows::BATCH as f64,
        parameters,
    })
}

pub(super) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
