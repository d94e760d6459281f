//! Candor's model format. A bundle is a folder, or a zip archive, with a manifest, weights and test answers.
//!
//! A model is one or more members and a decision rule. Each member is an encoder, a classifier and calibrators.
//! Heads, metamodels, the dropout head and the later members are optional [parts](architecture::Parts).
//!
//! | To | Start at |
//! |---|---|
//! | Read a manifest of any format version | [`manifest::Manifest::from_json`] |
//! | See which networks it has, and where their weights are | [`architecture::Architecture`] |
//! | Turn the networks' logits into an answer and a decision | [`postprocessing::Postprocessor`] |
//! | Read every method's answers on the test images | [`test_predictions::TestPredictions`] |
//! | Put a bundle together, or unpack one | [`files::BundleFiles`] |
//!
//! The networks themselves are in `candor-nets`.

pub mod architecture;
pub mod files;
pub mod format;
pub mod held_out;
pub mod integrity;
mod judge;
pub mod manifest;
pub mod method;
pub mod outputs;
pub mod postprocessing;
mod reading;
pub mod recommend;
pub mod response;
pub mod seen_images;
pub mod test_predictions;
pub mod v1;
