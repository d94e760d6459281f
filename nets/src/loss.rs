//! What a fit lowers: the cross-entropy, and three common changes to it that are said to help calibration.

use burn::nn::loss::CrossEntropyLossConfig;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Int, Tensor, TensorData};
use serde::Serialize;

use crate::{Random, Rows};

/// The loss that a network trains on. With each field at 0, it is the cross-entropy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Loss {
    /// The share of each label that is spread over all classes (Szegedy et al. 2016).
    pub label_smoothing: f64,
    /// Focal loss weighs a class's term by (1 − p) to this power (Lin et al. 2017).
    pub focal_gamma: f64,
    /// Mixup blends pairs of rows, and their labels, by a share drawn from Beta(α, α) (Zhang et al. 2018).
    pub mixup_alpha: f64,
}

impl Loss {
    pub const CROSS_ENTROPY: Self = Self {
        label_smoothing: 0.0,
        focal_gamma: 0.0,
        mixup_alpha: 0.0,
    };

    /// A batch's input, and what its logits are held to. Only training mixes, and `training` draws the share.
    pub(crate) fn prepare(
        self,
        rows: Rows,
        labels: Vec<usize>,
        training: Option<&mut Random>,
        device: &Device,
    ) -> (Tensor<2>, Targets) {
        let mixing = training.filter(|_| self.mixup_alpha > 0.0);
        let own_share = mixing.map(|random| random.beta(self.mixup_alpha) as f32);
        let rows = rows.into_tensor(device);
        let targets = Targets {
            labels,
            own_share: own_share.unwrap_or(1.0),
            loss: self,
        };
        match own_share {
            // The batch is in random order, so its reverse gives each row a random partner.
            Some(share) => (
                rows.clone() * share + rows.flip([0]) * (1.0 - share),
                targets,
            ),
            None => (rows, targets),
        }
    }
}

/// A batch's true classes, and how logits are compared with them.
pub struct Targets {
    labels: Vec<usize>,
    /// The rest of each label is that of the row at the mirrored position.
    own_share: f32,
    loss: Loss,
}

impl Targets {
    /// The mean loss of one row of logits for each label.
    pub(crate) fn loss(&self, logits: Tensor<2>) -> Tensor<1> {
        let ([images, classes], device) = (logits.dims(), &logits.device());
        if self.loss == Loss::CROSS_ENTROPY {
            let labels = self.labels.iter().map(|&label| label as i32).collect();
            let labels = TensorData::new::<i32, _>(labels, [images]);
            return (CrossEntropyLossConfig::new().init(device))
                .forward(logits, Tensor::<1, Int>::from_data(labels, device));
        }
        let mut terms = log_softmax(logits, 1);
        if self.loss.focal_gamma > 0.0 {
            // At 0, a power below 1 has no finite gradient.
            let doubt = (-terms.clone().exp() + 1.0).clamp_min(f32::EPSILON);
            terms = terms * doubt.powf_scalar(self.loss.focal_gamma);
        }
        (terms * self.distributions(classes).into_tensor(device)).sum() / -(images as f32)
    }

    fn distributions(&self, classes: usize) -> Rows {
        let smoothing = self.loss.label_smoothing as f32;
        let row = |(&own, &partner): (&usize, &usize)| {
            let mut row = vec![smoothing / classes as f32; classes];
            row[own] += (1.0 - smoothing) * self.own_share;
            row[partner] += (1.0 - smoothing) * (1.0 - self.own_share);
            row
        };
        let pairs = self.labels.iter().zip(self.labels.iter().rev());
        pairs.map(row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LABELS: [usize; 2] = [0, 2];
    const PROBABILITIES: [[f32; 3]; 2] = [[0.5, 0.25, 0.25], [0.1, 0.7, 0.2]];

    fn of(loss: Loss, own_share: f32, logits: Tensor<2>) -> Tensor<1> {
        let labels = LABELS.to_vec();
        let targets = Targets {
            labels,
            own_share,
            loss,
        };
        targets.loss(logits)
    }

    #[test]
    fn each_loss_follows_its_formula() {
        let nll = |probability: f32| -probability.ln();
        let plain = (nll(0.5) + nll(0.2)) / 2.0;
        let uniform = PROBABILITIES.as_flattened().iter().copied().map(nll);
        let mirrored = (nll(0.25) + nll(0.1)) / 2.0;
        for ([label_smoothing, focal_gamma, mixup_alpha], own_share, expected) in [
            ([0.0; 3], 1.0, plain),
            (
                [0.1, 0.0, 0.0],
                1.0,
                0.9 * plain + uniform.sum::<f32>() / 60.0,
            ),
            (
                [0.0, 2.0, 0.0],
                1.0,
                (0.25 * nll(0.5) + 0.64 * nll(0.2)) / 2.0,
            ),
            ([0.0, 0.0, 0.2], 0.75, 0.75 * plain + 0.25 * mirrored),
        ] {
            let loss = Loss {
                label_smoothing,
                focal_gamma,
                mixup_alpha,
            };
            let logits = Tensor::from_floats(PROBABILITIES, &Device::flex()).log() + 3.0;
            let found: f32 = of(loss, own_share, logits).into_scalar();
            assert!((found - expected).abs() < 1e-6, "{loss:?}: {found}");
        }
    }

    #[test]
    fn focal_loss_has_a_gradient_where_the_network_is_certain() {
        let loss = Loss {
            focal_gamma: 0.5,
            ..Loss::CROSS_ENTROPY
        };
        let certain = [[200.0, 0.0, 0.0], [200.0, 0.0, 0.0]];
        let logits = Tensor::from_floats(certain, &Device::flex().autodiff()).require_grad();
        let gradients = of(loss, 1.0, logits.clone()).backward();
        let found = Rows::read(logits.grad(&gradients).expect("they were tracked"));
        assert_eq!(found, Rows::from_iter([[0.0; 3], [0.5, 0.0, -0.5]]));
    }

    #[test]
    fn mixup_blends_rows_and_labels_alike_and_only_in_training() {
        let loss = Loss {
            mixup_alpha: 1.0,
            ..Loss::CROSS_ENTROPY
        };
        let one_hot = Rows::from_iter([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
        let prepare = |training: Option<&mut Random>| {
            let (rows, targets) =
                loss.prepare(one_hot.clone(), LABELS.to_vec(), training, &Device::flex());
            (Rows::read(rows), targets.distributions(3))
        };
        let (rows, labels) = prepare(Some(&mut Random::new(0, "test")));
        assert!(rows == labels && rows != one_hot, "{rows:?}, {labels:?}");
        assert_eq!(prepare(None), (one_hot.clone(), one_hot.clone()));
    }
}
