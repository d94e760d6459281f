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
}

/// For each class, one layer from the heads' logits for that class to one logit.
#[derive(Module, Debug)]
pub struct LayerPerClass {
    /// `[heads, classes]`
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

impl MetamodelNet {
    /// `width` is that of DL's hidden layer. DLL's is twice as wide.
    pub fn new(
        kind: Metamodel,
        [heads, classes]: [usize; 2],
        width: usize,
        random: &mut Random,
        device: &Device,
    ) -> Self {
        let mut double = |width| {
            Self::Double(DoubleLayer {
                hidden: random.linear(heads * classes, width, device),
                output: random.linear(width, classes, device),
            })
        };
        match kind {
            Metamodel::Dl => double(width),
            Metamodel::Dll => double(2 * width),
            Metamodel::Sl => Self::Single(random.linear(heads * classes, classes, device)),
            Metamodel::Slpc => Self::PerClass(LayerPerClass {
                weight: random.parameter([heads, classes], heads, device),
                bias: random.parameter([classes], heads, device),
            }),
        }
    }
    pub(crate) fn graph(&self, logits: &Value) -> Value {
        match self {
            Self::Single(layer) => linear(layer, logits),
            Self::Double(DoubleLayer { hidden, output }) => {
                linear(output, &linear(hidden, logits).relu())
            }
            Self::PerClass(LayerPerClass { weight, bias }) => {
                let [heads, classes] = weight.dims().map(|size| size as i64);
                let weighted = logits.reshape(&[0, heads, classes]) * parameter(weight);
                weighted.sum(1).reshape(&[0, classes]) + parameter(bias)
            }
        }
    }
}

impl Net for MetamodelNet {
    /// `[images, heads × classes]` → `[images, classes]`
    fn forward(&self, logits: Tensor<2>, training: Option<&mut Random>) -> Tensor<2> {
        match self {
            Self::Single(layer) => layer.forward(logits),
            Self::Double(DoubleLayer { hidden, output }) => {
                let values = relu(hidden.forward(logits));
                output.forward(dropout(values, DROPOUT, training))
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
        let count = |kind| MetamodelNet::new(kind, [5, 100], 250, random, device).num_params();
        let expected = [
            501 * 100,
            501 * 250 + 251 * 100,
            501 * 500 + 501 * 100,
            6 * 100,
        ];
        assert_eq!(Metamodel::ALL.map(count), expected);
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
