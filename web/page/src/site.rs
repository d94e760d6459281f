//! What `index.html` says of the site: where the page's own files are, and which runs it holds.

use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::Element;

fn tags(name: &str) -> Vec<Element> {
    let Ok(found) = document().query_selector_all(&format!("meta[name={name}]")) else {
        return Vec::new();
    };
    let tag = |position| found.get(position)?.dyn_into().ok();
    (0..found.length()).filter_map(tag).collect()
}

/// It ends with a slash.
pub(crate) fn app_folder() -> String {
    let folder = tags("candor-app")
        .pop()
        .and_then(|tag| tag.get_attribute("content"));
    folder.unwrap_or_default()
}

/// The general encoder's folder and its size in bytes, if the site has it.
pub(crate) fn general_encoder() -> Option<(String, u64)> {
    let tag = tags("candor-general").pop()?;
    tag.get_attribute("content")
        .zip(tag.get_attribute("data-bytes")?.parse().ok())
}

/// Each run's name and its bundle's folder.
pub(crate) fn runs() -> Vec<(String, String)> {
    let run = |tag: &Element| {
        tag.get_attribute("data-name")
            .zip(tag.get_attribute("content"))
    };
    tags("candor-run").iter().filter_map(run).collect()
}
