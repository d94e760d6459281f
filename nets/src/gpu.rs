//! Finds a GPU to train on. The Cargo features `gpu` and `cuda` add the back ends.

use burn::tensor::Device;

/// Whether this build has a back end for a GPU.
pub const IS_BUILT_IN: bool = cfg!(any(feature = "gpu", feature = "cuda"));

/// A GPU that can be trained on.
pub struct Gpu {
    pub device: Device,
    pub name: String,
    /// It runs on the processor, more slowly than the CPU back end does.
    pub is_software: bool,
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
        device,
        name: format!("{}, through wgpu", adapter.name),
        // By name, because Burn does not export wgpu's types.
        is_software: format!("{:?}", adapter.device_type) == "Cpu",
    })
}
