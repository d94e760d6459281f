//! Chooses between WebGPU and the CPU.

use candor_nets::Device;
use candor_protocol::{Backend, CpuReason, Preference};
use wgpu::{DeviceType, Instance, PowerPreference, RequestAdapterOptions};

use crate::Result;

pub(crate) async fn choose(preference: Preference) -> Result<(Device, Backend)> {
    let cpu = |reason| Ok((Device::flex(), Backend::Cpu(reason)));
    if let Preference::Cpu(reason) = preference {
        return cpu(reason);
    }
    let Some(kind) = adapter_kind().await else {
        return cpu(CpuReason::NoWebGpu);
    };
    // A GPU imitated in software is many times slower than our CPU back end.
    let software = kind == DeviceType::Cpu;
    if software && preference == Preference::Fastest {
        return cpu(CpuReason::SoftwareOnly);
    }
    Ok((
        Device::wgpu_options().init_async().await?,
        Backend::WebGpu { software },
    ))
}

/// The kind of the adapter that Burn would pick.
async fn adapter_kind() -> Option<DeviceType> {
    if !wgpu::util::is_browser_webgpu_supported().await {
        return None;
    }
    let options = RequestAdapterOptions {
        power_preference: PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = Instance::default().request_adapter(&options).await.ok()?;
    Some(adapter.get_info().device_type)
}
