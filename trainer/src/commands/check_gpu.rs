//! `candor check-gpu`: whether a GPU agrees with the CPU on a recipe's network, and how fast each trains it.

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::Result;
use candor_nets::Device;
use clap::Args;
use indicatif::HumanDuration;

use super::options::{Options, required_gpu};
use crate::data::{Counts, Scale};
use crate::forecast::{Stopwatch, first_member, stand_in};

#[derive(Args)]
pub(crate) struct CheckGpu {
    /// The recipe whose network to try. A data set that it names need not be there
    #[arg(long, value_name = "NAME|FILE", default_value = "classifier-ensemble")]
    recipe: String,
    /// Change one key of the recipe, as in --set base.backbone=resnet50
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

impl CheckGpu {
    pub(crate) fn run(&self) -> Result<()> {
        let recipe = &Options::new(None, &self.settings).recipe(Some(&self.recipe))?;
        let scale = &Scale::foreseen(Counts::of(&recipe.data.source)?, recipe)?;
        let (kind, cpu) = (recipe.encoder_kind(), Device::flex());
        let gpu = required_gpu()?.checked(recipe, scale, || stand_in(kind, recipe, &cpu))?;
        let fit = recipe.base.fit_settings();
        let (mut out, batch) = (stdout(), fit.batch_size);
        let size = recipe.first_size(scale.input_size);
        writeln!(out, "{kind} at {size} px, in batches of {batch}:")?;
        let threads = rayon::current_num_threads();
        for (name, device) in [
            ("GPU".to_owned(), gpu),
            (format!("CPU ({threads} threads)"), cpu),
        ] {
            let encoder = |kind| stand_in(kind, recipe, &device);
            let pace = first_member(recipe, scale, &mut Stopwatch::new(&device, None, encoder))?;
            let step = pace.frozen + pace.rest.training;
            let [step_ms, preparing_ms] =
                [step, pace.preparing].map(|each| 1e3 * each * batch as f64);
            let whole = Duration::from_secs_f64(step * (fit.epochs * scale.visits) as f64);
            writeln!(
                out,
                "{name}: a training step takes {step_ms:.1} ms, so {} epochs take about {}. Its images take {preparing_ms:.1} ms to prepare.",
                fit.epochs,
                HumanDuration(whole)
            )?;
        }
        Ok(())
    }
}
