//! The base model's and the heads' logits on the test images, for trying other temperatures and other averages.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::TestPredictions;
use crate::format::LOGITS_FILE;
use crate::integrity::BundleError;
use crate::manifest::Manifest;
use candor_calibration::probability::Logits;
pub use candor_calibration::score_tables::{LogitTable, ProbabilityTable};

const TENSOR: &str = "logits";

/// The base model's and the heads' scores for every test image.
#[derive(Clone, Debug, PartialEq)]
pub struct TestLogits {
    pub base: LogitTable,
    /// Every head's, or none.
    pub heads: Vec<ProbabilityTable>,
}

impl TestLogits {
    /// A file of each network's logits for each image: the base model's, and then the heads'. Neither list is empty.
    pub fn file(networks: &[Vec<&Logits>]) -> Vec<u8> {
        let values = networks.iter().flatten().flat_map(|row| row.values());
        let bytes = Vec::from_iter(values.flat_map(|value| value.to_le_bytes()));
        let rows = &networks[0];
        let shape = vec![networks.len(), rows.len(), rows[0].values().len()];
        TensorView::new(Dtype::F32, shape, &bytes)
            .and_then(|tensor| safetensors::serialize([(TENSOR, tensor)], None))
            .expect("every network scores the same images and classes")
    }

    /// Reads a bundle's logits for this many images, and checks that they fit its manifest.
    pub fn from_file(file: &[u8], manifest: &Manifest, images: usize) -> Result<Self, BundleError> {
        let tensor = SafeTensors::deserialize(file).and_then(|tensors| tensors.tensor(TENSOR));
        let tensor = tensor.map_err(|cause| BundleError::damaged(LOGITS_FILE, cause))?;
        let classes = manifest.classes.len();
        let (values, _) = tensor.data().as_chunks();
        let fits = tensor.dtype() == Dtype::F32
            && images > 0
            && tensor.shape() == [1 + manifest.architecture.head_count(), images, classes]
            && values
                .iter()
                .all(|&bytes| f32::from_le_bytes(bytes).is_finite());
        if !fits {
            return Err(TestPredictions::mismatch(LOGITS_FILE));
        }
        let table = |network: &[[u8; 4]]| {
            let logits = network.iter().copied().map(f32::from_le_bytes);
            LogitTable::new(logits.collect(), classes)
        };
        let (base, heads) = values.split_at(images * classes);
        let heads = heads.chunks(images * classes);
        Ok(Self {
            base: table(base),
            heads: heads.map(|head| table(head).softmax()).collect(),
        })
    }
}
