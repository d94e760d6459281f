//! Heads: small classifiers on the frozen backbone's features.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::activation::{relu, softmax};
use burn::tensor::{Device, Tensor};
use candor_onnx::Value;

use crate::graph::linear;
use crate::random::dropout;
use crate::{Net, Random, Targets};

/// Linear layers with ReLU between them, and dropout before each.
#[derive(Module, Debug)]
pub struct Head {
    layers: Vec<Linear>,
    dropout: f32,
}

impl Head {
    /// A head with random weights. `hidden` holds the widths of its hidden layers.
    pub fn new(
        [features, classes]: [usize; 2],
        hidden: &[usize],
        dropout: f32,
        random: &mut Random,
        device: &Device,
    ) -> Self {
        let widths = [&[features], hidden, &[classes]].concat();
        let layers = widths
            .windows(2)
            .map(|pair| random.linear(pair[0], pair[1], device));
        Self {
            layers: layers.collect(),
            dropout,
        }
    }

    pub(crate) fn graph(&self, features: &Value) -> Value {
        let first = linear(&self.layers[0], features);
        self.layers[1..]
            .iter()
            .fold(first, |values, layer| linear(layer, &values.relu()))
    }
}

impl Net for Head {
    /// `[images, features]` → `[images, classes]`
    fn forward(&self, features: Tensor<2>, mut training: Option<&mut Random>) -> Tensor<2> {
        self.layers
            .iter()
            .enumerate()
            .fold(features, |values, (depth, layer)| {
                let values = if depth == 0 { values } else { relu(values) };
                layer.forward(dropout(values, self.dropout, training.as_deref_mut()))
            })
    }
}

/// What a metamodel reads: the logits of all the heads, side by side.
impl Net for Vec<Head> {
    fn forward(&self, features: Tensor<2>, training: Option<&mut Random>) -> Tensor<2> {
        Tensor::cat(each(self, &features, training), 1)
    }
}

/// Heads that train together, by negative correlation learning (Liu and Yao 1999).
#[derive(Module, Debug)]
pub struct Committee {
    pub heads: Vec<Head>,
    /// What a head gains for each unit of squared distance from the heads' mean probabilities.
    pub reward: f32,
}

impl Net for Committee {
    fn forward(&self, features: Tensor<2>, training: Option<&mut Random>) -> Tensor<2> {
        self.heads.forward(features, training)
    }

    /// A sum over heads, so that each gets the gradient that it would alone, less the reward's.
    fn loss(
        &self,
        features: Tensor<2>,
        targets: &Targets,
        training: Option<&mut Random>,
    ) -> Tensor<1> {
        let logits = each(&self.heads, &features, training);
        let probabilities = softmax(Tensor::stack::<3>(logits.clone(), 0), 2);
        let distances = (probabilities.clone() - probabilities.mean_dim(0))
            .square()
            .sum();
        let errors = logits.into_iter().map(|head| targets.loss(head));
        Tensor::cat(errors.collect(), 0).sum()
            - distances * (self.reward / features.dims()[0] as f32)
    }
}

fn each(heads: &[Head], features: &Tensor<2>, mut training: Option<&mut Random>) -> Vec<Tensor<2>> {
    let logits = |head: &Head| head.forward(features.clone(), training.as_deref_mut());
    heads.iter().map(logits).collect()
}

#[cfg(test)]
mod tests {
    use burn::module::Param;

    use super::*;
    use crate::{Loss, Rows};

    fn head(layers: &[[[f32; 2]; 2]]) -> Head {
        let layer = |&weight| Linear {
            weight: Param::from_data(weight, &Device::flex()),
            bias: None,
        };
        Head {
            layers: layers.iter().map(layer).collect(),
            dropout: 0.5,
        }
    }

    #[test]
    fn only_hidden_layers_are_rectified_and_only_training_drops() {
        let head = head(&[[[-1.0, 2.0], [0.0, 0.0]], [[5.0, 5.0], [-3.0, 1.0]]]);
        let (features, device) = (Rows::from_iter([[-1.0, 0.0], [1.0, 0.0]]), &Device::flex());
        let expected = Rows::from_iter([[5.0, 5.0], [-6.0, 2.0]]);
        assert_eq!(head.apply(features.clone(), device), expected);
        let dropped = head.forward(
            features.into_tensor(device),
            Some(&mut Random::new(0, "test")),
        );
        assert_ne!(Rows::read(dropped), expected);
    }

    #[test]
    fn a_committee_is_rewarded_for_its_distance_from_the_mean() {
        // The heads say 3/4 and 1/4, so each is 2 × (1/4)² from their mean.
        let odds = 3_f32.ln();
        let heads = vec![
            head(&[[[odds, 0.0], [0.0, 0.0]]]),
            head(&[[[0.0, odds], [0.0, 0.0]]]),
        ];
        let device = &Device::flex();
        let rows = Rows::from_iter([[1.0, 0.0]; 3]);
        let (features, targets) = Loss::CROSS_ENTROPY.prepare(rows, vec![0; 3], None, device);
        let loss = Committee { heads, reward: 0.5 }.loss(features, &targets, None);
        let expected = -(0.75_f32.ln() + 0.25_f32.ln()) - 0.5 * 0.25;
        assert!((loss.into_scalar::<f32>() - expected).abs() < 1e-6);
    }
}
