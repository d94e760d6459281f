//! The page's one long task: loads the model, then answers photos in turn.

use std::sync::Arc;

use candor_protocol::{CpuReason, Preference};
use candor_shared::decode::check_file_size;
use candor_shared::manifest::{Example, Manifest};
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, File, Url, UrlSearchParams};

use crate::engine::Engine;
use crate::state::{Classified, State, Status};
use crate::worker::Worker;
use crate::{describe, download};

pub(crate) enum Photo {
    File(File),
    Example(Example),
}

/// Where views hand photos in. One that comes while the model is loading waits its turn.
#[derive(Clone, Copy)]
pub(crate) struct Inbox {
    state: State,
    sender: StoredValue<UnboundedSender<Photo>, LocalStorage>,
}

impl Inbox {
    pub(crate) fn submit(self, photo: Photo) {
        let name = photo.name();
        if self.sender.read_value().unbounded_send(photo).is_ok() {
            self.state.waiting.set(Some(name));
        }
    }
}

pub(crate) fn start(state: State) -> Inbox {
    let (sender, photos) = mpsc::unbounded();
    spawn_local(async move {
        if let Err(cause) = run(state, photos).await {
            state.status.set(Status::Failed(cause));
            state.waiting.set(None);
        }
    });
    Inbox {
        state,
        sender: StoredValue::new_local(sender),
    }
}

async fn run(state: State, mut photos: UnboundedReceiver<Photo>) -> Result<(), String> {
    let (record, manifest_json) = download::record().await?;
    let record = Arc::new(record);
    state.record.set(Some(record.clone()));

    let worker = Worker::spawn()?;
    let show_progress = |received, total| state.status.set(Status::Downloading { received, total });
    let networks = download::networks(&record.manifest, manifest_json, show_progress).await?;
    state.status.set(Status::Starting);
    let mut engine = Engine::start(worker, networks, preference()).await?;
    state.status.set(Status::Ready(engine.backend()));

    while let Some(photo) = photos.next().await {
        state.waiting.set(Some(photo.name()));
        let outcome = match photo.read(&record.manifest).await {
            Ok(file) => engine.classify(&file).await?.and_then(|classification| {
                Ok(Arc::new(Classified {
                    name: photo.name(),
                    object_url: object_url(&file)?,
                    true_label: photo.true_label(),
                    classification,
                }))
            }),
            Err(cause) => Err(cause),
        };
        state.outcome.set(Some(
            outcome.map_err(|cause| format!("{}: {cause}.", photo.name())),
        ));
        state.status.set(Status::Ready(engine.backend()));
        state.waiting.set(None);
    }
    Ok(())
}

/// `?backend=webgpu` or `?backend=cpu` forces a back end.
fn preference() -> Preference {
    let query = window()
        .location()
        .search()
        .and_then(|query| UrlSearchParams::new_with_str(&query));
    match query.ok().and_then(|query| query.get("backend")).as_deref() {
        Some("webgpu") => Preference::WebGpu,
        Some("cpu") => Preference::Cpu(CpuReason::Requested),
        _ => Preference::Fastest,
    }
}

fn object_url(file: &[u8]) -> Result<String, String> {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(file)));
    blob.and_then(|blob| Url::create_object_url_with_blob(&blob))
        .map_err(describe)
}

impl Photo {
    fn name(&self) -> String {
        match self {
            Self::File(file) => file.name(),
            Self::Example(example) => example.file.clone(),
        }
    }

    fn true_label(&self) -> Option<String> {
        match self {
            Self::File(_) => None,
            Self::Example(example) => Some(example.label.clone()),
        }
    }

    async fn read(&self, manifest: &Manifest) -> Result<Vec<u8>, String> {
        match self {
            Self::File(file) => {
                check_file_size(file.size() as u64).map_err(|error| error.to_string())?;
                let buffer = JsFuture::from(file.array_buffer())
                    .await
                    .map_err(describe)?;
                Ok(Uint8Array::new(&buffer).to_vec())
            }
            Self::Example(example) => download::verified(manifest, &example.file, |_| ()).await,
        }
    }
}
