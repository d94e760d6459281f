//! Sliders and menus. Each has its setting's key as its test id.

use std::ops::RangeInclusive;

use candor_page_core::address::Address;
use candor_page_core::settings::{BIN_COUNTS, key};
use candor_shared::corruption::Distortion;
use candor_shared::text;
use leptos::prelude::*;

use crate::navigation::Navigation;
use crate::views::scene::Scene;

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

/// Of the method that answers photos.
pub(crate) fn method(scene: Scene) -> AnyView {
    let record = scene.run.record();
    let options = record.methods.iter().enumerate().map(|(position, method)| {
        let mark = if position == record.recommended {
            " (recommended)"
        } else {
            ""
        };
        (method.id.clone(), format!("{}{mark}", method.title))
    });
    let chosen =
        scene.setting(move |settings| scene.run.record().methods[settings.method].id.clone());
    select(
        key::METHOD,
        "Method",
        options.collect(),
        chosen.into(),
        move |id| scene.navigation.set(key::METHOD, id),
    )
}

pub(crate) fn bins(scene: Scene) -> AnyView {
    let slider = Slider {
        key: key::BINS.to_owned(),
        label: "Bins".to_owned(),
        range: *BIN_COUNTS.start() as f64..=*BIN_COUNTS.end() as f64,
        step: 1.0,
        state: scene
            .setting(|settings| (settings.bins.get() as f64, settings.bins.get().to_string())),
    };
    // The chosen bin would be another span of confidences.
    slider.view(scene.navigation, |address, bins| {
        address.with(key::BINS, bins).without(key::BIN)
    })
}

/// In steps of 1, 2 and 5, since it is the order of magnitude that matters.
pub(crate) fn image_count(
    scene: Scene,
    key: &'static str,
    most: usize,
    count: Memo<usize>,
) -> AnyView {
    let round = (1..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    let stops = Vec::from_iter(round.take_while(|&stop| stop < most).chain([most]));
    let known = stops.clone();
    let slider = Slider {
        key: key.to_owned(),
        label: "Test images".to_owned(),
        range: 0.0..=(stops.len() - 1) as f64,
        step: 1.0,
        state: Memo::new(move |_| {
            let count = count.get();
            (
                known.partition_point(|&stop| stop < count) as f64,
                text::count(count as u64),
            )
        }),
    };
    slider.view(scene.navigation, move |address, stop| {
        address.with(key, stops[stop as usize])
    })
}

pub(crate) fn distortions(scene: Scene) -> AnyView {
    let slider = |distortion: Distortion| {
        let (least, most) = distortion.levels().into_inner();
        let unit = if distortion == Distortion::Rotation {
            "°"
        } else {
            ""
        };
        let slider = Slider {
            key: key::of_distortion(distortion).to_owned(),
            label: format!("{distortion:?}"),
            range: least.into()..=most.into(),
            step: 1.0,
            state: scene.setting(move |settings| {
                let level = settings.corruption.level(distortion);
                (level.into(), format!("{level}{unit}").replace('-', "−"))
            }),
        };
        slider.plain(scene.navigation)
    };
    Distortion::ALL.map(slider).into_any()
}
