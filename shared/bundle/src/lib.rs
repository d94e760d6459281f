//! Candor's model format.

pub mod architecture;
pub mod files;
pub mod manifest;
pub mod method;
pub mod outputs;
pub mod recommend;
pub mod rules;
pub mod test_predictions;
