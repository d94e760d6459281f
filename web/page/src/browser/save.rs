//! Hands the visitor a file.

use gloo_timers::callback::Timeout;
use js_sys::Array;
use leptos::prelude::document;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlImageElement};

use super::object_url::ObjectUrl;
use super::{blob, pixels};

/// Sharp on a slide.
const PNG_SCALE: u32 = 4;
const SVG_TYPE: &str = "image/svg+xml";

fn offer(name: &str, url: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_download(name);
    link.set_href(url);
    link.click();
    Ok(())
}

fn temporary_url(contents: &[u8], media_type: &str) -> Result<String, JsValue> {
    url_for_a_minute(&blob(contents, media_type)?)
}

fn url_for_a_minute(contents: &Blob) -> Result<String, JsValue> {
    let url = ObjectUrl::of(contents)?;
    let address = url.address();
    Timeout::new(60_000, move || drop(url)).forget();
    Ok(address)
}

pub(crate) fn file(name: &str, contents: &[u8], media_type: &str) -> Result<(), JsValue> {
    offer(name, &temporary_url(contents, media_type)?)
}

/// Joins the parts, which the browser may keep on disk.
pub(crate) fn parts(name: &str, parts: &Array) -> Result<(), JsValue> {
    offer(
        name,
        &url_for_a_minute(&Blob::new_with_blob_sequence(parts)?)?,
    )
}

pub(crate) fn csv(name: &str, contents: &[u8]) -> Result<(), JsValue> {
    offer(
        &format!("{name}.csv"),
        &temporary_url(contents, "text/csv")?,
    )
}

pub(crate) fn svg(name: &str, chart: &str) -> Result<(), JsValue> {
    offer(
        &format!("{name}.svg"),
        &temporary_url(chart.as_bytes(), SVG_TYPE)?,
    )
}

pub(crate) async fn png(name: &str, chart: &str) -> Result<(), JsValue> {
    let image = HtmlImageElement::new()?;
    image.set_src(&temporary_url(chart.as_bytes(), SVG_TYPE)?);
    JsFuture::from(image.decode()).await?;
    let [width, height] = [image.width(), image.height()].map(|side| side * PNG_SCALE);
    let canvas = pixels::canvas([width, height])?;
    pixels::context(&canvas)?.draw_image_with_html_image_element_and_dw_and_dh(
        &image,
        0.0,
        0.0,
        width.into(),
        height.into(),
    )?;
    offer(&format!("{name}.png"), &canvas.to_data_url()?)
}
