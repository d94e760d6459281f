//! About how much time, memory and disk a run takes, from timing a few batches of each of its networks on this machine.

mod stages;
mod stopwatch;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use candor_bundle::architecture::EncoderKind;
use candor_nets::{Cnn, Device, Encoder, Network, Random};

use crate::data::Scale;
use crate::recipe::Recipe;
use crate::run::initial_weights::InitialWeights;
use stages::{Cost, Stages};
pub(crate) use stopwatch::{EncoderPace, Stopwatch, TIMED};

/// The program, its threads and its buffers.
const IDLE_MEMORY: f64 = 150e6;

pub(crate) struct Forecast {
    /// The first member, which cells of a study may share.
    pub(crate) base: Need,
    /// Every other network, and the figures.
    pub(crate) rest: Need,
    /// Bytes at the peak.
    pub(crate) memory: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Need {
    pub(crate) time: Duration,
    /// Bytes, the cache among them.
    pub(crate) disk: u64,
}

impl Forecast {
    pub(crate) fn of(recipe: &Recipe, scale: &Scale, stopwatch: &mut Stopwatch) -> Result<Self> {
        let mut stages = Stages::new(recipe, scale, stopwatch)?;
        let (base, rest) = (stages.base(), stages.rest()?);
        let pixels = 3.0 * f64::from(scale.image_size).powi(2) * scale.all() as f64;
        let images = Some(pixels).filter(|&bytes| bytes <= 1e6 * f64::from(recipe.data.memory_mb));
        let need = |cost: Cost| Need {
            time: Duration::from_secs_f64(cost.seconds),
            disk: cost.disk as u64,
        };
        let all = base + rest;
        Ok(Self {
            base: need(base),
            rest: need(rest),
            memory: (IDLE_MEMORY + images.unwrap_or(0.0) + all.kept + all.working) as u64,
        })
    }

    pub(crate) fn whole(&self) -> Need {
        self.base + self.rest
    }
}

impl std::ops::Add for Need {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            time: self.time + other.time,
            disk: self.disk + other.disk,
        }
    }
}

/// How fast the first member reads, trains and answers, and how long all of its work takes.
pub(crate) fn first_member(
    recipe: &Recipe,
    scale: &Scale,
    stopwatch: &mut Stopwatch,
) -> Result<(EncoderPace, Duration)> {
    let stages = Stages::new(recipe, scale, stopwatch)?;
    Ok((stages.first, Duration::from_secs_f64(stages.base().seconds)))
}

/// An encoder to time. A CNN needs no download for that.
pub(crate) fn stand_in(
    kind: EncoderKind,
    recipe: &Recipe,
    device: &Device,
) -> Result<Rc<dyn Encoder>> {
    let EncoderKind::Cnn { backbone, stem } = kind else {
        return InitialWeights::of_kind(recipe, kind)?.encoder(TIMED, device);
    };
    let network = Network::untrained(backbone, stem, 1, &mut Random::new(0, TIMED), device);
    Ok(Rc::new(Cnn::new(backbone, stem, network)))
}
