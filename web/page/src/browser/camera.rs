//! The webcam. It is on for as long as its value lives.

use candor_protocol::Picture;
use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlVideoElement, MediaStream, MediaStreamConstraints, MediaStreamTrack};

use super::pixels;
use crate::describe;

pub(crate) struct Camera {
    stream: MediaStream,
    video: HtmlVideoElement,
}

impl Camera {
    /// Asks the visitor's leave, and plays in `video`. It needs a secure context.
    pub(crate) async fn open(video: HtmlVideoElement) -> Result<Self, String> {
        let open = async {
            let wish = MediaStreamConstraints::new();
            // A phone's back camera, where there is one.
            wish.set_video(&js_sys::JSON::parse(r#"{"facingMode": "environment"}"#)?);
            let devices = window().navigator().media_devices()?;
            let stream = JsFuture::from(devices.get_user_media_with_constraints(&wish)?).await?;
            let camera = Self {
                stream: stream.unchecked_into(),
                video,
            };
            camera.video.set_src_object(Some(&camera.stream));
            JsFuture::from(camera.video.play()?).await?;
            Ok::<_, JsValue>(camera)
        };
        open.await.map_err(describe)
    }

    pub(crate) fn frame(&self) -> Result<Picture, String> {
        if !self.stream.active() {
            return Err("it has been switched off or unplugged".to_owned());
        }
        let size = [self.video.video_width(), self.video.video_height()];
        pixels::capture(size, |context| {
            context.draw_image_with_html_video_element(&self.video, 0.0, 0.0)
        })
        .map_err(describe)
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        for track in self.stream.get_tracks() {
            track.unchecked_into::<MediaStreamTrack>().stop();
        }
    }
}
