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
    /// Whether a view that is opened with no run named gets the taught one.
    prefers_taught: StoredValue<bool>,
    /// The last address of each view that has been left.
    left: RwSignal<Vec<Address>>,
}

fn hash() -> String {
    window().location().hash().unwrap_or_default()
}

impl Navigation {
    pub(crate) fn start() -> Self {
        let navigation = Self {
            current: RwSignal::new(Address::parse(&hash())),
            last_step: StoredValue::default(),
            prefers_taught: StoredValue::new(false),
            left: RwSignal::default(),
        };
        window_event_listener(ev::hashchange, move |_| {
            let asked = Address::parse(&hash());
            let address = asked.clone().map(|address| navigation.completed(address));
            if let Some(address) = address.as_ref().filter(|_| address != asked) {
                let url = address.to_string();
                let history = window().history();
                history
                    .and_then(|all| all.replace_state_with_url(&JsValue::NULL, "", Some(&url)))
                    .unwrap_or_default();
            }
            navigation.arrive(address);
        });
        navigation
    }

    fn arrive(self, address: Option<Address>) {
        let view = address.as_ref().map(Address::view);
        if let Some(before) = self
            .current
            .get_untracked()
            .filter(|before| Some(before.view()) != view)
        {
            let mut left = self.left.write();
            left.retain(|other| other.view() != before.view());
            left.push(before);
        }
        self.current.set(address);
    }

    /// A new model makes every view start afresh with it.
    pub(crate) fn prefer_taught(self, prefers: bool) {
        if prefers && !self.prefers_taught.get_value() {
            self.left.set(Vec::new());
        }
        self.prefers_taught.set_value(prefers);
    }

    /// Where the menu leads: to a view as the visitor left it.
    pub(crate) fn back_to(self, view: View) -> Address {
        let (address, left) = (self.address(), self.left.read());
        match left.iter().find(|left| left.view() == view) {
            Some(left) if address.view() != view => address.back_to(left),
            _ => address.towards(view),
        }
    }

    fn completed(self, address: Address) -> Address {
        match self.prefers_taught.get_value() {
            true => address.preferring_taught(),
            false => address,
        }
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
        let before = untrack(|| self.address());
        let (view, after) = (before.view(), change(before));
        self.arrive(Some(match after.view() == view {
            true => after,
            false => self.completed(after),
        }));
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
