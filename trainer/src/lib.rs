//! The `candor` command: trains runs and studies, and predicts with a run or serves it.

/// The standard one panics when its reader has gone, and would pass a name's escape codes to the terminal.
macro_rules! eprintln {
    ($($arguments:tt)*) => {
        anstream::eprintln!("{}", candor_report::terminal::printable_lines(&format!($($arguments)*)))
    };
}

mod commands;
mod data;
mod feed;
#[doc(hidden)]
pub mod fuzzing;
mod io;
mod pipeline;
mod recipe;
mod report;
mod run;
mod site;
mod stages;
mod study;

pub use commands::main;
