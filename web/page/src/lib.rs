//! Candor's page. It draws and recomputes figures; the worker runs the networks.
#![cfg(target_arch = "wasm32")]
#![allow(unreachable_pub, reason = "Leptos makes every component `pub`")]

mod download;
mod engine;
mod session;
mod state;
mod views;
mod worker;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
    mount_to_body(views::App);
    if let Some(placeholder) = document().get_element_by_id("before-start") {
        placeholder.remove();
    }
}

/// What a browser's exception says.
fn describe(exception: impl Into<JsValue>) -> String {
    match exception.into().dyn_into::<js_sys::Error>() {
        Ok(error) => error.message().into(),
        Err(other) => format!("{other:?}"),
    }
}
