//! A table of numbers in ordinary memory, with one row for each image.

use burn::tensor::{Device, Tensor, TensorData};
use candor_shared::probability::{BadLogits, Logits};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows(Vec<Vec<f32>>);

impl Rows {
    /// How many images to evaluate at once, which bounds memory.
    pub const BATCH: usize = 32;

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.0.iter().map(Vec::as_slice)
    }

    pub fn into_batches(self) -> impl Iterator<Item = Self> {
        let mut rows = self.into_iter();
        let batches =
            std::iter::repeat_with(move || Self(rows.by_ref().take(Self::BATCH).collect()));
        batches.take_while(|batch| !batch.is_empty())
    }

    pub fn to_logits(&self) -> Result<Vec<Logits>, BadLogits> {
        self.0.iter().cloned().map(Logits::try_from).collect()
    }

    /// Waits for the device, which a browser's GPU does not allow.
    pub(crate) fn read(tensor: Tensor<2>) -> Self {
        Self::from_data(&tensor.into_data())
    }

    pub(crate) fn from_data(data: &TensorData) -> Self {
        let values: Vec<f32> = data.iter().collect();
        values
            .chunks(data.shape()[1])
            .map(<[f32]>::to_vec)
            .collect()
    }

    pub(crate) fn tensor(&self, device: &Device) -> Tensor<2> {
        self.select(&Vec::from_iter(0..self.len()), device)
    }

    pub(crate) fn select(&self, rows: &[usize], device: &Device) -> Tensor<2> {
        let chosen: Vec<&[f32]> = rows.iter().map(|&row| self.0[row].as_slice()).collect();
        let shape = [rows.len(), self.0.first().map_or(0, Vec::len)];
        Tensor::from_data(TensorData::new(chosen.concat(), shape), device)
    }
}

impl FromIterator<Vec<f32>> for Rows {
    fn from_iter<I: IntoIterator<Item = Vec<f32>>>(rows: I) -> Self {
        let rows = Vec::from_iter(rows);
        let is_even = rows.windows(2).all(|pair| pair[0].len() == pair[1].len());
        assert!(is_even, "rows must be equally long");
        Self(rows)
    }
}

impl IntoIterator for Rows {
    type Item = Vec<f32>;
    type IntoIter = std::vec::IntoIter<Vec<f32>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
