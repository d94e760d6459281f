//! The four metamodels of Schulze et al. Each reads the heads' logits, head after head.

use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};
use candor_bundle::method::Metamodel;
use candor_onnx::Value;

use crate::graph::{linear, parameter};
use crate::random::dropout;
use crate::{Net, Random};

const DROPOUT: f32 = 0.5;

/// A small network that learns to combine the heads.
#[derive(Module, Debug)]
pub enum MetamodelNet {
    Single(Linear),
    Double(DoubleLayer),
    PerClass(LayerPerClass),
}

/// Two linear layers, with ReLU and dropout between them.
#[derive(Module, Debug)]
pub struct DoubleLayer {
    hidden: Linear,
    output: Linear,
    /// So much of the heads' mean logits is added to what the layers give.
    shortcut: Option<f32>,
}

/// For each class, one layer from the heads' logits for that class to one logit.
#[derive(Module, Debug)]
pub struct LayerPerClass {
    /// `[heads, classes]`
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

/// What the four metamodels of a model have in common.
#[derive(Clone, Copy)]
pub struct MetamodelShape {
    pub heads: usize,
    pub classes: usize,
    /// The width of DL's hidden layer. DLL's is twice as wide.
    pub width: usize,
    /// With this, each starts as so much of the heads' mean logits. Otherwise it starts from random weights.
    pub shortcut: Option<f32>,
}

impl MetamodelNet {
    /// An untrained metamodel.
    pub fn new(
        kind: Metamodel,
        shape: MetamodelShape,
        random: &mut Random,
        device: &Device,
    ) -> Self {
        let MetamodelShape {
            heads,
            classes,
            width,
            shortcut,
        } = shape;
        let zero_bias = || Param::from_tensor(Tensor::zeros([classes], device));
        let given = |weight: Tensor<2>| Linear {
            weight: Param::from_tensor(weight),
            bias: Some(zero_bias()),
        };
        let mut double = |width| {
            Self::Double(DoubleLayer {
                hidden: random.linear(heads * classes, width, device),
                output: match shortcut {
                    Some(_) => given(Tensor::zeros([width, classes], device)),
                    None => random.linear(width, classes, device),
                },
                shortcut,
            })
        };
        // One layer can hold the mean in its own weights.
        match (kind, shortcut.map(|share| share / heads as f32)) {
            (Metamodel::Dl, _) => double(width),
            (Metamodel::Dll, _) => double(2 * width),
            (Metamodel::Sl, None) => Self::Single(random.linear(heads * classes, classes, device)),
            (Metamodel::Sl, Some(each)) => Self::Single(given(
                Tensor::eye(classes, device).repeat_dim(0, heads) * each,
            )),
            (Metamodel::Slpc, None) => Self::PerClass(LayerPerClass {
                weight: random.parameter([heads, classes], heads, device),
                bias: random.parameter([classes], heads, device),
            }),
            (Metamodel::Slpc, Some(each)) => Self::PerClass(LayerPerClass {
                weight: Param::from_tensor(Tensor::full([heads, classes], each, device)),
                bias: zero_bias(),
            }),
        }
    }

    pub(crate) fn graph(&self, logits: &Value) -> Value {
        match self {
            Self::Single(layer) => linear(layer, logits),
            Self::Double(layers) => {
                let own = linear(&layers.output, &linear(&layers.hidden, logits).relu());
                let [heads, classes] = layers.heads_and_classes().map(|size| size as i64);
                layers.shortcut.iter().fold(own, |own, &share| {
                    let sum = logits.reshape(&[0, heads, classes]).sum(1);
                    own + sum.reshape(&[0, classes]) * (f64::from(share) / heads as f64)
                })
            }
            Self::PerClass(LayerPerClass { weight, bias }) => {
                let [heads, classes] = weight.dims().map(|size| size as i64);
                let weighted = logits.reshape(&[0, heads, classes]) * parameter(weight);
                weighted.sum(1).reshape(&[0, classes]) + parameter(bias)
            }
        }
    }
}

impl DoubleLayer {
    fn heads_and_classes(&self) -> [usize; 2] {
        let classes = self.output.weight.lazy_shape()[1];
        [self.hidden.weight.lazy_shape()[0] / classes, classes]
    }
}

impl Net for MetamodelNet {
    /// `[images, heads × classes]` → `[images, classes]`
    fn forward(&self, logits: Tensor<2>, training: Option<&mut Random>) -> Tensor<2> {
        match self {
            Self::Single(layer) => layer.forward(logits),
            Self::Double(layers) => {
                let values = relu(layers.hidden.forward(logits.clone()));
                let own = layers.output.forward(dropout(values, DROPOUT, training));
                let ([images, _], [heads, classes]) = (logits.dims(), layers.heads_and_classes());
                layers.shortcut.iter().fold(own, |own, &share| {
                    let sum = logits.clone().reshape([images, heads, classes]).sum_dim(1);
                    own + sum.reshape([images, classes]) * (share / heads as f32)
                })
            }
            Self::PerClass(LayerPerClass { weight, bias }) => {
                let ([images, _], [heads, classes]) = (logits.dims(), weight.dims());
                let weighted = logits.reshape([images, heads, classes]) * weight.val().unsqueeze();
                weighted.sum_dim(1).reshape([images, classes]) + bias.val().unsqueeze()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

    #[test]
    fn parameter_counts_follow_the_papers_shapes() {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let shape = MetamodelShape {
            heads: 5,
            classes: 100,
            width: 250,
            shortcut: None,
        };
        let count = |kind| MetamodelNet::new(kind, shape, random, device).num_params();
        let expected = [
            501 * 100,
            501 * 250 + 251 * 100,
            501 * 500 + 501 * 100,
            6 * 100,
        ];
        assert_eq!(Metamodel::ALL.map(count), expected);
    }

    #[test]
    fn with_a_shortcut_each_starts_as_that_share_of_the_mean_logits() {
        let (random, device) = (&mut Random::new(0, "test"), &Device::flex());
        let shape = MetamodelShape {
            heads: 2,
            classes: 3,
            width: 1,
            shortcut: Some(0.5),
        };
        for kind in Metamodel::ALL {
            let two_heads = Tensor::from_floats([[1.0, -2.0, 3.0, 7.0, -10.0, 1.0]], device);
            let logits =
                MetamodelNet::new(kind, shape, random, device).forward(two_heads, Some(random));
            assert_eq!(
                Rows::read(logits),
                Rows::from_iter([[2.0, -3.0, 1.0]]),
                "{kind:?}"
            );
        }
    }

    #[test]
    fn a_layer_per_class_reads_only_its_own_class() {
        let device = &Device::flex();
        let net = MetamodelNet::PerClass(LayerPerClass {
            weight: Param::from_data([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]], device),
            bias: Param::from_data([0.5, 0.25, 0.0], device),
        });
        let two_heads = Tensor::from_floats([[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]], device);
        let expected = Rows::from_iter([vec![41.5, 104.25, 189.0]]);
        assert_eq!(Rows::read(net.forward(two_heads, None)), expected);
    }
}
