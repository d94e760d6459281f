//! Weights in and out of safetensors. They are stored as f16 or int8, and computed with as f32.

use burn::module::{Module, ModuleVisitor, Param};
use burn::store::{FloatCastAdapter, ModuleSnapshot, SafetensorsStore};
use burn::tensor::{DType, Tensor, f16};
use serde::{Deserialize, Serialize};

use crate::WeightsError;
use crate::int8_file::{self, Quantised};

/// How an encoder's convolutions and matrices are stored. All others are f16.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F16,
    Int8,
}

/// Saves, loads and rounds any network's weights.
pub trait Weights: Module {
    fn save(&self, precision: Precision) -> Result<Vec<u8>, WeightsError> {
        let mut check = FitsF16(true);
        self.visit(&mut check);
        match precision {
            _ if !check.0 => Err(WeightsError::TooLarge),
            Precision::F16 => Ok(save_as(self, DType::F16)),
            Precision::Int8 => int8_file::compress(&save_exactly(self), Quantised::Convolutions),
        }
    }

    /// Clones of a network share their batch norms' statistics, so load into one of its own.
    fn load(mut self, bytes: Vec<u8>) -> Result<Self, WeightsError> {
        // Burn's own checks give pages of text, and let a deeper network's file through.
        let mut store = SafetensorsStore::from_bytes(Some(int8_file::decompress(bytes)?))
            .with_from_adapter(FloatCastAdapter::to(DType::F32))
            .allow_partial(true)
            .validate(false);
        let result = self
            .load_from(&mut store)
            .map_err(|cause| WeightsError::Format(cause.to_string()))?;
        if let Some(error) = result.errors.first() {
            Err(WeightsError::Mismatch(error.to_string()))
        } else if let Some((name, _)) = result.missing.first() {
            Err(WeightsError::Missing(name.clone()))
        } else if let Some(name) = result.unused.first() {
            Err(WeightsError::Extra(name.clone()))
        } else {
            Ok(self)
        }
    }

    /// A network of the same shape, with other weights.
    fn copy_with(&self, bytes: Vec<u8>) -> Result<Self, WeightsError> {
        self.valid().load(bytes)
    }

    /// These weights as a bundle will hold them, so that later stages learn from what visitors run.
    fn rounded(self, precision: Precision) -> Result<Self, WeightsError> {
        // Burn writes no valid file for no weights.
        if self.num_params() == 0 {
            return Ok(self);
        }
        let bytes = self.save(precision)?;
        self.load(bytes)
    }

    /// Counted as PyTorch counts them, without batch norm's running statistics.
    fn parameters(&self) -> usize {
        let mut count = Count::default();
        self.visit(&mut count);
        count.parameters
    }
}

impl<M: Module> Weights for M {}

/// Saves in f32, for checkpoints, where rounding would change the rest of the fit.
pub(crate) fn save_exactly(module: &impl Module) -> Vec<u8> {
    save_as(module, DType::F32)
}

fn save_as(module: &impl Module, dtype: DType) -> Vec<u8> {
    // Metadata is written in hash order, which would make equal weights give unequal files.
    let mut store = SafetensorsStore::from_bytes(None)
        .clear_metadata()
        .with_to_adapter(FloatCastAdapter::to(dtype));
    let saved = module
        .save_into(&mut store)
        .and_then(|()| store.get_bytes());
    saved.expect("saving to memory does not fail")
}

/// A variance that overflowed would silence its channel without any error.
struct FitsF16(bool);

impl ModuleVisitor for FitsF16 {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let fits = parameter.val().abs().lower_equal_scalar(f16::MAX.to_f32());
        self.0 &= fits.all().into_scalar::<bool>();
    }
}

#[derive(Default)]
struct Count {
    parameters: usize,
    is_a_statistic: bool,
}

impl ModuleVisitor for Count {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.is_a_statistic = name.starts_with("running_");
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        if !self.is_a_statistic {
            self.parameters += parameter.lazy_shape().num_elements();
        }
    }
}
