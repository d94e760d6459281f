//! The controls that only Compare and its lessons have.

use candor_page_core::address::Address;
use candor_page_core::choices::Subject;
use candor_page_core::key;
use candor_page_core::settings::TEMPERATURES;
use leptos::prelude::*;

use crate::views::glossary::{Term, term};
use crate::views::run_controls::image_count;
use crate::views::scene::Scene;
use crate::views::widgets::controls::Slider;

/// A control that neither side follows would seem broken, so moving it takes over the second side.
fn showing(scene: Scene, subject: Subject, address: Address) -> Address {
    match scene.settings.read_untracked().subjects.contains(&subject) {
        true => address,
        false => address.with(key::RIGHT, subject.id(&scene.run.record())),
    }
}

pub(crate) fn temperature(scene: Scene) -> AnyView {
    let slider = Slider {
        key: key::TEMPERATURE.to_owned(),
        label: "Temperature".to_owned(),
        range: TEMPERATURES,
        step: 0.05,
        state: scene.setting(|settings| {
            (
                settings.temperature.get(),
                format!("{:.2}", settings.temperature.get()),
            )
        }),
    };
    let change = move |address, value| {
        showing(scene, Subject::OwnTemperature, address).with(key::TEMPERATURE, value)
    };
    if !scene.run.record().has_logits {
        return view! { <p class="note" data-testid="no-temperature">"There is no " {term(Term::Temperature, "temperature")} " slider. It needs a score for every class, and these answers say only how sure the top one was."</p> }.into_any();
    }
    view! {
            <div>
                {slider.view(scene.navigation, change)}
                <p class="note">"A higher " {term(Term::Temperature, "temperature")} " is less sure."</p>
            </div>
}.into_any()
}

pub(crate) fn heads(scene: Scene) -> Option<AnyView> {
    let ticked = scene.setting(|settings| settings.heads.clone());
    let all = 0..scene.run.record().heads;
    let tick = |head: usize| {
        let all = all.clone();
        let toggle = move |_| {
            let after = all
                .clone()
                .filter(|other| ticked.read_untracked().contains(other) != (*other == head));
            let numbers = Vec::from_iter(after.map(|head| (head + 1).to_string())).join(",");
            scene.navigation.go(|address| {
                showing(scene, Subject::OwnAverage, address).with(key::HEADS, numbers)
            });
        };
        view! {
            <label>
                <input type="checkbox" data-testid=format!("head-{}", head + 1) prop:checked=move || ticked.read().contains(&head)
                    disabled=move || *ticked.read() == [head] on:change=toggle />
                {head + 1}
            </label>
        }
    };
    (all.len() > 1).then(|| {
        view! {
            <fieldset class="ticks">
                <legend>{term(Term::Head, "Heads")} " to average"</legend>
                {all.clone().map(tick).collect_view()}
            </fieldset>
        }
        .into_any()
    })
}

pub(crate) fn images(scene: Scene) -> AnyView {
    let all = scene.run.record().labels.len();
    image_count(
        scene,
        key::IMAGES,
        all,
        scene.setting(|settings| settings.images),
    )
}
