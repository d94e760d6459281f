//! Candor's ideas in plain Rust, for the trainer and the page alike.
//!
//! Nothing here needs a neural network library, a browser or a file system.

pub mod architecture;
pub mod augmentation;
pub mod cascade;
pub mod chart;
pub mod combiners;
pub mod comparison;
pub mod decode;
pub mod evidence;
pub mod manifest;
pub mod method;
pub mod metrics;
pub mod outputs;
pub mod preprocessing;
pub mod probability;
pub mod recommend;
pub mod temperature;
pub mod text;
