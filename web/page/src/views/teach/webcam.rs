//! Records bursts of frames for one class. The camera is on for as long as this is shown.

use std::rc::Rc;

use candor_page_core::collection::Id;
use gloo_timers::future::TimeoutFuture;
use leptos::html::Video;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;

use crate::browser::camera::Camera;
use crate::teach::Teach;

const FRAMES: usize = 10;
const FRAME_PAUSE_MS: u32 = 150;

pub(super) fn view(teach: Teach, class: Id) -> AnyView {
    let video = NodeRef::<Video>::new();
    let camera = RwSignal::new_local(None::<Rc<Camera>>);
    let is_recording = RwSignal::new(false);
    let refuse = move |words: String| teach.refuse(Some(class), words);
    Effect::new(move || {
        if let Some(video) = video.get() {
            spawn_local_scoped_with_cancellation(async move {
                Camera::open(video)
                    .await
                    .map_or_else(refuse, |open| camera.set(Some(Rc::new(open))));
            });
        }
    });
    let owner = Owner::current().unwrap_or_default();
    let is_ready = move || camera.read().is_some() && !is_recording.get();
    let record = move |_| {
        let Some(camera) = camera.get_untracked().filter(|_| untrack(is_ready)) else {
            return;
        };
        is_recording.set(true);
        let burst = async move {
            let mut frames = Vec::new();
            for _ in 0..FRAMES {
                frames.push(camera.frame());
                TimeoutFuture::new(FRAME_PAUSE_MS).await;
            }
            let frames: Result<_, _> = frames.into_iter().collect();
            frames.map_or_else(
                |cause| refuse(format!("The webcam recorded nothing, because {cause}.")),
                |frames| teach.add_burst(class, frames),
            );
            is_recording.set(false);
        };
        owner.with(|| spawn_local_scoped_with_cancellation(burst));
    };
    view! {
        <video node_ref=video playsinline aria-label="What the webcam sees"></video>
        <button class="button" data-testid="record" aria-disabled=move || (!is_ready()).to_string() on:click=record>
            {move || if is_recording.get() { "Recording…" } else { "Record a short clip" }}
        </button>
        <p class="note">"It uses the square in the middle. Change the angle, the light or the background between clips."</p>
    }
    .into_any()
}
