//! Candor's networks: the only Burn definitions, for the trainer and the page's worker alike.

mod backbone;
mod custom;
mod dropout_head;
mod ensemble;
mod examples;
mod fit;
pub mod gpu;
mod head;
mod int8_file;
mod metamodel;
mod model;
mod net;
mod novelty;
mod optimiser;
mod random;
mod rows;
mod schedule;
mod weights;
mod weights_error;

pub use burn::tensor::Device;

pub use backbone::{Network, Pretrained, Stages};
pub use dropout_head::DropoutHead;
pub use ensemble::Ensemble;
pub use examples::{Examples, Labelled, ReadError};
pub use fit::{Checkpoint, Fit, FitError, FitSettings};
pub use head::{Committee, Head};
pub use metamodel::MetamodelNet;
pub use model::{InferenceError, Model};
pub use net::{Frozen, Net};
pub use novelty::Novelty;
pub use optimiser::Optimiser;
pub use random::Random;
pub use rows::Rows;
pub use schedule::Schedule;
pub use weights::{Precision, Weights};
pub use weights_error::WeightsError;
