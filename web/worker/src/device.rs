//! Chooses between WebGPU and the CPU.

use candor_nets::Device;
use candor_protocol::{Backend, CpuReason, Preference};
use wgpu::{DeviceType, Instance, PowerPreference, RequestAdapterOptions};

use crate::Result;

/// Something that runs a network on one device.
pub(crate) trait Runner: Sized {
    type Files: Clone;
    /// A GPU that is this quick with one picture is kept, without the cost of timing the CPU.
    const QUICK_MS: f64;

    async fn load(files: Self::Files, device: &Device) -> Result<Self>;
    /// Does the work for one picture.
    async fn rehearse(&self) -> Result<()>;
}

/// Some browsers read results back from a GPU only ten times a second, so a GPU has to prove that it is the faster.
pub(crate) async fn load<T: Runner>(
    files: T::Files,
    preference: Preference,
) -> Result<(T, Backend)> {
    let wants_the_fastest = preference == Preference::Fastest;
    let (device, backend) = choose(preference).await?;
    if !wants_the_fastest || matches!(backend, Backend::Cpu(_)) {
        return Ok((T::load(files, &device).await?, backend));
    }
    let on_gpu = T::load(files.clone(), &device).await?;
    let gpu_ms = time(&on_gpu).await?;
    if gpu_ms > T::QUICK_MS {
        let on_cpu = T::load(files, &Device::flex()).await?;
        if time(&on_cpu).await? < gpu_ms {
            return Ok((on_cpu, Backend::Cpu(CpuReason::Faster)));
        }
    }
    Ok((on_gpu, backend))
}

/// The quicker of two tries, in milliseconds.
async fn time(runner: &impl Runner) -> Result<f64> {
    let mut quickest = f64::INFINITY;
    for _ in 0..2 {
        let start = js_sys::Date::now();
        runner.rehearse().await?;
        quickest = quickest.min(js_sys::Date::now() - start);
    }
    Ok(quickest)
}

async fn choose(preference: Preference) -> Result<(Device, Backend)> {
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
