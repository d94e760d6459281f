//! Finds a GPU to train on, and checks it. The Cargo features `gpu` and `cuda` add the back ends.

pub(crate) mod trial;

use burn::tensor::Device;

pub use trial::{Agreement, Trial, Workload};

/// Whether this build has a back end for a GPU.
pub const IS_BUILT_IN: bool = cfg!(any(feature = "gpu", feature = "cuda"));

/// A GPU that can be trained on.
pub struct Gpu {
    pub device: Device,
    pub name: String,
    /// It runs on the processor, more slowly than the CPU back end does.
    pub is_software: bool,
    /// It has units for f16 matrix products, such as NVIDIA's tensor cores.
    has_matrix_units: bool,
}

/// Prefers CUDA. Call it at most once.
pub fn find() -> Option<Gpu> {
    let gpu: Option<Gpu> = None;
    #[cfg(feature = "cuda")]
    let gpu = gpu.or_else(cuda);
    #[cfg(feature = "gpu")]
    let gpu = gpu.or_else(wgpu);
    gpu
}

#[cfg(feature = "cuda")]
fn cuda() -> Option<Gpu> {
    let device = Device::enumerate(burn::tensor::DeviceType::Cuda)
        .into_iter()
        .next()?;
    let name = format!("{}, through CUDA", device.identity()?.name);
    Some(Gpu {
        has_matrix_units: has_matrix_units(&device),
        device,
        name,
        is_software: false,
    })
}

#[cfg(feature = "gpu")]
fn wgpu() -> Option<Gpu> {
    let (device, setup) = Device::wgpu_options().init_with_setup().ok()?;
    let adapter = setup.adapter.get_info();
    Some(Gpu {
        has_matrix_units: has_matrix_units(&device),
        device,
        name: format!("{}, through wgpu", adapter.name),
        // By name, because Burn does not export wgpu's types.
        is_software: format!("{:?}", adapter.device_type) == "Cpu",
    })
}

#[cfg(any(feature = "gpu", feature = "cuda"))]
fn has_matrix_units(device: &Device) -> bool {
    use burn::backend::{Backend, DTypeUsage, Dispatch};
    use burn::tensor::DType;

    let usage = Dispatch::dtype_usage(device.as_dispatch(), DType::F16);
    device.supports_dtype(DType::F16) && usage.contains(DTypeUsage::Accelerated)
}
