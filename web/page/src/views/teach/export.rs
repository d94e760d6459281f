//! Takes the taught model elsewhere: as an archive, as an ONNX file, or into the visitor's own page.

use candor_protocol::{Reply, Request};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::browser::save;
use crate::teach::{Stage, Teach};
use crate::views::widgets;
use crate::worker::Worker;

const ARCHIVE: &str = "candor-model.zip";
/// `SITE/` stands for this site's address.
const SNIPPET: &str = r#"<input type="file" accept="image/*"> <output>Loading…</output>
<script type="module">
  import { load } from "SITE/candor.js";
  const [input, output] = document.querySelectorAll("input, output");
  const show = (error) => (output.textContent = error.message);
  const model = load("candor-model.zip");
  model.then(() => (output.textContent = "Choose a photo."), show);
  input.onchange = () => model.then(async (model) => {
    const { label, confidence, decision } = await model.classify(input.files[0]);
    output.textContent = `${label}, ${Math.floor(confidence * 100)}% sure (${decision})`;
  }).catch(show);
</script>"#;

/// Gets the model's archive, and clears the flag when it has finished.
type Act = Box<dyn Fn(&[u8], RwSignal<bool>)>;

/// The button, and the part that it opens.
pub(super) fn views(teach: Teach) -> [AnyView; 2] {
    let (is_open, has_failed) = (RwSignal::new(false), RwSignal::new(false));
    let archive = button(
        teach,
        "export",
        "Export",
        Box::new(move |archive, is_busy| {
            save::file(ARCHIVE, archive, "application/zip").unwrap_or_default();
            is_busy.set(false);
            is_open.set(true);
        }),
    );
    let onnx = button(
        teach,
        "export-onnx",
        "Export as ONNX",
        Box::new(move |archive, is_busy| {
            let request = Request::Export(archive.to_vec().into());
            has_failed.set(false);
            spawn_local(async move {
                has_failed.try_set(save_onnx(&request).await.is_none());
                is_busy.try_set(false);
            });
        }),
    );
    let location = window().location();
    let page = location.origin().unwrap_or_default() + &location.pathname().unwrap_or_default();
    let snippet = SNIPPET.replace("SITE", page.rsplit_once('/').map_or("", |(site, _)| site));
    let more = view! {
        <details data-testid="elsewhere" prop:open=is_open>
            <summary>"Use it in your own program"</summary>
            <div class="stack">
                <p>"For Python and other languages, export it as an ONNX file. That takes a photo's pixels, and gives the answer."</p>
                <div class="actions">{onnx}</div>
                {move || has_failed.get().then(|| widgets::error("This device could not write the file. Close other tabs, and try again.".to_owned()))}
                <p>"For a web page, paste this into an HTML file. Put that and the exported " {ARCHIVE} " in one folder of a web server."</p>
                <pre data-testid="snippet">{snippet}</pre>
            </div>
        </details>
    };
    [archive, more.into_any()]
}

/// A click while the model is changing is kept until the model is ready.
fn button(teach: Teach, id: &'static str, title: &'static str, act: Act) -> AnyView {
    let (is_wanted, is_busy) = (RwSignal::new(false), RwSignal::new(false));
    Effect::new(move || {
        let ready = teach
            .outcome
            .get()
            .filter(|_| *teach.stage.read() != Stage::Renaming);
        if let Some(model) = ready.filter(|_| is_wanted.get()) {
            is_wanted.set(false);
            act(&model.archives.without_pictures, is_busy);
        }
    });
    let on_click = move |_| {
        if !is_busy.get_untracked() {
            is_busy.set(true);
            is_wanted.set(true);
        }
    };
    view! { <button class="quiet" data-testid=id on:click=on_click>{move || if is_busy.get() { "Exporting…" } else { title }}</button> }.into_any()
}

async fn save_onnx(request: &Request) -> Option<()> {
    match Worker::spawn().ok()?.ask(request).await {
        Ok(Reply::Bytes(file)) => {
            save::file("candor-model.onnx", &file, "application/octet-stream").ok()
        }
        _ => None,
    }
}
