//! Sliders and menus. Each has its setting's key as its test id.

use std::ops::RangeInclusive;

use candor_page_core::address::Address;
use leptos::prelude::*;

use crate::navigation::Navigation;

pub(crate) struct Slider {
    pub(crate) key: String,
    pub(crate) label: String,
    pub(crate) range: RangeInclusive<f64>,
    pub(crate) step: f64,
    /// Where its knob is, and its value in words.
    pub(crate) state: Memo<(f64, String)>,
}

impl Slider {
    /// Its position is its setting.
    pub(crate) fn plain(self, navigation: Navigation) -> AnyView {
        let key = self.key.clone();
        self.view(navigation, move |address, position| {
            address.with(&key, position)
        })
    }

    pub(crate) fn view(
        self,
        navigation: Navigation,
        change: impl Fn(Address, f64) -> Address + 'static,
    ) -> AnyView {
        let Self {
            key,
            label,
            range,
            step,
            state,
        } = self;
        let on_input = move |event| {
            if let Ok(position) = event_target_value(&event).parse() {
                navigation.preview(|address| change(address, position));
            }
        };
        let words = move || state.read().1.clone();
        let id = key.clone();
        view! {
            <label class="control">
                <span>{label} <b aria-hidden="true">{words}</b></span>
                <input type="range" min=*range.start() max=*range.end() step=step data-testid=id aria-valuetext=words
                    prop:value=move || state.read().0 on:input=on_input on:change=move |_| navigation.commit(&key) />
            </label>
        }
        .into_any()
    }
}

/// `options` are values with their titles.
pub(crate) fn select(
    key: &str,
    label: &str,
    options: Vec<(String, String)>,
    chosen: Signal<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    let option = |(value, title): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *chosen.read() == own>{title}</option> }
    };
    view! {
        <label class="control">
            <span>{label.to_owned()}</span>
            <select data-testid=key.to_owned() on:change=move |event| choose(event_target_value(&event))>
                {options.into_iter().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}
