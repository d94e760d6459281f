//! Candor's networks: the only Burn definitions, for the trainer and the page's worker alike.

mod conv;
mod ensemble;
mod fit;
mod metamodel;
mod model;
mod random;
mod resnet;
mod rows;
mod schedule;
mod weights;

pub use burn::tensor::Device;

pub use ensemble::{Ensemble, LinearHead};
pub use fit::{Classifier, Diverged, FitEvent, FitSettings, Labelled, Optimiser, fit, logits};
pub use metamodel::MetamodelNet;
pub use model::{InferenceError, Model};
pub use random::Random;
pub use resnet::{LastStage, ResNet};
pub use rows::Rows;
pub use schedule::Schedule;
pub use weights::{Weights, WeightsError};
