//! How unlike the training images an image is: the Mahalanobis distance from its features, scaled to
//! length 1, to the nearest class (Lee et al. 2018; Müller and Hein 2025).

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor, TensorData};
use candor_calibration::novelty::whitening;
use candor_onnx::Value;

use crate::graph::parameter;
use crate::{LabelledExamples, Net, Random, ReadError, Rows};

/// The scatter is added up in f64 once for each batch, so they are large.
const BATCH: usize = 1024;
/// Features count as at least this long, since they are divided by their length.
const SHORTEST: f64 = 1e-12;

/// The score behind "none of these".
#[derive(Module, Debug)]
pub struct Novelty {
    /// `[features, features]`, to multiply rows by.
    whitening: Param<Tensor<2>>,
    /// `[features, classes]`: each class's mean, whitened.
    centres: Param<Tensor<2>>,
}

fn unit(features: Tensor<2>) -> Tensor<2> {
    features.clone() / features.square().sum_dim(1).sqrt().clamp_min(SHORTEST)
}

impl Novelty {
    pub(crate) fn blank(features: usize, classes: usize, device: &Device) -> Self {
        let zeros = |columns| Param::from_tensor(Tensor::zeros([features, columns], device));
        Self {
            whitening: zeros(features),
            centres: zeros(classes),
        }
    }

    pub(crate) fn graph(&self, features: &Value) -> Value {
        let square = |values: &Value| values * values;
        let unit = features / square(features).sum(1).sqrt().max(SHORTEST);
        let (white, centres) = (
            unit.matmul(parameter(&self.whitening)),
            parameter(&self.centres),
        );
        let to_each = square(&centres).sum(0) - white.matmul(centres) * 2.0;
        let nearest = to_each.smallest(1) + square(&white).sum(1);
        (nearest.relu() / self.whitening.dims()[1] as f64).sqrt()
    }

    /// `training` holds the features of one or more images.
    pub fn fit(
        training: &LabelledExamples,
        [features, classes]: [usize; 2],
        device: &Device,
    ) -> Result<Self, ReadError> {
        let labels = training.labels;
        let all = Vec::from_iter(0..labels.len());
        let read = |images| {
            training
                .examples
                .rows(images, None)
                .map(|rows| unit(rows.into_tensor(device)))
        };

        let mut sizes = vec![0.0_f32; classes];
        labels.iter().for_each(|&class| sizes[class] += 1.0);
        let mut means = vec![vec![0.0; features]; classes];
        for images in all.chunks(BATCH) {
            for (&image, row) in images.iter().zip(Rows::read(read(images)?).iter()) {
                let class = labels[image];
                means[class]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(mean, value)| *mean += value / sizes[class]);
            }
        }
        let mut scatter = vec![0.0; features * features];
        for images in all.chunks(BATCH) {
            let own_means = Rows::from_iter(images.iter().map(|&image| &means[labels[image]]));
            let deviations = read(images)? - own_means.into_tensor(device);
            let products = Rows::read(deviations.clone().transpose().matmul(deviations));
            scatter
                .iter_mut()
                .zip(products.iter().flatten())
                .for_each(|(sum, &product)| *sum += f64::from(product));
        }
        let matrix = TensorData::new(whitening(&scatter, labels.len()), [features, features]);
        let matrix = Tensor::<2>::from_data(matrix, device);
        let means = Rows::from_iter(means).into_tensor(device);
        Ok(Self {
            centres: Param::from_tensor(matrix.clone().matmul(means.transpose())),
            whitening: Param::from_tensor(matrix.transpose()),
        })
    }
}

impl Net for Novelty {
    /// One number for each image: the root mean square of its whitened offset, so about 1 for a training image.
    fn forward(&self, features: Tensor<2>, _: Option<&mut Random>) -> Tensor<2> {
        let (white, centres) = (
            unit(features).matmul(self.whitening.val()),
            self.centres.val(),
        );
        let width = white.dims()[1] as f32;
        let to_each = centres.clone().square().sum_dim(0) - white.clone().matmul(centres) * 2.0;
        let nearest = to_each.min_dim(1) + white.square().sum_dim(1);
        (nearest.clamp_min(0.0) / width).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;

    #[test]
    fn it_is_the_distance_to_the_nearest_class_in_units_of_their_spread() -> Result<(), ReadError> {
        // Two classes around the first two axes, each with a spread of 0.6 along the third.
        let rows = Rows::from_iter([
            [8.0, 0.0, 6.0],
            [4.0, 0.0, -3.0],
            [0.0, 0.8, 0.6],
            [0.0, 0.8, -0.6],
        ]);
        let (device, labels) = (&Device::flex(), &[0, 0, 1, 1]);
        let novelty = Novelty::fit(
            &LabelledExamples {
                examples: &rows,
                labels,
            },
            [3, 2],
            device,
        )?
        .rounded(crate::Precision::F16)?;
        // The shrinkage is 3/7, towards a variance of 0.12.
        let (across, along) = (0.12 * 3.0 / 7.0_f32, (0.36 * 4.0 + 0.12 * 3.0) / 7.0);
        let squares = [0.04 / across, 0.04 / across, 0.64 / across + 1.0 / along];
        let found = novelty.apply(
            Rows::from_iter([[5.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]]),
            device,
        );
        for (found, square) in found.iter().zip(squares) {
            assert!(
                (found[0] / (square / 3.0).sqrt() - 1.0).abs() < 5e-3,
                "{found:?} for {square}"
            );
        }
        Ok(())
    }
}
