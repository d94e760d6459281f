//! The other ways to a photo: an example, or the webcam.

use std::rc::Rc;

use candor_bundle::manifest::Example;
use candor_page_core::key;
use leptos::html::Video;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use web_sys::HtmlVideoElement;

use super::Lens;
use crate::browser::camera::Camera;
use crate::try_photo::{Input, TryPhoto};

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
                <button title=example.label.clone() aria-pressed=is_chosen on:click=move |_| lens.scene.navigation.set(key::EXAMPLE, position + 1)>
                    <img src=bundle.source.url(&example.file) alt="" width="32" height="32" />
                    <span>{example.label.clone()}</span>
                </button>
            </li>
        }
    };
    view! {
        <div class="invitation">
            <p>{match manifest.examples.len() {
                0 if is_listed => format!("It knows only these: {}.", manifest.classes.join(", ")),
                0 => format!("It knows only {} classes.", manifest.classes.len()),
                _ => format!("It knows only these {} classes. Try one:", manifest.classes.len()),
            }}</p>
            {window().is_secure_context().then(|| webcam(lens))}
        </div>
        <ul class="examples">{manifest.examples.iter().enumerate().map(button).collect_view()}</ul>
        {(!is_listed && manifest.examples.len() < manifest.classes.len()).then(|| view! {
            <details class="classes">
                <summary>"All its classes"</summary>
                <p class="note" tabindex="0">{manifest.classes.join(", ")}</p>
            </details>
        })}
    }
    .into_any()
}

fn webcam(Lens { scene, trying, .. }: Lens) -> AnyView {
    let video = NodeRef::<Video>::new();
    let is_on = move || trying.camera.read().is_some();
    let owner = Owner::current().unwrap_or_default();
    let toggle = move |_| {
        let Some(video) = video.get_untracked().filter(|_| !untrack(is_on)) else {
            return trying.camera.set(None);
        };
        scene.navigation.go(|address| address.without(key::EXAMPLE));
        video.set_muted(true);
        // Leaving the view meanwhile must not switch the camera on.
        owner.with(|| spawn_local_scoped_with_cancellation(film(trying, video)));
    };
    view! {
        <video node_ref=video playsinline hidden=move || !is_on() aria-label="What the webcam sees"></video>
        <button class="quiet" data-testid="webcam" on:click=toggle>{move || if is_on() { "Stop at this frame" } else { "Use the webcam" }}</button>
    }
    .into_any()
}

async fn film(trying: TryPhoto, video: HtmlVideoElement) {
    match Camera::open(video).await {
        Ok(camera) => trying.submit(Input::Frame(Rc::new(camera))),
        Err(cause) => trying.outcome.set(Some(Err(format!(
            "The webcam could not be started ({cause}). Allow this page to use it, or choose a photo."
        )))),
    }
}
