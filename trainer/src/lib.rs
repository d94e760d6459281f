//! The `candor` command: trains a run, and predicts with it or serves it.

mod bundle;
mod cache;
mod cli;
mod commands;
mod dataset;
mod output;
mod pretrained;
mod progress;
mod recipe;
mod run_folder;
mod sample;
mod stages;

pub use cli::main;
