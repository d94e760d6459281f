//! Why weights cannot be read or saved. Each message reads on from the file's name.

use safetensors::SafeTensorError;

/// Why a network's weights cannot be read or saved.
#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("it is not a whole safetensors file ({0})")]
    Format(String),
    #[error("it has no weights for {0}")]
    Missing(String),
    #[error("it has weights that this network does not, such as {0}")]
    Extra(String),
    #[error("its weights do not fit this network ({0})")]
    Mismatch(String),
    #[error("it has weights that are no numbers, or too large to store as f16")]
    TooLarge,
}

impl From<SafeTensorError> for WeightsError {
    fn from(cause: SafeTensorError) -> Self {
        Self::Format(cause.to_string())
    }
}
