//! The `candor` command: trains runs and studies, and predicts with a run or serves it.
//!
//! Each module imports only from those before it:
//! `io`, `recipe`, `data`, `run`, `experiments`, `report`, then `train`, `study` and `site`, and last `commands`.

/// The standard one panics when its reader has gone, and would pass a name's escape codes to the terminal.
macro_rules! eprintln {
    ($($arguments:tt)*) => {
        anstream::eprintln!("{}", candor_report::terminal::printable_lines(&format!($($arguments)*)))
    };
}

mod commands;
mod data;
mod experiments;
mod forecast;
#[doc(hidden)]
pub mod fuzzing;
mod io;
mod recipe;
mod report;
mod run;
mod site;
mod study;
mod train;

pub use commands::main;
