//! `candor check-gpu`: whether a GPU agrees with the CPU on a recipe's network, and how fast each trains it.

use std::io::{Write, stdout};

use anyhow::Result;
use candor_nets::Device;
use clap::Args;
use indicatif::HumanDuration;

use super::options::{Options, required_gpu};
use crate::data::{Counts, Scale};
use crate::forecast::{Stopwatch, first_member, stand_in};

#[derive(Args)]
pub(crate) struct CheckGpu {
    /// The recipe whose network to try
    #[arg(long, value_name = "NAME|FILE", default_value = "classifier-ensemble")]
    recipe: String,
    /// The data, in place of the recipe's. Only its size matters, so nothing is downloaded
    #[arg(long, value_name = "PATH|NAME")]
    data: Option<String>,
    /// Change one key of the recipe, as in --set base.backbone=resnet50
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

impl CheckGpu {
    pub(crate) fn run(&self) -> Result<()> {
        let recipe =
            &Options::new(self.data.as_deref(), &self.settings).recipe(Some(&self.recipe))?;
        let scale = &Scale::foreseen(Counts::of(&recipe.data.source)?, recipe)?;
        let (kind, cpu) = (recipe.encoder_kind(), Device::flex());
        let gpu = required_gpu()?.checked(recipe, scale, || stand_in(kind, recipe, &cpu))?;
        let (mut out, batch) = (stdout(), recipe.base.fit_settings().batch_size);
        let size = recipe.first_size(scale.input_size);
        writeln!(out, "{kind} at {size} px, in batches of {batch}:")?;
        let threads = rayon::current_num_threads();
        for (name, device) in [
            ("GPU".to_owned(), gpu),
            (format!("CPU ({threads} threads)"), cpu),
        ] {
            let encoder = |kind| stand_in(kind, recipe, &device);
            let stopwatch = &mut Stopwatch::new(&device, None, encoder);
            let (pace, whole) = first_member(recipe, scale, stopwatch)?;
            let [step, frozen, preparing] = [pace.rest.training, pace.frozen, pace.preparing]
                .map(|each| 1e3 * each * batch as f64);
            let frozen = match scale.frozen_stages(recipe) {
                0 => String::new(),
                _ => format!(", {frozen:.1} ms to pass the frozen stages"),
            };
            writeln!(
                out,
                "{name}: a batch takes {preparing:.1} ms to prepare{frozen} and {step:.1} ms to train on. The base model would take about {}.",
                HumanDuration(whole)
            )?;
        }
        Ok(())
    }
}
