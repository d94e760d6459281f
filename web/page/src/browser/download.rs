//! Downloads that outlast a lost connection: they wait, and try again.

use std::cell::RefCell;
use std::pin::pin;

use futures::StreamExt;
use futures::channel::oneshot;
use futures::future::{Either, select};
use gloo_net::http::Request;
use gloo_timers::future::TimeoutFuture;
use js_sys::Uint8Array;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::spawn_local;
use wasm_streams::ReadableStream;
use web_sys::{Event, HtmlImageElement, RequestCache};

/// A connection that brings nothing for this long counts as lost.
const SILENCE_MS: u32 = 30_000;
const FIRST_PAUSE_MS: u32 = 1000;
const LONGEST_PAUSE_MS: u32 = 8000;
/// A picture that fails this often, though its file can be had, is damaged.
const PICTURE_TRIES: u32 = 3;

thread_local! {
    /// How many downloads wait for the connection.
    static WAITING: ArcRwSignal<usize> = ArcRwSignal::new(0);
    static PAUSED: RefCell<Vec<oneshot::Sender<()>>> = RefCell::default();
}

/// Why another try would not help.
pub(crate) enum Fault {
    /// The server's status.
    Refused(u16),
    TooLong,
    /// A visitor's own file can no longer be read.
    Gone,
}

/// Counts one download as waiting, for as long as it lives.
struct Waiting;

impl Waiting {
    fn start() -> Self {
        WAITING.with(|count| *count.write() += 1);
        Self
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.with(|count| *count.write() -= 1);
    }
}

pub(crate) fn is_waiting() -> bool {
    WAITING.with(|count| count.get() > 0)
}

/// Ends every pause.
pub(crate) fn try_again() {
    drop(PAUSED.take());
}

/// Lasts so long, unless there is reason to try again sooner.
pub(super) async fn pause(milliseconds: u32) {
    let (sender, woken) = oneshot::channel();
    PAUSED.with_borrow_mut(|paused| {
        paused.retain(|other| !other.is_canceled());
        paused.push(sender);
    });
    select(woken, TimeoutFuture::new(milliseconds)).await;
}

/// `on_progress` gets the bytes received so far, which start again from 0 with each try.
pub(crate) async fn fetch(
    url: &str,
    most_bytes: u64,
    mut on_progress: impl FnMut(u64),
) -> Result<Vec<u8>, Fault> {
    let (mut waiting, mut pause_ms) = (None, FIRST_PAUSE_MS);
    loop {
        let mut on_progress = |received| {
            if waiting.take().is_some() {
                try_again();
            }
            on_progress(received);
        };
        match try_once(url, most_bytes, &mut on_progress).await {
            Some(result) => return result,
            None if url.starts_with("blob:") => return Err(Fault::Gone),
            None => waiting.get_or_insert_with(Waiting::start),
        };
        pause(pause_ms).await;
        pause_ms = LONGEST_PAUSE_MS.min(2 * pause_ms);
    }
}

/// Waits until the file can be had, and tells whether the server has it.
pub(crate) async fn reach(url: &str) -> bool {
    matches!(fetch(url, 0, |_| ()).await, Ok(_) | Err(Fault::TooLong))
}

/// There is no result where the connection or the server gave way.
async fn try_once(
    url: &str,
    most_bytes: u64,
    on_progress: &mut dyn FnMut(u64),
) -> Option<Result<Vec<u8>, Fault>> {
    // Asking the server each time lets a reload mend a file that arrived damaged.
    let response = in_time(Request::get(url).cache(RequestCache::NoCache).send())
        .await?
        .ok()?;
    match response.status() {
        200 => {}
        408 | 429 | 500.. => return None,
        status => return Some(Err(Fault::Refused(status))),
    }
    let (mut chunks, mut contents) = (
        ReadableStream::from_raw(response.body()?).into_stream(),
        Vec::new(),
    );
    while let Some(chunk) = in_time(chunks.next()).await? {
        let chunk = Uint8Array::from(chunk.ok()?);
        let received = contents.len() as u64 + u64::from(chunk.length());
        on_progress(received);
        if received > most_bytes {
            return Some(Err(Fault::TooLong));
        }
        contents.extend(chunk.to_vec());
    }
    Some(Ok(contents))
}

async fn in_time<T>(step: impl Future<Output = T>) -> Option<T> {
    match select(pin!(step), TimeoutFuture::new(SILENCE_MS)).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}

/// From now on, pauses end when the browser is online again, and every picture that fails is tried again.
pub(crate) fn watch() {
    window_event_listener(ev::online, |_| try_again());
    let on_error = Closure::<dyn Fn(_)>::new(|event: Event| {
        if let Some(picture) = event.target().and_then(|target| target.dyn_into().ok()) {
            spawn_local(load_again(picture));
        }
    });
    // A picture's error does not bubble, so it is caught on its way down.
    window()
        .add_event_listener_with_callback_and_bool(
            "error",
            on_error.into_js_value().unchecked_ref(),
            true,
        )
        .unwrap_or_default();
}

async fn load_again(picture: HtmlImageElement) {
    let tries = picture
        .get_attribute("data-tries")
        .and_then(|tries| tries.parse().ok());
    let (url, tries): (_, u32) = (picture.src(), tries.unwrap_or(1));
    if url.starts_with("http") && tries < PICTURE_TRIES && reach(&url).await && picture.src() == url
    {
        picture
            .set_attribute("data-tries", &(tries + 1).to_string())
            .unwrap_or_default();
        picture.set_src(&url);
    }
}
