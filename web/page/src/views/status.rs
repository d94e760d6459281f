//! How far loading has come, which back end runs, and why the model cannot.

use candor_protocol::{Backend, CpuReason};
use leptos::prelude::*;

use crate::state::{State, Status};

#[component]
pub(super) fn StatusLine(state: State) -> impl IntoView {
    let line = move || {
        match state.status.get() {
        Status::Downloading { total: 0, .. } => busy("Looking for the model…"),
        Status::Downloading { received, total } => view! {
            <label>
                {format!("Downloading the model: {:.0} of {:.0} MB", received as f64 / 1e6, total as f64 / 1e6)}
                <progress value=received max=total></progress>
            </label>
        }
        .into_any(),
        Status::Starting => busy("Starting the model and checking its answers…"),
        Status::Ready(backend) => running_on(&backend).into_any(),
        Status::Failed(_) => ().into_any(),
    }
    };
    view! { <div class="status">{line}</div> }
}

fn busy(task: &'static str) -> AnyView {
    view! { <label>{task} <progress></progress></label> }.into_any()
}

fn running_on(backend: &Backend) -> impl IntoView + use<> {
    let (id, name) = match backend {
        Backend::WebGpu { .. } => ("webgpu", "WebGPU"),
        Backend::Cpu(_) => ("cpu", "the CPU"),
    };
    let why = match backend {
        Backend::WebGpu { software: false } => "It passed the start-up check.".to_owned(),
        Backend::WebGpu { software: true } => {
            "It is emulated in software here, so it is slow.".to_owned()
        }
        Backend::Cpu(CpuReason::Requested) => "The page's address asks for it.".to_owned(),
        Backend::Cpu(CpuReason::NoWebGpu) => "This browser offers no WebGPU.".to_owned(),
        Backend::Cpu(CpuReason::SoftwareOnly) => {
            "WebGPU is only emulated here, which is slower.".to_owned()
        }
        Backend::Cpu(CpuReason::WebGpuFailed(cause)) => format!("WebGPU failed: {cause}"),
    };
    view! {
        <p data-testid="backend" data-backend=id role="status">
            <b>"Running on " {name} ". "</b>
            <span class="note why" title=why.clone()>{why.clone()}</span>
        </p>
    }
}

#[component]
pub(super) fn Problem(state: State) -> impl IntoView {
    let reload = |_| window().location().reload().unwrap_or_default();
    move || match state.status.get() {
        Status::Failed(cause) => Some(view! {
            <div class="error" data-testid="error" role="alert">
                <p><b>"The model could not be loaded. "</b> {cause} "."</p>
                <p>"If reloading does not help, the site's owner needs to train or publish the model again."</p>
                <button on:click=reload>"Reload"</button>
            </div>
        }),
        _ => None,
    }
}
