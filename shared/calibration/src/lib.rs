//! Measures how far a classifier's confidence can be trusted, and improves it.
//!
//! It works on any model's predictions, and needs no images, network or file system.
//!
//! | To | Start at |
//! |---|---|
//! | Hold a model's output for one image | [`prediction::Prediction`], made from [`probability::Logits`] |
//! | Measure accuracy and calibration, with intervals | [`metrics::Scorecard`] |
//! | Correct the confidence | [`calibrators::Calibrator`] |
//! | Correct every class's probability, and save the fit | `calibrators::AnyCalibrator` and `calibration::Calibration`, with the feature `any-model` |
//! | Accept only the answers that keep to an error bound | [`abstention::certify`] |
//! | Answer with a set of classes | [`conformal::Certified`] |
//! | Pass doubtful images on to a stronger model | [`cascade::Cascade`] |
//! | Tell whether new images have changed, and whether a bound still holds | [`drift::Reference`] and [`abstention::WatchedBound`] |
//! | Compare two models on the same images | [`comparison::Difference`] |
//! | Read predictions from CSV or npz | `files::PredictionFile`, with the feature `files` |

pub mod abstention;
#[cfg(feature = "any-model")]
pub mod calibration;
pub mod calibrators;
pub mod cascade;
pub mod classes;
pub mod combiners;
pub mod comparison;
pub mod conformal;
pub mod drift;
mod exponential;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "onnx")]
#[doc(hidden)]
pub mod graph;
pub mod interval;
pub mod metrics;
pub mod novelty;
pub mod order;
mod parallel;
pub mod prediction;
pub mod probability;
pub mod recommend;
pub mod score_tables;
pub mod text;
