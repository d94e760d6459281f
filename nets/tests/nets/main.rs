#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod backbones;
mod fit;
mod pytorch;
mod weights;
