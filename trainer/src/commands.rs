//! One file for each of `candor`'s commands.

pub(crate) mod predict;
pub(crate) mod serve;
pub(crate) mod train;

const DEFAULT_RUN: &str = "runs/default";
