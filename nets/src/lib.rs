//! Candor's networks: the only Burn definitions, for the trainer and the page's worker alike.
//!
//! An [`Encoder`] turns pictures into features, and the [`Classifiers`] turn those into logits.
//! [`SteppedModel`] loads both from a bundle. [`Fit`] trains any [`Net`], one epoch at a time.
//! Each network also describes itself in ONNX's operators, by a `graph` function beside its `forward`.

mod backbone;
mod classifiers;
mod custom;
mod device;
mod dropout_head;
mod encoder;
mod examples;
mod fit;
pub mod gpu;
mod graph;
mod head;
mod inference_error;
mod int8_file;
mod loss;
mod metamodel;
mod mixed_precision;
mod model;
mod net;
mod novelty;
mod optimiser;
mod random;
mod refusal;
mod rows;
mod schedule;
mod stepped_model;
mod torch_file;
mod weight_files;
mod weights;
mod weights_error;

pub use burn::tensor::Device;

pub use backbone::{Network, Pretrained, Stages};
pub use classifiers::Classifiers;
pub use device::is_cpu;
pub use dropout_head::DropoutHead;
pub use encoder::{Cnn, Dinov2, Encoder, load_encoder};
pub use examples::{Examples, LabelledExamples, ReadError};
pub use fit::{Checkpoint, Fit, FitData, FitError, FitSettings, RATE_TOO_HIGH};
pub use graph::OutputValues;
pub use head::{Committee, Head};
pub use inference_error::InferenceError;
pub use loss::{Loss, Targets};
pub use metamodel::{MetamodelNet, MetamodelShape};
pub use model::Model;
pub use net::{Frozen, Net};
pub use novelty::Novelty;
pub use optimiser::Optimiser;
pub use random::Random;
pub use refusal::Refusal;
pub use rows::Rows;
pub use schedule::Schedule;
pub use stepped_model::SteppedModel;
pub use weight_files::WeightFiles;
pub use weights::{Precision, Weights};
pub use weights_error::WeightsError;
