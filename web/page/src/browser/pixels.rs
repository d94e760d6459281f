//! Pixels into and out of a canvas, always at their own size: a canvas's resizing differs between browsers.

use candor_images::decode::check_dimensions;
use candor_page_core::strips::Strips;
use candor_protocol::Picture;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::{document, window};
use wasm_bindgen::{Clamped, JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, CanvasRenderingContext2d, HtmlCanvasElement, HtmlVideoElement, ImageBitmap, ImageData,
};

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

/// The picture is over white, as the trainer has it.
fn capture(
    [width, height]: [u32; 2],
    draw: impl FnOnce(&CanvasRenderingContext2d) -> Result<(), JsValue>,
) -> Result<Vec<u8>, JsValue> {
    let canvas = canvas([width, height])?;
    let context = context(&canvas)?;
    context.set_fill_style_str("#fff");
    context.fill_rect(0.0, 0.0, width.into(), height.into());
    draw(&context)?;
    let Clamped(rgba) = context
        .get_image_data(0.0, 0.0, width.into(), height.into())?
        .data();
    // Safari limits the memory of all canvases together, and is slow to free one by itself.
    canvas.set_width(0);
    Ok(rgba)
}

pub(super) fn of_video(video: &HtmlVideoElement) -> Result<Picture, JsValue> {
    let (width, height) = (video.video_width(), video.video_height());
    let rgba = capture([width, height], |context| {
        context.draw_image_with_html_video_element(video, 0.0, 0.0)
    })?;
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
    let picture = shrunk(&bitmap).await;
    bitmap.close();
    picture
}

async fn shrunk(bitmap: &ImageBitmap) -> Result<Picture, JsValue> {
    check_dimensions(bitmap.width(), bitmap.height()).map_err(|cause| cause.to_string())?;
    let mut strips = Strips::new(bitmap.width(), bitmap.height());
    while let Some((top, rows)) = strips.wanted() {
        strips.add(&capture([bitmap.width(), rows], |context| {
            context.draw_image_with_image_bitmap(bitmap, 0.0, -f64::from(top))
        })?);
        // The page gets a turn between strips.
        TimeoutFuture::new(0).await;
    }
    let Strips {
        size: [width, height],
        rgba,
        ..
    } = strips;
    Ok(Picture::Pixels {
        width,
        height,
        rgba,
    })
}

/// `rgb` is a square as wide as the canvas.
pub(crate) fn paint(canvas: &HtmlCanvasElement, rgb: &[u8]) -> Result<(), JsValue> {
    let opaque = |pixel: &[u8]| [pixel[0], pixel[1], pixel[2], 255];
    let rgba = Vec::from_iter(rgb.chunks(3).flat_map(opaque));
    let pixels = ImageData::new_with_u8_clamped_array(Clamped(&rgba), canvas.width())?;
    context(canvas)?.put_image_data(&pixels, 0.0, 0.0)
}
