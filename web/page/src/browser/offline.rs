//! Starts the service worker, which keeps the site for offline use.

use leptos::prelude::window;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

/// Returns once a whole deployment has been kept.
pub(crate) async fn keep() -> Result<(), JsValue> {
    let container = window().navigator().service_worker();
    // Plain HTTP and some private windows have none.
    if container.is_undefined() {
        return Err("there are no service workers".into());
    }
    JsFuture::from(container.register("service-worker.js")).await?;
    JsFuture::from(container.ready()?).await.map(drop)
}
