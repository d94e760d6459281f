//! The controls that several views offer for a run's settings.

use candor_calibration::text;
use candor_images::corruption::Distortion;
use candor_page_core::distortions::{level_in_words, name_of};
use candor_page_core::key;
use candor_page_core::settings::BIN_COUNTS;
use leptos::prelude::*;

use super::scene::Scene;
use super::widgets::controls::{Slider, select};

/// The menu for the method that answers photos.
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
        label: "Bins (bars)".to_owned(),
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
                text::count(count),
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
        let slider = Slider {
            key: key::of_distortion(distortion).to_owned(),
            label: name_of(distortion).to_owned(),
            range: least.into()..=most.into(),
            step: 1.0,
            state: scene.setting(move |settings| {
                let level = settings.corruption.level(distortion);
                (level.into(), level_in_words(distortion, level))
            }),
        };
        slider.plain(scene.navigation)
    };
    Distortion::ALL.map(slider).into_any()
}
