//! The browser's own services, behind plain functions.

pub(crate) mod camera;
pub(crate) mod database;
pub(crate) mod download;
pub(crate) mod object_url;
pub(crate) mod offline;
pub(crate) mod picked;
pub(crate) mod pixels;
pub(crate) mod save;

use js_sys::{Array, Reflect, Uint8Array};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag};

pub(crate) fn blob(contents: &[u8], media_type: &str) -> Result<Blob, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    Blob::new_with_u8_array_sequence_and_options(&Array::of1(&Uint8Array::from(contents)), &options)
}

pub(crate) async fn read(blob: &Blob) -> Result<Vec<u8>, String> {
    let buffer = JsFuture::from(blob.array_buffer()).await.or(Err(
        "the browser could not read it, perhaps because it has been moved or changed",
    ))?;
    let bytes = Uint8Array::new(&buffer);
    let mut contents = Vec::new();
    let room = contents.try_reserve_exact(bytes.length() as usize);
    room.or(Err("this browser has too little memory for it"))?;
    contents.resize(bytes.length() as usize, 0);
    bytes.copy_to(&mut contents);
    Ok(contents)
}

/// How many workers with a network in each this device can run at once: one for each core, and for each gigabyte.
pub(crate) fn room_for_workers() -> usize {
    /// Only Chromium tells its memory.
    const USUAL_GIGABYTES: f64 = 4.0;
    let navigator = leptos::prelude::window().navigator();
    let memory = Reflect::get(&navigator, &"deviceMemory".into());
    let gigabytes = memory.ok().and_then(|memory| memory.as_f64());
    navigator
        .hardware_concurrency()
        .min(gigabytes.unwrap_or(USUAL_GIGABYTES)) as usize
}
