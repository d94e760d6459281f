//! An address for a blob, which only this page can open.

use wasm_bindgen::JsValue;
use web_sys::{Blob, Url};

/// The browser keeps the blob until this is dropped.
#[derive(PartialEq)]
pub(crate) struct ObjectUrl(String);

impl ObjectUrl {
    pub(crate) fn of(blob: &Blob) -> Result<Self, JsValue> {
        Url::create_object_url_with_blob(blob).map(Self)
    }

    pub(crate) fn address(&self) -> String {
        self.0.clone()
    }

    pub(crate) fn revoke(&self) {
        Url::revoke_object_url(&self.0).unwrap_or_default();
    }
}

impl Drop for ObjectUrl {
    fn drop(&mut self) {
        self.revoke();
    }
}
