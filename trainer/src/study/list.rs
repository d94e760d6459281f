//! A study's cells, with about what each will take.

use std::cell::Cell as Current;
use std::collections::{HashMap, HashSet};
use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result};
use candor_nets::Device;
use indicatif::HumanDuration;

use super::Cell;
use crate::data::{Counts, Scale};
use crate::forecast::{Forecast, Need, Stopwatch, stand_in};
use crate::recipe::Recipe;
use crate::run::hardware::Hardware;

/// Prints one line for each cell, with tabs between its columns. The total goes to standard error, so that scripts can count the lines.
pub(crate) fn print(cells: &[Cell], hardware: &Hardware) -> Result<()> {
    let first = &cells[0].recipe;
    let source = &first.data.source;
    let mut counts = HashMap::from([(source, Counts::of(source)?)]);
    // The check decides in which precision a GPU trains.
    let encoder = || stand_in(first.encoder_kind(), first, &Device::flex());
    let device = &hardware.checked(first, &Scale::foreseen(counts[source], first)?, encoder)?;
    let current = Current::new(first);
    let mut stopwatch = Stopwatch::new(device, None, |kind| stand_in(kind, current.get(), device));
    let (mut bases, mut total, mut memory) = (HashSet::new(), Need::default(), 0);
    for (index, cell) in cells.iter().enumerate() {
        let (recipe, source) = (&cell.recipe, &cell.recipe.data.source);
        current.set(recipe);
        if !counts.contains_key(source) {
            counts.insert(source, Counts::of(source)?);
        }
        let scale = Scale::foreseen(counts[source], recipe)?;
        let forecast = Forecast::of(recipe, &scale, &mut stopwatch);
        let forecast = forecast.with_context(|| format!("cell \"{cell}\""))?;
        let Need { time, disk } = forecast.whole();
        writeln!(
            stdout(),
            "{index}\t{cell}\t{}\t{} of memory\t{} of disk",
            HumanDuration(time.max(Duration::from_secs(1))),
            size(forecast.memory),
            size(disk)
        )?;
        total = total + forecast.rest;
        if bases.insert(base_of(recipe)) {
            total = total + forecast.base;
        }
        memory = memory.max(forecast.memory);
    }
    eprintln!(
        "Each line is for that cell alone. One after another on this computer, with each of their base models ({}) trained once, they take roughly {}, {} of memory and {} of disk.",
        bases.len(),
        HumanDuration(total.time),
        size(memory),
        size(total.disk)
    );
    Ok(())
}

/// Cells with the same text here have the same base model.
fn base_of(recipe: &Recipe) -> String {
    let snapshots = (&recipe.classic.checkpoints, recipe.cascade.scoring_epoch);
    let start = (recipe.seed, &recipe.data, &recipe.encoder, &recipe.base);
    format!("{start:?} {snapshots:?} {:?}", recipe.bundle.weights)
}

fn size(bytes: u64) -> String {
    match bytes as f64 / 1e9 {
        gigabytes @ 0.95.. => format!("{gigabytes:.1} GB"),
        gigabytes => format!("{} MB", (gigabytes * 100.0).ceil() * 10.0),
    }
}
