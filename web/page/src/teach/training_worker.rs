//! A worker with the general encoder loaded. Dropping it ends whatever it is doing.

use candor_images::decode::Levels;
use candor_protocol::teaching::{Course, Progress, SIDE, Sample, Taught};
use candor_protocol::{Backend, Picture, Preference, Reply, Request, Square};

use crate::engine::OUT_OF_TURN;
use crate::opening::{self, Refusal};
use crate::worker::Worker;

pub(super) struct TrainingWorker {
    worker: Worker,
    /// A picture can crash the worker, and then it takes a new one.
    pub(super) has_crashed: bool,
    pub(super) is_on_gpu: bool,
}

impl TrainingWorker {
    pub(super) async fn start(
        mut worker: Worker,
        general: Vec<u8>,
        preference: Preference,
    ) -> Result<Self, String> {
        let reply = worker
            .ask(&Request::LoadGeneral(general, preference))
            .await?;
        Ok(Self {
            worker,
            has_crashed: false,
            is_on_gpu: matches!(reply, Reply::Loaded(Backend::WebGpu { .. })),
        })
    }

    pub(super) async fn open(&mut self, picture: Picture) -> Result<Vec<Square>, Refusal> {
        opening::squares(
            self.ask(&Request::Open(picture, SIDE, Levels::OwnRange))
                .await?,
        )
    }

    pub(super) async fn examine(&mut self, square: Square) -> Result<Sample, Refusal> {
        match self.ask(&Request::Examine(square)).await? {
            Reply::Examined(sample) => Ok(sample),
            other => Err(Refusal::of(other)),
        }
    }

    pub(super) async fn teach(
        &mut self,
        course: Course,
        on_progress: impl Fn(Progress),
    ) -> Result<Taught, String> {
        let mut reply = self.worker.ask(&Request::Teach(course)).await?;
        loop {
            match reply {
                Reply::Progress(progress) => on_progress(progress),
                Reply::Taught(taught) => return Ok(taught),
                _ => return Err(OUT_OF_TURN.to_owned()),
            }
            reply = self.worker.next_reply().await?;
        }
    }

    async fn ask(&mut self, request: &Request) -> Result<Reply, Refusal> {
        let reply = self.worker.ask(request).await;
        self.has_crashed = reply.is_err();
        reply.map_err(|cause| Refusal::Unreadable(crate::engine::too_much(&cause)))
    }
}
