//! Format 1's types, as they were released. They read its bundles, and `candor-shared` exports them.
//!
//! They never change, and hold no logic of their own: each method converts its arguments, and calls today's code.

mod manifest;
mod method;
mod other_types;
mod rules;

pub use manifest::{Architecture, FORMAT_VERSION, Manifest};
pub use method::Method;
pub use rules::{Outputs, Rules, best, validation_scores};
