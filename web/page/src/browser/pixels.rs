//! Pixels into and out of a canvas, always at their own size: a canvas's resizing differs between browsers.

use candor_images::decode::check_dimensions;
use candor_protocol::Picture;
use leptos::prelude::{document, window};
use wasm_bindgen::{Clamped, JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, CanvasRenderingContext2d, HtmlCanvasElement, ImageBitmap, ImageData};

pub(super) fn canvas([width, height]: [u32; 2]) -> Result<HtmlCanvasElement, JsValue> {
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(width);
    canvas.set_height(height);
    Ok(canvas)
}

pub(super) fn context(canvas: &HtmlCanvasElement) -> Result<CanvasRenderingContext2d, JsValue> {
    Ok(canvas
        .get_context("2d")?
        .ok_or("there is no canvas")?
        .unchecked_into())
}

pub(super) fn capture(
    [width, height]: [u32; 2],
    draw: impl FnOnce(&CanvasRenderingContext2d) -> Result<(), JsValue>,
) -> Result<Picture, JsValue> {
    check_dimensions(width, height).map_err(|cause| js_sys::Error::new(&cause.to_string()))?;
    let context = context(&canvas([width, height])?)?;
    draw(&context)?;
    let Clamped(rgba) = context
        .get_image_data(0.0, 0.0, width.into(), height.into())?
        .data();
    Ok(Picture::Pixels {
        width,
        height,
        rgba,
    })
}

/// Decodes with the browser's own decoders, which turn the picture upright.
pub(crate) async fn decode(file: &Blob) -> Result<Picture, JsValue> {
    let bitmap: ImageBitmap = JsFuture::from(window().create_image_bitmap_with_blob(file)?)
        .await?
        .unchecked_into();
    capture([bitmap.width(), bitmap.height()], |context| {
        context.draw_image_with_image_bitmap(&bitmap, 0.0, 0.0)
    })
}

/// `rgb` is a square as wide as the canvas.
pub(crate) fn paint(canvas: &HtmlCanvasElement, rgb: &[u8]) -> Result<(), JsValue> {
    let opaque = |pixel: &[u8]| [pixel[0], pixel[1], pixel[2], 255];
    let rgba = Vec::from_iter(rgb.chunks(3).flat_map(opaque));
    let pixels = ImageData::new_with_u8_clamped_array(Clamped(&rgba), canvas.width())?;
    context(canvas)?.put_image_data(&pixels, 0.0, 0.0)
}
