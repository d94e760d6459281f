//! Candor as its users meet it: the `candor` command, and the page in a real browser.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod accessibility;
mod backbones;
mod browser;
mod candor;
mod cascade;
mod certify;
mod command_line;
mod compatibility;
mod dinov2;
mod download;
mod ensembles;
mod fallback;
mod few_photos;
mod host;
mod lab;
mod lessons;
mod novelty;
mod page;
mod parity;
mod photos;
mod predict;
mod prediction_files;
mod promises;
mod resume;
mod second_opinion;
mod serve;
mod shift;
mod site;
mod study;
mod teach;
mod train;
mod yours;
