//! Candor's page. It draws what `candor-page-core` computes; the worker runs the networks.
#![cfg(target_arch = "wasm32")]

mod browser;
mod bundle;
mod engine;
mod import;
mod library;
mod model;
mod navigation;
mod opening;
mod review;
mod run;
mod shift;
mod site;
mod teach;
mod try_photo;
mod views;
mod worker;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
    browser::download::watch();
    mount_to_body(views::app);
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
