//! The webcam. It is on for as long as its value lives.

use candor_protocol::Picture;
use futures::channel::oneshot;
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    DomException, HtmlVideoElement, MediaStream, MediaStreamConstraints, MediaStreamTrack,
};

use super::pixels;

pub(crate) struct Camera {
    stream: MediaStream,
    video: HtmlVideoElement,
}

impl Camera {
    /// Asks the visitor's leave, and plays in `video`. It needs a secure context. An error is in whole sentences.
    pub(crate) async fn open(video: HtmlVideoElement) -> Result<Self, String> {
        let (sender, granted) = oneshot::channel();
        // A request cannot be withdrawn. So a task of its own takes the stream, and drops it if nobody waits any more.
        spawn_local(async move {
            drop(sender.send(request().await.map(|stream| Self { stream, video })))
        });
        let play = async {
            let camera = granted.await.or(Err(JsValue::NULL))??;
            camera.video.set_muted(true);
            camera.video.set_src_object(Some(&camera.stream));
            JsFuture::from(camera.video.play()?).await?;
            Ok(camera)
        };
        play.await.map_err(|error| advice(&error).to_owned())
    }

    /// An error reads on from "the webcam".
    pub(crate) fn frame(&self) -> Result<Picture, String> {
        if !self.stream.active() {
            return Err("it has been switched off or unplugged".to_owned());
        }
        pixels::of_video(&self.video).or(Err("it gives no picture".to_owned()))
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        for track in self.stream.get_tracks() {
            track.unchecked_into::<MediaStreamTrack>().stop();
        }
    }
}

async fn request() -> Result<MediaStream, JsValue> {
    let wish = MediaStreamConstraints::new();
    // A phone's back camera, where there is one.
    wish.set_video(&js_sys::JSON::parse(r#"{"facingMode": "environment"}"#)?);
    let devices = window().navigator().media_devices()?;
    Ok(
        JsFuture::from(devices.get_user_media_with_constraints(&wish)?)
            .await?
            .unchecked_into(),
    )
}

fn advice(error: &JsValue) -> &'static str {
    match error.dyn_ref().map(DomException::name).as_deref() {
        Some("NotAllowedError") => {
            "The webcam could not be started, because this page may not use it. Allow that beside your browser's address bar, or use a photo."
        }
        Some("NotFoundError") => {
            "The webcam could not be started, because this device has none. Plug one in, or use a photo."
        }
        _ => {
            "The webcam could not be started. Close any other program that uses it, and try again."
        }
    }
}
