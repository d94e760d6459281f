//! The `candor` command: trains runs and studies, and predicts with a run or serves it.

// The standard one panics when its reader has gone, which would end a long run.
#[macro_use(eprintln)]
extern crate anstream;

mod bundle;
mod cache;
mod cli;
mod commands;
mod data;
mod download;
mod feed;
mod figures;
#[doc(hidden)]
pub mod fuzzing;
mod image_files;
mod installation;
mod output;
mod pipeline;
mod progress;
mod recipe;
mod run_folder;
mod site;
mod splits_file;
mod stages;
mod start;
mod study;
mod user_file;
mod whole_file;
mod wording;

pub use cli::main;
