//! One photo of the folder, straight from its file.

use candor_images::decode::{Levels, Range};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::Desk;
use crate::browser::object_url::ObjectUrl;
use crate::opening::open_file;
use crate::views::widgets::pictures::network_view;

/// Where the browser cannot show the file, as with TIFF, or would show it black, the model's own square stands in.
pub(super) fn view(
    Desk {
        reviewing, model, ..
    }: Desk,
    photo: usize,
) -> Option<AnyView> {
    let picked = reviewing.files.read_untracked().get(photo)?.clone()?;
    let url = ObjectUrl::of(&picked.file).ok()?;
    let (address, name, manifest) = (url.address(), picked.path(), &model.bundle().manifest);
    on_cleanup(move || drop(url));
    let (side, square) = (
        manifest.architecture.preprocessing().source_size,
        RwSignal::new(None),
    );
    let ask_the_model = move || {
        let file = picked.file.clone();
        spawn_local(async move {
            let squares = open_file(&file, async |picture| model.open(picture).await).await;
            square.try_set(squares.ok().and_then(|mut all| Some(all.pop()?.0)));
        });
    };
    if matches!(manifest.levels, Levels::Fixed(range) if range != Range::FULL) {
        ask_the_model();
    }
    let view = view! {
        <img src=address alt=name hidden=move || square.read().is_some() on:error=move |_| ask_the_model() />
        {move || square.read().is_some().then(|| network_view(side, move || square.get()))}
    };
    Some(view.into_any())
}
