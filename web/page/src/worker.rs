//! One web worker, as requests and replies.

use candor_page_core::failure::Failure;
use candor_protocol::{Backend, Reply, Request};
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use wasm_bindgen::prelude::*;
use web_sys::{ErrorEvent, Event, MessageEvent, WorkerOptions, WorkerType};

use crate::browser::download;
use crate::{describe, site};

/// Trunk names this after the worker's package.
const SCRIPT: &str = "candor-worker_loader.js";
/// What that script loads.
const PROGRAM: [&str; 2] = ["candor-worker.js", "candor-worker_bg.wasm"];
/// A worker that fails to start this often, though its files can be had, never will.
const STARTS: usize = 3;

pub(crate) const OUT_OF_TURN: &str = "the worker answered out of turn";

pub(crate) struct Worker {
    handle: web_sys::Worker,
    replies: UnboundedReceiver<Reply>,
    is_listening: bool,
    _listener: Closure<dyn Fn(Event)>,
}

impl Worker {
    /// Returns at once, while the worker's program downloads.
    pub(crate) fn spawn() -> Result<Self, Failure> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let script = site::app_folder() + SCRIPT;
        let handle = web_sys::Worker::new_with_options(&script, &options)
            .map_err(describe)
            .map_err(Failure::of_device)?;
        let (sender, replies) = mpsc::unbounded();
        let listener = Closure::<dyn Fn(_)>::new(move |event: Event| {
            sender.unbounded_send(reply_in(&event)).ok();
        });
        handle.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        handle.set_onerror(Some(listener.as_ref().unchecked_ref()));
        Ok(Self {
            handle,
            replies,
            is_listening: false,
            _listener: listener,
        })
    }

    /// After an error, this worker is of no more use.
    pub(crate) async fn ask(&mut self, request: &Request) -> Result<Reply, String> {
        self.start().await?;
        let message = serde_wasm_bindgen::to_value(request).map_err(describe)?;
        self.handle.post_message(&message).map_err(describe)?;
        self.next_reply().await
    }

    /// A worker does not say whether it was the connection that failed it, so this looks for itself.
    async fn start(&mut self) -> Result<(), String> {
        let mut starts = 1;
        while !self.is_listening {
            match self.next_reply().await {
                Ok(reply) => self.is_listening = matches!(reply, Reply::Listening),
                Err(cause) if starts == STARTS => return Err(cause),
                Err(_) => {
                    for file in [SCRIPT].iter().chain(&PROGRAM) {
                        download::reach(&(site::app_folder() + file)).await;
                    }
                    *self = Self::spawn().map_err(Failure::into_cause)?;
                    starts += 1;
                }
            }
        }
        Ok(())
    }

    /// Asks for a model to be loaded.
    pub(crate) async fn load(&mut self, request: &Request) -> Result<Backend, Failure> {
        match self.ask(request).await.map_err(Failure::of_device)? {
            Reply::Loaded(backend) => Ok(backend),
            Reply::Unreadable(cause) => Err(Failure::damaged(cause)),
            _ => Err(Failure::of_device(OUT_OF_TURN)),
        }
    }

    /// Waits for another reply, after one that was only progress.
    pub(crate) async fn next_reply(&mut self) -> Result<Reply, String> {
        match self.replies.next().await {
            Some(Reply::Failed(cause)) => Err(cause),
            Some(reply) => Ok(reply),
            None => Err("the worker has stopped".to_owned()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.handle.set_onmessage(None);
        self.handle.set_onerror(None);
        self.handle.terminate();
    }
}

fn reply_in(event: &Event) -> Reply {
    if let Some(message) = event.dyn_ref::<MessageEvent>() {
        let reply = serde_wasm_bindgen::from_value(message.data());
        return reply.unwrap_or_else(|cause| Reply::Failed(cause.to_string()));
    }
    Reply::Failed(match event.dyn_ref::<ErrorEvent>() {
        Some(error) => error.message(),
        None => "the worker's program could not be downloaded".to_owned(),
    })
}
