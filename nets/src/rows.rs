//! A batch of numbers in ordinary memory, with one row for each image.

use burn::tensor::{Device, Tensor, TensorData};
use candor_calibration::probability::{BadLogits, Logits};

use crate::InferenceError;

/// Equally long rows of f32, one for each image.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    values: Vec<f32>,
    width: usize,
}

impl Rows {
    /// How many images to evaluate at once, which bounds memory.
    pub const BATCH: usize = 64;

    /// The positions of this many images, a batch at a time.
    pub fn batches(images: usize) -> impl Iterator<Item = Vec<usize>> {
        let batch = move |start: usize| Vec::from_iter(start..images.min(start + Self::BATCH));
        (0..images).step_by(Self::BATCH).map(batch)
    }

    pub fn zeros(rows: usize, width: usize) -> Self {
        Self {
            values: vec![0.0; rows * width],
            width,
        }
    }

    pub(crate) fn new(values: Vec<f32>, width: usize) -> Self {
        Self { values, width }
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.width)
    }

    /// Each row as logits. It fails if one holds a NaN or an infinity that logits cannot.
    pub fn to_logits(&self) -> Result<Vec<Logits>, BadLogits> {
        self.iter().map(|row| row.to_vec().try_into()).collect()
    }

    /// Its numbers as bytes, in this machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.values)
    }

    /// Its numbers as bytes, to read into.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.values)
    }

    /// How many numbers each row has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The rows at these positions.
    pub fn select(&self, rows: &[usize]) -> Self {
        rows.iter().map(|&row| self.row(row)).collect()
    }

    /// So many rows, going round these as often as that takes.
    pub fn cycled(&self, count: usize) -> Self {
        self.values.chunks(self.width).cycle().take(count).collect()
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// Waits for the device, which a browser's GPU does not allow.
    pub(crate) fn read(tensor: Tensor<2>) -> Self {
        Self::from_data(tensor.into_data())
    }

    pub(crate) async fn read_async(tensor: Tensor<2>) -> Result<Self, InferenceError> {
        let data = tensor.into_data_async().await;
        let data = data.map_err(|cause| InferenceError::Device(cause.to_string()))?;
        Ok(Self::from_data(data))
    }

    fn from_data(data: TensorData) -> Self {
        let width = data.shape()[1];
        let values = data.try_into_vec().expect("networks compute in f32");
        Self { values, width }
    }

    pub(crate) fn into_tensor(self, device: &Device) -> Tensor<2> {
        let shape = [self.values.len() / self.width, self.width];
        Tensor::from_data(TensorData::new(self.values, shape), device)
    }
}

/// There must be at least one row, and all must be equally long.
impl<R: AsRef<[f32]>> FromIterator<R> for Rows {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let rows = Vec::from_iter(rows);
        let rows = Vec::from_iter(rows.iter().map(R::as_ref));
        let width = rows[0].len();
        assert!(
            rows.iter().all(|row| row.len() == width),
            "rows must be equally long"
        );
        Self {
            values: rows.concat(),
            width,
        }
    }
}

/// A tensor's numbers, with its last axis running fastest.
pub(crate) fn values_of<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor
        .into_data()
        .try_into_vec()
        .expect("networks compute in f32")
}
