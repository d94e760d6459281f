//! Tells the CPU, for which we have kernels of our own, from a GPU.

use burn::tensor::Device;

/// Whether a device is the CPU back end, with or without gradients.
pub fn is_cpu(device: &Device) -> bool {
    *device == Device::flex()
}
