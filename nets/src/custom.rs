//! Puts an operation on slices into the CPU back end's autodiff, through Burn's extension mechanism.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex, TensorMetadata};
use burn::tensor::{Shape, Tensor, TensorData};

/// A tensor on the CPU's training device.
pub(crate) struct Input(FloatTensor<Autodiff<Flex>>);

impl<const D: usize> From<Tensor<D>> for Input {
    fn from(tensor: Tensor<D>) -> Self {
        let primitive = tensor.try_into_primitive::<Autodiff<Flex>>();
        Self(primitive.expect("it is in training on the CPU"))
    }
}

impl Input {
    pub(crate) fn values(&self) -> Values {
        Values(self.0.primitive().to_contiguous())
    }
}

/// A tensor's numbers in order. A clone shares them.
#[derive(Clone)]
pub(crate) struct Values(FlexTensor);

impl Values {
    pub(crate) fn new(values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }
}

impl Deref for Values {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("they are contiguous f32")
    }
}

/// `gradients` gets the output's gradient and which inputs need theirs, and gives at least those.
pub(crate) fn differentiable<const N: usize, const D: usize>(
    inputs: [Input; N],
    output: Values,
    gradients: impl Fn(&[f32], [bool; N]) -> [Vec<f32>; N] + Send + Sync + 'static,
) -> Tensor<D> {
    let shapes = inputs.each_ref().map(|input| input.0.primitive().shape());
    let nodes = inputs.map(|input| input.0.into_parts().1);
    let step = Custom {
        gradients: Arc::new(gradients),
        shapes,
    };
    let output = match step
        .prepare::<NoCheckpointing>(nodes)
        .compute_bound()
        .stateful()
    {
        OpsKind::Tracked(prepared) => prepared.finish((), output.0),
        OpsKind::UnTracked(prepared) => prepared.finish(output.0),
    };
    Tensor::from_primitive::<Autodiff<Flex>>(output)
}

type GradientsOf<const N: usize> = dyn Fn(&[f32], [bool; N]) -> [Vec<f32>; N] + Send + Sync;

struct Custom<const N: usize> {
    gradients: Arc<GradientsOf<N>>,
    shapes: [Shape; N],
}

impl<const N: usize> Backward<Flex, N> for Custom<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, all: &mut Gradients, _: &mut Checkpointer) {
        let of_output = Values(all.consume::<Flex>(&ops.node).to_contiguous());
        let found = (self.gradients)(&of_output, ops.parents.each_ref().map(Option::is_some));
        for ((parent, gradient), shape) in ops.parents.into_iter().zip(found).zip(self.shapes) {
            if let Some(parent) = parent {
                all.register::<Flex>(parent.id, Values::new(gradient, shape).0);
            }
        }
    }
}

impl<const N: usize> fmt::Debug for Custom<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Custom").field(&self.shapes).finish()
    }
}
