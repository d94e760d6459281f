//! Candor's ideas in plain Rust, for the trainer and the page alike.
//!
//! Nothing here needs a neural network library, a browser or a file system.

pub mod abstention;
pub mod architecture;
pub mod augmentation;
pub mod bundle;
pub mod calibrators;
pub mod cascade;
pub mod chart;
pub mod classes;
pub mod combiners;
pub mod comparison;
pub mod conformal;
pub mod corruption;
pub mod decode;
pub mod evidence;
#[cfg(feature = "files")]
pub mod files;
pub mod folders;
pub mod interval;
pub mod likeness;
pub mod manifest;
pub mod method;
pub mod metrics;
pub mod novelty;
pub mod order;
pub mod outputs;
pub mod prediction;
pub mod preprocessing;
pub mod probability;
pub mod recommend;
pub mod rules;
pub mod sentences;
pub mod sheets;
pub mod text;

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/predictions.md")]
struct Manual;
