//! Keeps the address and the browser's history in step.

use std::fmt::Display;

use candor_page_core::address::{Address, View};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

/// Changes of one control that follow each other this closely are one step back.
const ONE_GESTURE_MS: f64 = 700.0;

#[derive(Clone, Copy)]
pub(crate) struct Navigation {
    /// There is none where the URL names no view.
    current: RwSignal<Option<Address>>,
    last_step: StoredValue<(String, f64)>,
}

fn hash() -> String {
    window().location().hash().unwrap_or_default()
}

impl Navigation {
    pub(crate) fn start() -> Self {
        let current = RwSignal::new(Address::parse(&hash()));
        window_event_listener(ev::hashchange, move |_| {
            current.set(Address::parse(&hash()))
        });
        let last_step = StoredValue::default();
        Self { current, last_step }
    }

    pub(crate) fn address(self) -> Address {
        self.current.get().unwrap_or(View::Try.into())
    }

    pub(crate) fn is_lost(self) -> bool {
        self.current.read().is_none()
    }

    pub(crate) fn link(self, view: View) -> String {
        self.address().towards(view).to_string()
    }

    /// For a control that is still moving. Browsers limit how often the URL may change.
    pub(crate) fn preview(self, change: impl FnOnce(Address) -> Address) {
        self.current.set(Some(change(untrack(|| self.address()))));
    }

    /// Puts the address into the URL, as a step that the back button undoes.
    pub(crate) fn commit(self, control: &str) {
        let address = untrack(|| self.address());
        if Address::parse(&hash()).as_ref() == Some(&address) {
            return;
        }
        let (url, now) = (address.to_string(), js_sys::Date::now());
        let (last_control, then) = self.last_step.get_value();
        self.last_step.set_value((control.to_owned(), now));
        let written = window().history().and_then(|history| {
            match last_control == control && now - then < ONE_GESTURE_MS {
                true => history.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
                false => history.push_state_with_url(&JsValue::NULL, "", Some(&url)),
            }
        });
        written.unwrap_or_default();
    }

    /// A step of its own, however soon it follows another.
    pub(crate) fn go(self, change: impl FnOnce(Address) -> Address) {
        self.preview(change);
        self.last_step.set_value(Default::default());
        self.commit("");
    }

    pub(crate) fn set(self, key: &str, value: impl Display) {
        self.go(|address| address.with(key, value));
    }
}
