//! What the network saw, and on request which parts of it the answer rests on.

use candor_images::heat::Heat;
use candor_page_core::key;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::Lens;
use crate::views::widgets::pictures;

pub(super) fn figure(lens: Lens) -> AnyView {
    let Lens {
        scene,
        model,
        trying,
        ..
    } = lens;
    let is_on = scene.setting(|settings| settings.shows_heat);
    // The pixels, and whether they are a heat map.
    let picture = RwSignal::new((Vec::new(), false));
    let latest = StoredValue::new(0_u32);
    let redraw = move || {
        let shown = trying.shown()?;
        *latest.write_value() += 1;
        let (own, outputs) = (latest.get_value(), &shown.classification.outputs);
        // A webcam's maps would flicker if each frame were shown plain first.
        let is_filming = trying.camera.read_untracked().is_some();
        if !(is_on.get() && is_filming) {
            picture.set((shown.classification.view.clone(), false));
        }
        is_on.get().then_some(())?;
        let member = model
            .bundle()
            .manifest
            .postprocessor()
            .answering_member(outputs, lens.method_for(&shown));
        let map = model.heat(
            shown.photo.square.clone(),
            shown.corruption,
            member,
            lens.answer(&shown).class,
        );
        spawn_local(async move {
            if let Some(rgb) = map.await.filter(|_| latest.try_get_value() == Some(own)) {
                picture.set((rgb, true));
            }
        });
        Some(())
    };
    Effect::new(move || redraw().unwrap_or_default());
    let side = model.input_size();
    let caption = move || match (is_on.get(), picture.read().1) {
        (false, _) => "What it saw",
        (true, false) => "Working it out…",
        (true, true) => "What counted",
    };
    view! {
        <figure data-testid="seen" data-heat=move || picture.read().1.to_string()>
            {pictures::network_view(side, move || Some(picture.get().0))}
            <figcaption class="note">{caption}</figcaption>
        </figure>
    }
    .into_any()
}

pub(super) fn switch(Lens { scene, .. }: Lens) -> AnyView {
    let is_on = scene.setting(|settings| settings.shows_heat);
    let toggle = move |_| {
        scene.navigation.go(|address| match is_on.get_untracked() {
            true => address.without(key::HEAT),
            false => address.with(key::HEAT, 1),
        });
    };
    view! {
        <label class="switch"><input type="checkbox" role="switch" data-testid=key::HEAT prop:checked=is_on on:change=toggle /> "Show which parts the answer rests on"</label>
        <p class="note" hidden=move || !is_on.get()>{Heat::LIMITS}</p>
    }
    .into_any()
}
