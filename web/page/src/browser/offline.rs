//! Starts the service worker, which keeps the site for offline use.

use gloo_timers::future::TimeoutFuture;
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{ServiceWorkerContainer, ServiceWorkerRegistration};

use super::download;

const FIRST_PAUSE_MS: u32 = 2000;
const LONGEST_PAUSE_MS: u32 = 60_000;

/// Returns once a whole deployment has been kept, however many tries that takes. Tells whether this browser can keep one.
pub(crate) async fn keep() -> bool {
    let (container, mut pause_ms) = (window().navigator().service_worker(), FIRST_PAUSE_MS);
    // Plain HTTP and some private windows have none.
    if container.is_undefined() {
        return false;
    }
    while install(&container).await.is_err() {
        download::pause(pause_ms).await;
        pause_ms = LONGEST_PAUSE_MS.min(pause_ms + pause_ms / 4);
    }
    true
}

async fn install(container: &ServiceWorkerContainer) -> Result<(), JsValue> {
    let registration: ServiceWorkerRegistration =
        JsFuture::from(container.register("service-worker.js"))
            .await?
            .dyn_into()?;
    while registration.installing().is_some() {
        TimeoutFuture::new(200).await;
    }
    registration
        .waiting()
        .or(registration.active())
        .ok_or("a file did not arrive")?;
    JsFuture::from(container.ready()?).await.map(drop)
}
