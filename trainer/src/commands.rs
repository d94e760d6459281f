//! One file for each of `candor`'s commands.

mod options;
pub(crate) mod predict;
pub(crate) mod serve;
pub(crate) mod study;
pub(crate) mod train;

const DEFAULT_RUN: &str = "runs/default";
