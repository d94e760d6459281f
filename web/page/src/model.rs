//! A bundle's networks. They load when they are first needed, and answer requests in turn.
//!
//! Where the later members have weights of their own, the first answers while those download. A new worker with all of them then takes over.

use std::rc::Rc;
use std::sync::Arc;

use candor_images::corruption::Corruption;
use candor_page_core::failure::Failure;
use candor_protocol::reviewing::SortedFile;
use candor_protocol::{
    Backend, Classification, CpuReason, Networks, Picture, Preference, Reply, Request, Square,
};
use futures::lock::Mutex;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::UrlSearchParams;

use crate::bundle::Bundle;
use crate::engine::Engine;
use crate::opening::{self, Refusal};
use crate::worker::Worker;

#[derive(Clone, PartialEq)]
pub(crate) enum Status {
    Asleep,
    Downloading { received: u64, total: u64 },
    Starting,
    Ready(Backend),
    Failed(Failure),
}

#[derive(Clone, Copy)]
pub(crate) struct LiveModel {
    bundle: StoredValue<Arc<Bundle>>,
    engine: StoredValue<Rc<Mutex<Option<Engine>>>, LocalStorage>,
    pub(crate) status: RwSignal<Status>,
    /// That of the later members, if they are a second download.
    pub(crate) second: RwSignal<Status>,
}

impl Status {
    pub(crate) fn is_loading(&self) -> bool {
        matches!(self, Self::Downloading { .. } | Self::Starting)
    }
}

impl LiveModel {
    pub(crate) fn new(bundle: Arc<Bundle>) -> Self {
        Self {
            bundle: StoredValue::new(bundle),
            engine: StoredValue::new_local(Rc::default()),
            status: RwSignal::new(Status::Asleep),
            second: RwSignal::new(Status::Asleep),
        }
    }

    pub(crate) fn bundle(self) -> Arc<Bundle> {
        self.bundle.get_value()
    }

    /// The side of the square that its first network sees, in pixels.
    pub(crate) fn input_size(self) -> u32 {
        let bundle = self.bundle();
        bundle.manifest.architecture.preprocessing().input_size
    }

    /// Whether an answer now comes from every member.
    pub(crate) fn is_whole(self) -> bool {
        !self.bundle().manifest.architecture.has_second_download()
            || matches!(*self.second.read(), Status::Ready(_))
    }

    /// Starts loading ahead of the first request.
    pub(crate) fn wake(self) {
        spawn_local(async move { self.load(&mut *self.engine.get_value().lock().await).await });
    }

    /// Ends the worker and frees its memory, once it has answered what it was asked.
    pub(crate) fn sleep(self) {
        spawn_local(async move {
            *self.engine.get_value().lock().await = None;
            self.status.set(Status::Asleep);
            if !self.second.read_untracked().is_loading() {
                self.second.set(Status::Asleep);
            }
        });
    }

    pub(crate) async fn open(self, picture: Picture) -> Result<Vec<Square>, Refusal> {
        let bundle = self.bundle();
        let side = bundle.manifest.architecture.preprocessing().source_size;
        let levels = bundle.manifest.levels;
        opening::squares(self.ask(Request::Open(picture, side, levels)).await?)
    }

    pub(crate) async fn classify(
        self,
        squares: Vec<Square>,
        corruption: Corruption,
        first_seed: u64,
        asks_all: bool,
    ) -> Result<Vec<Classification>, Refusal> {
        match self
            .ask(Request::Classify {
                squares,
                corruption,
                first_seed,
                asks_all,
            })
            .await?
        {
            Reply::Classified(all) => Ok(all),
            other => Err(Refusal::of(other)),
        }
    }

    /// `pixels` are for a file that only the browser could decode. The model must be whole.
    pub(crate) async fn sort(
        self,
        file: Vec<u8>,
        pixels: Option<Picture>,
    ) -> Result<SortedFile, Refusal> {
        match self.ask(Request::Sort(file.into(), pixels)).await? {
            Reply::Sorted(sorted) => Ok(sorted),
            other => Err(Refusal::of(other)),
        }
    }

    /// The network's view of a square, bright where it speaks for `class`.
    pub(crate) async fn heat(
        self,
        square: Square,
        corruption: Corruption,
        member: usize,
        class: usize,
    ) -> Option<Vec<u8>> {
        match self
            .ask(Request::Heat {
                square,
                corruption,
                member,
                class,
            })
            .await
        {
            Ok(Reply::Bytes(rgb)) => Some(rgb.into_vec()),
            _ => None,
        }
    }

    async fn ask(self, request: Request) -> Result<Reply, Refusal> {
        let shared = self.engine.get_value();
        let mut slot = shared.lock().await;
        self.load(&mut slot).await;
        let mut engine = slot.take().ok_or(Refusal::NoModel)?;
        let reply = engine.ask(&request).await;
        self.settle(
            &mut slot,
            reply.as_ref().map(|_| engine).map_err(Failure::clone),
        );
        reply.or(Err(Refusal::NoModel))
    }

    async fn load(self, slot: &mut Option<Engine>) {
        if self.status.get_untracked() == Status::Asleep {
            let networks = self.bundle().no_networks();
            self.settle(slot, self.start(networks, preference(), self.status).await);
            self.load_second();
        }
    }

    /// Fetches the later members, unless they are here or on their way. After a failure it tries again.
    pub(crate) fn load_second(self) {
        let Status::Ready(backend) = self.status.get_untracked() else {
            return;
        };
        if untrack(|| self.is_whole() || self.second.read().is_loading()) {
            return;
        }
        self.second.set(Status::Starting);
        let preference = match backend {
            // A larger network may well be faster on the GPU.
            Backend::WebGpu { .. } | Backend::Cpu(CpuReason::Faster) => preference(),
            Backend::Cpu(reason) => Preference::Cpu(reason),
        };
        spawn_local(async move {
            let shared = self.engine.get_value();
            let so_far = shared.lock().await.as_ref().map(Engine::networks);
            let networks = Networks {
                has_later_members: true,
                ..so_far.unwrap_or_else(|| self.bundle().no_networks())
            };
            let whole = self.start(networks, preference, self.second).await;
            let mut slot = shared.lock().await;
            self.second.set(match whole {
                // Another run was chosen meanwhile.
                _ if slot.is_none() => Status::Asleep,
                Ok(engine) => {
                    self.settle(&mut slot, Ok(engine));
                    self.status.get_untracked()
                }
                Err(cause) => Status::Failed(cause),
            });
        });
    }

    async fn start(
        self,
        networks: Networks,
        preference: Preference,
        status: RwSignal<Status>,
    ) -> Result<Engine, Failure> {
        let worker = Worker::spawn()?;
        let show_progress = |received, total| status.set(Status::Downloading { received, total });
        let networks = self.bundle().complete(networks, show_progress).await?;
        status.set(Status::Starting);
        Engine::start(worker, networks, preference).await
    }

    fn settle(self, slot: &mut Option<Engine>, engine: Result<Engine, Failure>) {
        let status = match &engine {
            Ok(engine) => Status::Ready(engine.backend()),
            Err(cause) => Status::Failed(cause.clone()),
        };
        if self.status.get_untracked() != status {
            self.status.set(status);
        }
        *slot = engine.ok();
    }
}

/// `?backend=webgpu` or `?backend=cpu` forces a back end.
pub(crate) fn preference() -> Preference {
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
