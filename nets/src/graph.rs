//! What the networks have in common when they describe themselves in ONNX's operators.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Tensor, f16};
use candor_kernels::int8::{expand, quantise};
use candor_onnx::{Element, Value};

use crate::rows::values_of;

/// The twin of [`Outputs`](candor_bundle::outputs::Outputs), with one row for each image.
pub struct OutputValues {
    /// Each member's logits.
    pub members: Vec<Value>,
    pub novelty: Value,
    pub heads: Vec<Value>,
    pub metamodels: Vec<Value>,
    pub mc_dropout: Option<Value>,
}

/// Weights in the smallest type that holds them exactly. A runtime widens them once, as it loads the file.
///
/// `DequantizeLinear` would invite it to round the activations too, which changes confidences.
pub(crate) fn weights(shape: &[usize], values: &[f32]) -> Value {
    if let [rows, _, ..] = *shape {
        let (scales, steps) = quantise(values, rows);
        if expand(&scales, &steps) == values {
            let mut each_row = vec![1; shape.len()];
            each_row[0] = rows;
            return Value::constant(shape, &steps).cast(Element::F32)
                * Value::constant(&each_row, &scales);
        }
    }
    let halves = Vec::from_iter(values.iter().copied().map(f16::from_f32));
    match halves
        .iter()
        .zip(values)
        .all(|(half, &value)| half.to_f32() == value)
    {
        true => Value::constant(shape, &halves).cast(Element::F32),
        false => Value::constant(shape, values),
    }
}

pub(crate) fn tensor<const D: usize>(tensor: Tensor<D>) -> Value {
    weights(&tensor.dims(), &values_of(tensor))
}

pub(crate) fn parameter<const D: usize>(parameter: &Param<Tensor<D>>) -> Value {
    tensor(parameter.val())
}

pub(crate) fn linear(layer: &Linear, rows: &Value) -> Value {
    let product = rows.matmul(parameter(&layer.weight));
    layer
        .bias
        .iter()
        .fold(product, |sum, bias| sum + parameter(bias))
}
