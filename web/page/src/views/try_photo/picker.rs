//! The other ways to a photo: an example, or the webcam.

use candor_bundle::manifest::Example;
use candor_page_core::key::{self, OWN_PHOTO};
use leptos::html::Video;
use leptos::prelude::*;

use super::Lens;
use crate::views::glossary::{Term, term};

const FEW_CLASSES: usize = 6;

pub(super) fn view(lens: Lens) -> AnyView {
    let bundle = lens.bundle.get_value();
    let manifest = &bundle.manifest;
    let chosen = lens.scene.setting(|settings| settings.example);
    let is_listed = manifest.examples.is_empty() && manifest.classes.len() <= FEW_CLASSES;
    let button = |(position, example): (usize, &Example)| {
        let is_chosen = move || (chosen.get() == Some(position)).to_string();
        view! {
            <li>
                <button title=example.label.clone() aria-pressed=is_chosen on:click=move |_| lens.scene.navigation.go(|address| address.for_a_new_photo().with(key::EXAMPLE, position + 1))>
                    <img src=bundle.source.url(&example.file) alt="" width="32" height="32" />
                    <span>{example.label.clone()}</span>
                </button>
            </li>
        }
    };
    view! {
        <div class="invitation">
            <p>"It knows only " {manifest.classes.len()} " " {term(Term::Class, "kinds of thing")} {match manifest.examples.len() {
                0 if is_listed => format!(": {}.", manifest.classes.join(", ")),
                0 => ".".to_owned(),
                _ => ". Try one:".to_owned(),
            }}</p>
            {window().is_secure_context().then(|| webcam(lens))}
        </div>
        <ul class="examples">{manifest.examples.iter().enumerate().map(button).collect_view()}</ul>
        {(!is_listed && manifest.examples.len() < manifest.classes.len()).then(|| view! {
            <details class="classes">
                <summary>"All that it knows"</summary>
                <p class="note" tabindex="0">{manifest.classes.join(", ")}</p>
            </details>
        })}
    }
    .into_any()
}

fn webcam(Lens { scene, trying, .. }: Lens) -> AnyView {
    let video = NodeRef::<Video>::new();
    let is_filming = move || trying.camera.read().is_some();
    let toggle = move |_| match video
        .get_untracked()
        .filter(|_| !untrack(|| trying.is_camera_on()))
    {
        Some(video) => {
            scene
                .navigation
                .go(|address| address.for_a_new_photo().with(key::PHOTO, OWN_PHOTO));
            trying.start_camera(video);
        }
        None => trying.stop_camera(),
    };
    let words = move || match (trying.is_camera_on(), is_filming()) {
        (false, _) => "Use the webcam",
        (true, false) => "Close the webcam",
        (true, true) => "Stop at this frame",
    };
    view! {
        <video node_ref=video playsinline hidden=move || !trying.is_camera_on() aria-label="What the webcam sees"></video>
        <button class="quiet" data-testid="webcam" on:click=toggle>{words}</button>
    }
    .into_any()
}
