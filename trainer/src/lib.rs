//! The `candor` command: trains runs and studies, and predicts with a run or serves it.

/// The standard one panics when its reader has gone, and would pass a name's escape codes to the terminal.
macro_rules! eprintln {
    ($($arguments:tt)*) => {
        anstream::eprintln!("{}", candor_report::terminal::printable_lines(&format!($($arguments)*)))
    };
}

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
mod seen;
mod site;
mod splits_file;
mod stages;
mod start;
mod study;
mod user_file;
mod whole_file;
mod wording;

pub use cli::main;
