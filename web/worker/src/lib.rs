//! The web worker that decodes photos and runs the networks, so that the page never freezes.
#![cfg(target_arch = "wasm32")]

mod classifier;
mod deployed;
mod device;
mod packing;
mod pictures;

use candor_bundle::files::BundleFiles;
use candor_nets::Device;
use candor_page_core::{prediction_files, review_files};
use candor_protocol::reviewing::Packing;
use candor_protocol::teaching::SIDE;
use candor_protocol::{Preference, Reply, Request, Square};
use candor_teaching::Teacher;
use futures::StreamExt;
use futures::channel::mpsc;
use image::RgbImage;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use classifier::Classifier;
use device::Runner;
use packing::Packer;

// Unless something calls this, the linker does at the start of every exported function, even the allocator's.
// The GPU stack has thousands of constructors, which then take longer than a photo's answer.
#[allow(unsafe_code, reason = "the linker defines it, with no arguments")]
unsafe extern "C" {
    safe fn __wasm_call_ctors();
}

#[wasm_bindgen(start)]
fn start() {
    __wasm_call_ctors();
    // A panic ends this worker, and the page would otherwise wait for ever.
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        send(&Reply::Failed(
            panic.payload_as_str().unwrap_or("it crashed").to_owned(),
        ));
    }));
    let (sender, mut messages) = mpsc::unbounded();
    let on_message = Closure::<dyn Fn(_)>::new(move |event: MessageEvent| {
        sender.unbounded_send(event.data()).ok();
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    send(&Reply::Listening);

    wasm_bindgen_futures::spawn_local(async move {
        let (mut loaded, mut deployed) = (Loaded::Nothing, None);
        while let Some(message) = messages.next().await {
            // The module's calls are a type of their own, so that the page need not download their code.
            let call = js_sys::Reflect::get(&message, &"Module".into())
                .ok()
                .filter(JsValue::is_object);
            let reply = match call.map(serde_wasm_bindgen::from_value) {
                Some(Ok(call)) => deployed::respond(&mut deployed, call).await,
                Some(Err(cause)) => Ok(Reply::Unreadable(cause.to_string())),
                None => respond(&mut loaded, message).await,
            };
            send(&reply.unwrap_or_else(|cause| Reply::Failed(cause.to_string())));
        }
    });
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

enum Loaded {
    Nothing,
    Classifier(Box<Classifier>),
    Teacher(Box<Teacher>),
    Packer(Box<Packer>),
}

impl Runner for Teacher {
    type Files = Vec<u8>;
    const QUICK_MS: f64 = 150.0;

    async fn load(general: Vec<u8>, device: &Device) -> Result<Self> {
        Ok(Self::load(general, device).await.map_err(plain)?)
    }

    async fn rehearse(&self) -> Result<()> {
        self.examine(&RgbImage::new(SIDE, SIDE))
            .await
            .map_err(plain)?;
        Ok(())
    }
}

#[allow(clippy::needless_pass_by_value, reason = "it is for `map_err`")]
fn plain(cause: anyhow::Error) -> String {
    format!("{cause:#}")
}

/// Keeps what has loaded. A fault of the files, or of a GPU, leaves the worker able to go on.
async fn load<T: Runner>(
    slot: &mut Loaded,
    kind: fn(Box<T>) -> Loaded,
    files: T::Files,
    preference: Preference,
) -> Reply {
    match device::load(files, preference).await {
        Ok((runner, backend)) => {
            *slot = kind(Box::new(runner));
            Reply::Loaded(backend)
        }
        Err(cause) => Reply::Unreadable(cause.to_string()),
    }
}

async fn respond(loaded: &mut Loaded, message: JsValue) -> Result<Reply> {
    match (serde_wasm_bindgen::from_value(message)?, &mut *loaded) {
        (Request::Open(picture, side, levels), _) => Ok(pictures::open(picture, side, levels)),
        (Request::Load(networks, preference), _) => {
            Ok(load(loaded, Loaded::Classifier, networks, preference).await)
        }
        (
            Request::Classify {
                squares,
                corruption,
                first_seed,
                asks_all,
            },
            Loaded::Classifier(classifier),
        ) => {
            classifier
                .classify(squares, corruption, first_seed, asks_all)
                .await
        }
        (
            Request::Heat {
                square,
                corruption,
                member,
                class,
            },
            Loaded::Classifier(classifier),
        ) => classifier.heat(square, corruption, member, class).await,
        (Request::Sort(file, pixels), Loaded::Classifier(classifier)) => {
            classifier.sort(file, pixels).await
        }
        (Request::LoadGeneral(file, preference), _) => {
            Ok(load(loaded, Loaded::Teacher, file, preference).await)
        }
        (Request::Examine(Square(rgb)), Loaded::Teacher(teacher)) => {
            let square =
                RgbImage::from_raw(SIDE, SIDE, rgb).ok_or("a picture is of another size")?;
            Ok(Reply::Examined(
                teacher.examine(&square).await.map_err(plain)?,
            ))
        }
        (Request::Teach(course), Loaded::Teacher(teacher)) => {
            let taught = teacher.teach(course, &|progress| send(&Reply::Progress(progress)));
            Ok(Reply::Taught(taught.map_err(plain)?))
        }
        (Request::Rename(archives, renaming), _) => Ok(Reply::Renamed(
            candor_teaching::rename(&archives, &renaming).map_err(plain)?,
        )),
        (Request::Export(archive), _) => deployed::export(archive).await,
        (Request::Unpack(archive), _) => Ok(unpack(&archive)),
        (Request::Read(files, positive), _) => {
            Ok(prediction_files::read(&files, positive).map_or_else(Reply::NotRead, Reply::Read))
        }
        (Request::SaveReview(review), _) => Ok(Reply::Bytes(review_files::csv(&review).into())),
        (Request::Watch(review, watching), _) => {
            Ok(review_files::watch(&review, &watching)
                .map_or_else(Reply::Unreadable, Reply::Watched))
        }
        (Request::Pack(Packing::Start(classes)), _) => {
            *loaded = Loaded::Packer(Box::new(Packer::new(&classes)));
            Ok(Reply::Bytes(Default::default()))
        }
        (Request::Pack(step), Loaded::Packer(packer)) => {
            Ok(Reply::Bytes(packer.take(step)?.into()))
        }
        _ => Err("no model is loaded".into()),
    }
}

fn send(reply: &Reply) {
    let message = serde_wasm_bindgen::to_value(reply).unwrap_throw();
    scope().post_message(&message).unwrap_throw();
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn unpack(archive: &[u8]) -> Reply {
    match BundleFiles::from_archive(archive) {
        Ok(files) => Reply::Unpacked(
            files
                .0
                .into_iter()
                .map(|(name, contents)| (name, contents.into()))
                .collect(),
        ),
        Err(cause) => Reply::Unreadable(cause.to_string()),
    }
}
