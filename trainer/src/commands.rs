//! One file for each of `candor`'s commands.

pub(crate) mod audit;
pub(crate) mod calibrate;
pub(crate) mod cascade;
pub(crate) mod completions;
mod destinations;
pub(crate) mod evaluate;
mod options;
pub(crate) mod predict;
mod presentation;
pub(crate) mod score;
mod scoring;
pub(crate) mod serve;
pub(crate) mod site;
pub(crate) mod study;
pub(crate) mod train;
