//! Our own source of randomness.
//!
//! Burn's CPU generator is shared by the whole process and drawn from lazily,
//! so it would make a network depend on whatever ran before it.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor, TensorData};
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Beta;
use sha2::{Digest, Sha256};

/// A stream of random numbers that depends only on a seed and on what it is for.
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream for this seed and purpose.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key = Sha256::new_with_prefix(seed.to_le_bytes()).chain_update(purpose);
        Self(ChaCha8Rng::from_seed(key.finalize().into()))
    }

    /// A number from 0 up to 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// As many positions as there are weights, drawn with replacement and in proportion to them.
    pub fn resample(&mut self, weights: &[f64]) -> Vec<usize> {
        let positions = WeightedIndex::new(weights).expect("the weights are positive");
        (&mut self.0)
            .sample_iter(positions)
            .take(weights.len())
            .collect()
    }

    /// A draw from Beta(α, α), where α is positive.
    pub(crate) fn beta(&mut self, alpha: f64) -> f64 {
        self.0
            .sample(Beta::new(alpha, alpha).expect("α is positive"))
    }

    /// How much of the stream has been used.
    pub(crate) fn position(&self) -> u64 {
        self.0.get_word_pos() as u64
    }

    pub(crate) fn seek(&mut self, position: u64) {
        self.0.set_word_pos(position.into());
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

/// In training, zeroes each value with probability `rate`, and scales the rest to keep the mean.
pub(crate) fn dropout(values: Tensor<2>, rate: f32, training: Option<&mut Random>) -> Tensor<2> {
    let Some(random) = training.filter(|_| rate > 0.0) else {
        return values;
    };
    let keep = |rng: &mut ChaCha8Rng| f32::from(rng.random::<f32>() >= rate) / (1.0 - rate);
    let mask = random.tensor(values.dims(), &values.device(), keep);
    values * mask
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

    #[test]
    fn resampling_follows_the_weights() {
        let weights = [vec![1.0; 5000], vec![3.0; 5000]].concat();
        let drawn = Random::new(0, "test").resample(&weights);
        let light = drawn.iter().filter(|&&position| position < 5000).count();
        assert!(
            drawn.len() == 10_000 && (2300..2700).contains(&light),
            "{light}"
        );
    }

    #[test]
    fn dropout_drops_its_share_and_keeps_the_mean() {
        let ones = Tensor::ones([100, 100], &Device::flex());
        let kept = Rows::read(dropout(ones, 0.25, Some(&mut Random::new(0, "test"))));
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
