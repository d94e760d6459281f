//! Trains convolutions in f16, which is all that a GPU's matrix units take. Weights, norms and every answer stay in f32.

mod convolution;

use std::sync::atomic::{AtomicBool, Ordering};

use burn::nn::conv::Conv2d;
use burn::tensor::{Device, FloatDType, Tensor, f16};

use crate::device::is_cpu;

/// The loss is multiplied by this, so that small gradients do not round to 0.
const LOSS_SCALE: f32 = 128.0;

/// A process has one GPU, and the start-up check decides for it.
static IS_ON: AtomicBool = AtomicBool::new(false);

pub(crate) fn switch(on: bool) {
    IS_ON.store(on, Ordering::Relaxed);
}

pub(crate) fn is_on(device: &Device) -> bool {
    IS_ON.load(Ordering::Relaxed) && !is_cpu(device)
}

/// A convolution without bias, as the backbones have in training.
pub(crate) fn convolve(conv: &Conv2d, maps: Tensor<4>) -> Tensor<4> {
    let inputs = [maps, conv.weight.val()];
    convolution::convolve(inputs, conv.stride[0], FloatDType::F16)
}

/// The loss to take gradients of.
pub(crate) fn scaled(loss: Tensor<1>) -> Tensor<1> {
    match is_on(&loss.device()) {
        true => loss * LOSS_SCALE,
        false => loss,
    }
}

/// The true gradient, from that of the scaled loss. One that overflowed is clipped.
pub(crate) fn unscaled<const D: usize>(gradient: Tensor<D>) -> Tensor<D> {
    let most = f16::MAX.to_f32();
    match is_on(&gradient.device()) {
        true => gradient.clamp(-most, most) / LOSS_SCALE,
        false => gradient,
    }
}
