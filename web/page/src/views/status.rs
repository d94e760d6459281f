//! How far loading has come, which back end runs, and what is switched off.

use candor_protocol::{Backend, CpuReason};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::widgets::busy;
use crate::browser::offline;
use crate::library::{Library, Origin};
use crate::model::{LiveModel, Status};

/// Also starts loading the model, for a view that will need it.
pub(super) fn model(model: LiveModel, library: Library) -> AnyView {
    model.wake();
    let line = move || match model.status.get() {
        Status::Asleep => busy("Looking for the model…"),
        Status::Downloading { received, total } => downloading("the model", received, total),
        Status::Starting => busy("Starting the model and checking its answers…"),
        Status::Ready(backend) => running_on(&backend).into_any(),
        Status::Failed(cause) => problem(&cause, library.origin()),
    };
    view! { <div class="status note">{line}</div> }.into_any()
}

/// What has become of the later members, while they are not ready.
pub(super) fn second(model: LiveModel) -> AnyView {
    let failure = Memo::new(move |_| match model.second.get() {
        Status::Failed(cause) => Some(cause),
        _ => None,
    });
    let progress = move || match model.second.get() {
        Status::Downloading { received, total } => {
            Some(downloading("the stronger network", received, total))
        }
        Status::Starting => Some(busy("Starting the stronger network…")),
        _ => None,
    };
    let failed = move |cause: String| {
        view! {
            <p data-testid="second-failed" role="alert" title=cause>
                "The stronger network could not be loaded. Check your connection."
                <button class="link" data-testid="second-retry" on:click=move |_| model.load_second()>"Try again"</button>
            </p>
        }
    };
    view! { <div class="note">{progress} {move || failure.get().map(failed)}</div> }.into_any()
}

fn downloading(what: &str, received: u64, total: u64) -> AnyView {
    let [so_far, all] = [received, total].map(|bytes| bytes as f64 / 1e6);
    view! {
        <label class="busy">
            {format!("Downloading {what}: {so_far:.0} of {all:.0} MB")}
            <progress value=received max=total></progress>
        </label>
    }
    .into_any()
}

fn running_on(backend: &Backend) -> impl IntoView + use<> {
    let (id, name) = match backend {
        Backend::WebGpu { .. } => ("webgpu", "WebGPU"),
        Backend::Cpu(_) => ("cpu", "the CPU"),
    };
    let why = match backend {
        Backend::WebGpu { software: false } => "It passed the start-up check.",
        Backend::WebGpu { software: true } => "It is emulated in software here, so it is slow.",
        Backend::Cpu(CpuReason::Requested) => "The page's address asks for it.",
        Backend::Cpu(CpuReason::NoWebGpu) if !window().is_secure_context() => "WebGPU needs HTTPS.",
        Backend::Cpu(CpuReason::NoWebGpu) => "This browser offers no WebGPU.",
        Backend::Cpu(CpuReason::SoftwareOnly) => "WebGPU is only emulated here, which is slower.",
        Backend::Cpu(CpuReason::WebGpuFailed(cause)) => &format!("WebGPU failed: {cause}"),
    };
    view! { <p data-testid="backend" data-backend=id role="status">{format!("Running on {name}. {why}")}</p> }
}

pub(super) fn problem(cause: &str, origin: Origin) -> AnyView {
    let reload = |_| window().location().reload().unwrap_or_default();
    // A reload would only lose a visitor's own files.
    let advice = (origin == Origin::Site).then(|| view! {
        <p>"The site may have been updated since you opened it. If reloading does not help, its owner needs to publish the model again."</p>
        <button class="button" on:click=reload>"Reload"</button>
    });
    view! {
        <div class="error" data-testid="error" role="alert">
            <p><b>"The model could not be loaded. "</b> {cause.to_owned()} "."</p>
            {advice}
        </div>
    }
    .into_any()
}

pub(super) fn offline(library: Library) -> AnyView {
    if !window().is_secure_context() {
        let words = "This page came over plain HTTP, so WebGPU, the webcam and offline use are off. Everything else works, on the CPU.";
        return view! { <p data-testid="insecure"><b>{words}</b></p> }.into_any();
    }
    let is_kept = RwSignal::new(false);
    // What the visitor is waiting for gets the network first.
    let is_loading = move || {
        let model = library
            .run()
            .and_then(|run| run.live)
            .map(|live| live.model);
        library.current.read().is_none()
            || model.is_some_and(|model| {
                model.status.read().is_loading() || model.second.read().is_loading()
            })
    };
    spawn_local(async move {
        loop {
            TimeoutFuture::new(1000).await;
            if !untrack(is_loading) {
                break is_kept.set(offline::keep().await.is_ok());
            }
        }
    });
    let line = move || {
        is_kept
            .get()
            .then(|| view! { <p data-testid="offline">"This page now works offline too."</p> })
    };
    line.into_any()
}
