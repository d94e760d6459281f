//! Our own source of randomness.
//!
//! Burn's CPU generator is shared by the whole process and drawn from lazily,
//! so it would make a network depend on whatever ran before it.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor, TensorData};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// A stream of random numbers that depends only on a seed and on what it is for.
pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key = Sha256::new_with_prefix(seed.to_le_bytes()).chain_update(purpose);
        Self(ChaCha8Rng::from_seed(key.finalize().into()))
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }

    /// A layer initialised as PyTorch does it.
    pub(crate) fn linear(&mut self, inputs: usize, outputs: usize, device: &Device) -> Linear {
        Linear {
            weight: self.parameter([inputs, outputs], inputs, device),
            bias: Some(self.parameter([outputs], inputs, device)),
        }
    }

    /// Uniform within ±1 / √`fan_in`.
    pub(crate) fn parameter<const D: usize>(
        &mut self,
        shape: [usize; D],
        fan_in: usize,
        device: &Device,
    ) -> Param<Tensor<D>> {
        let bound = (fan_in as f32).sqrt().recip();
        Param::from_tensor(self.tensor(shape, device, |rng| rng.random_range(-bound..bound)))
    }

    /// Zeroes each value with probability `rate`, and scales the rest to keep the mean.
    pub(crate) fn dropout(&mut self, values: Tensor<2>, rate: f32) -> Tensor<2> {
        let keep = |rng: &mut ChaCha8Rng| f32::from(rng.random::<f32>() >= rate) / (1.0 - rate);
        let mask = self.tensor(values.dims(), &values.device(), keep);
        values * mask
    }

    fn tensor<const D: usize>(
        &mut self,
        shape: [usize; D],
        device: &Device,
        draw: impl Fn(&mut ChaCha8Rng) -> f32,
    ) -> Tensor<D> {
        let values = (0..shape.iter().product()).map(|_| draw(&mut self.0));
        Tensor::from_data(TensorData::new(values.collect(), shape), device)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

    #[test]
    fn dropout_drops_its_share_and_keeps_the_mean() {
        let ones = Tensor::ones([100, 100], &Device::flex());
        let kept = Rows::read(Random::new(0, "test").dropout(ones, 0.25));
        let values: Vec<f32> = kept.iter().flatten().copied().collect();
        let zeros = values.iter().filter(|&&value| value == 0.0).count();
        assert!((2300..2700).contains(&zeros), "{zeros} of 10,000 dropped");
        assert!(
            values
                .iter()
                .all(|&value| value == 0.0 || value == 4.0 / 3.0)
        );
    }
}
