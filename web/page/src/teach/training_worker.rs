//! A worker with the general encoder loaded. Dropping it ends whatever it is doing.

use candor_images::decode::Levels;
use candor_page_core::failure::Failure;
use candor_protocol::teaching::{Course, Progress, SIDE, Sample, Taught};
use candor_protocol::{Backend, Picture, Preference, Reply, Request, Square};

use crate::opening::{self, Refusal, TOO_MUCH};
use crate::worker::{OUT_OF_TURN, Worker};

pub(super) struct TrainingWorker {
    worker: Worker,
    /// A picture can crash the worker, and then it takes a new one.
    pub(super) has_crashed: bool,
    pub(super) backend: Backend,
}

impl TrainingWorker {
    pub(super) async fn start(
        mut worker: Worker,
        general: Vec<u8>,
        preference: Preference,
    ) -> Result<Self, Failure> {
        let backend = worker
            .load(&Request::LoadGeneral(general, preference))
            .await?;
        Ok(Self {
            worker,
            has_crashed: false,
            backend,
        })
    }

    pub(super) fn is_on_gpu(&self) -> bool {
        matches!(self.backend, Backend::WebGpu { .. })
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
        reply.or(Err(Refusal::Unreadable(TOO_MUCH.to_owned())))
    }
}
