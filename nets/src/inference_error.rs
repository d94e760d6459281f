//! Why a model gave no outputs.

use candor_calibration::probability::BadLogits;

/// Why a model gave no outputs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InferenceError {
    #[error("the device failed: {0}")]
    Device(String),
    #[error("the network's output is unusable: {0}")]
    Output(#[from] BadLogits),
    #[error("the result for the bundle's reference image is off by {0:.3}")]
    Reference(f32),
}
