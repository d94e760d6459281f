//! What the tests of several crates have in common.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod data;
mod values;

pub use data::*;
pub use values::*;
