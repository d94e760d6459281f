//! Weights in and out of safetensors. They are stored as f16 and computed with as f32.

use burn::module::Module;
use burn::store::{
    ApplyError, FloatCastAdapter, ModuleAdapter, ModuleSnapshot, PyTorchToBurnAdapter,
    SafetensorsStore,
};
use burn::tensor::DType;

#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("it is not a whole safetensors file ({0})")]
    Format(String),
    #[error("it has no weights for {0}")]
    Missing(String),
    #[error("it has weights that this network does not, such as {0}")]
    Extra(String),
    #[error("its weights do not fit this network ({0})")]
    Mismatch(ApplyError),
}

pub trait Weights: Module {
    fn save(&self) -> Vec<u8> {
        // Metadata is written in hash order, which would make equal weights give unequal files.
        let mut store = SafetensorsStore::from_bytes(None)
            .clear_metadata()
            .with_to_adapter(FloatCastAdapter::to(DType::F16));
        let saved = self.save_into(&mut store).and_then(|()| store.get_bytes());
        saved.expect("saving to memory does not fail")
    }

    fn load(self, bytes: Vec<u8>) -> Result<Self, WeightsError> {
        let store = SafetensorsStore::from_bytes(Some(bytes));
        apply(
            self,
            store.with_from_adapter(FloatCastAdapter::to(DType::F32)),
        )
    }

    /// These weights as a bundle will hold them, so that later stages learn from what visitors run.
    fn rounded(self) -> Self {
        let bytes = self.save();
        self.load(bytes).expect("a network fits its own weights")
    }
}

impl<M: Module> Weights for M {}

/// `renames` holds regular expressions for the file's names, and their replacements.
pub(crate) fn load_pytorch<M: Module>(
    module: M,
    bytes: Vec<u8>,
    renames: &[(&str, &str)],
) -> Result<M, WeightsError> {
    let adapter = PyTorchToBurnAdapter.chain(FloatCastAdapter::to(DType::F32));
    let store = SafetensorsStore::from_bytes(Some(bytes)).with_from_adapter(adapter);
    let rename =
        |store: SafetensorsStore, &(from, to): &(&str, &str)| store.with_key_remapping(from, to);
    apply(module, renames.iter().fold(store, rename))
}

fn apply<M: Module>(mut module: M, store: SafetensorsStore) -> Result<M, WeightsError> {
    // Burn's own checks give pages of text, and let a deeper network's file through.
    let mut store = store.allow_partial(true).validate(false);
    let result = module.load_from(&mut store);
    let result = result.map_err(|cause| WeightsError::Format(cause.to_string()))?;
    let is_extra = |name: &String| {
        let layer = name
            .rsplit_once('.')
            .map_or(name.as_str(), |(layer, _)| layer);
        // A used layer has names to spare: PyTorch's for batch norm, and its step counter.
        !result.applied.iter().any(|used| used.starts_with(layer))
    };
    if let Some(error) = result.errors.first() {
        Err(WeightsError::Mismatch(error.clone()))
    } else if let Some((name, _)) = result.missing.first() {
        Err(WeightsError::Missing(name.clone()))
    } else if let Some(name) = result.unused.iter().find(|name| is_extra(name)) {
        Err(WeightsError::Extra(name.clone()))
    } else {
        Ok(module)
    }
}
