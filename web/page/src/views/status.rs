//! How far loading has come, which back end runs, and what is switched off.

use candor_page_core::failure::{Cause, Failure};
use candor_protocol::{Backend, CpuReason};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::widgets::{self, busy};
use crate::browser::{download, offline};
use crate::library::{Library, Origin};
use crate::model::{LiveModel, Status};

/// Also starts loading the model, for a view that will need it.
pub(super) fn model(model: LiveModel, library: Library) -> AnyView {
    model.wake();
    let line = move || match model.status.get() {
        Status::Asleep => busy("Looking for the model…"),
        Status::Downloading { received, total } => downloading("the model", received, total),
        Status::Starting => busy("Starting the model…"),
        Status::Ready(backend) => running_on(&backend),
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
    let failed = move |failure: Failure| {
        view! {
            <p data-testid="second-failed" role="alert">
                "The stronger network could not be loaded. " {failure.words}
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

fn running_on(backend: &Backend) -> AnyView {
    let (id, part) = match backend {
        Backend::WebGpu { .. } => ("webgpu", "graphics card"),
        Backend::Cpu(_) => ("cpu", "processor"),
    };
    view! { <p data-testid="backend" data-backend=id role="status">"Ready. It runs on this device's " {part} "."</p> }.into_any()
}

/// Why the model runs where it does, for experts.
pub(super) fn backend_reason(model: LiveModel) -> AnyView {
    let reason = move || {
        let Status::Ready(backend) = model.status.get() else {
            return None;
        };
        let why = match backend {
            Backend::WebGpu { software: false } => "WebGPU, which passed a check of its answers",
            Backend::WebGpu { software: true } => {
                "WebGPU, which is emulated in software here, and so is slow"
            }
            Backend::Cpu(CpuReason::Requested) => "the CPU, because the page's address asks for it",
            Backend::Cpu(CpuReason::NoWebGpu) if !window().is_secure_context() => {
                "the CPU, because WebGPU needs HTTPS"
            }
            Backend::Cpu(CpuReason::NoWebGpu) => "the CPU, as in every browser that has no WebGPU",
            Backend::Cpu(CpuReason::SoftwareOnly) => {
                "the CPU, because WebGPU is only emulated here, which is slower"
            }
            Backend::Cpu(CpuReason::Faster) => "the CPU, which proved faster here than WebGPU",
            Backend::Cpu(CpuReason::WebGpuFailed(cause)) => {
                leptos::logging::warn!("WebGPU failed: {cause}");
                "the CPU, because WebGPU failed here"
            }
        };
        Some(format!("It runs on {why}."))
    };
    view! { <p class="note" data-testid="backend-reason">{reason}</p> }.into_any()
}

pub(super) fn problem(failure: &Failure, origin: Origin) -> AnyView {
    let reload = |_| window().location().reload().unwrap_or_default();
    let is_of_files = matches!(failure.cause, Some(Cause::Files(_)));
    // A reload would only lose a visitor's own files.
    let advice = (origin == Origin::Site && failure.cause.is_some()).then(|| view! {
        <p hidden=!is_of_files>"The site may have been updated since you opened it. If reloading does not help, its owner needs to publish the model again."</p>
        <button class="button" on:click=reload>"Reload"</button>
    });
    widgets::failure(
        "The model could not be loaded. ",
        failure,
        advice.into_any(),
    )
}

/// It stays in view, whichever download waits.
pub(super) fn connection() -> AnyView {
    let is_lost = Memo::new(|_| download::is_waiting());
    let banner = || {
        view! {
            <p class="connection" data-testid="connection">
                <span><b>"Check your connection. "</b> "A download has stopped, and will go on by itself."</span>
                <button class="quiet" data-testid="retry" on:click=|_| download::try_again()>"Try again"</button>
            </p>
        }
    };
    view! { <div class="banner" role="alert">{move || is_lost.get().then(banner)}</div> }.into_any()
}

pub(super) fn offline(library: Library) -> AnyView {
    if !window().is_secure_context() {
        let words = "This page came over plain HTTP, so the graphics card, the webcam and offline use are off. Everything else works.";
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
                break is_kept.set(offline::keep().await);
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
