//! A worker with the model loaded. Whenever WebGPU fails, a new worker takes over on the CPU.

use candor_page_core::failure::Failure;
use candor_protocol::{Backend, CpuReason, Networks, Preference, Reply, Request};

use crate::opening::TOO_MUCH;
use crate::worker::Worker;

pub(crate) struct Engine {
    worker: Worker,
    backend: Backend,
    networks: Networks,
}

impl Engine {
    pub(crate) async fn start(
        worker: Worker,
        networks: Networks,
        preference: Preference,
    ) -> Result<Self, Failure> {
        let may_use_gpu = !matches!(preference, Preference::Cpu(_));
        let (worker, backend) = match load(worker, &networks, preference).await {
            Err(failure) if may_use_gpu => {
                load_on_cpu(&networks, CpuReason::WebGpuFailed(failure.into_cause())).await?
            }
            loaded => loaded?,
        };
        Ok(Self {
            worker,
            backend,
            networks,
        })
    }

    pub(crate) fn backend(&self) -> Backend {
        self.backend.clone()
    }

    pub(crate) fn networks(&self) -> Networks {
        self.networks.clone()
    }

    /// An error means that no worker is left to classify anything.
    pub(crate) async fn ask(&mut self, request: &Request) -> Result<Reply, Failure> {
        loop {
            let cause = match self.worker.ask(request).await {
                Ok(reply) => return Ok(reply),
                Err(cause) => cause,
            };
            match self.backend() {
                Backend::WebGpu { .. } => self.restart(CpuReason::WebGpuFailed(cause)).await?,
                Backend::Cpu(reason) => {
                    self.restart(reason).await?;
                    return Ok(Reply::Unreadable(TOO_MUCH.to_owned()));
                }
            }
        }
    }

    async fn restart(&mut self, reason: CpuReason) -> Result<(), Failure> {
        (self.worker, self.backend) = load_on_cpu(&self.networks, reason).await?;
        Ok(())
    }
}

async fn load_on_cpu(networks: &Networks, reason: CpuReason) -> Result<(Worker, Backend), Failure> {
    load(Worker::spawn()?, networks, Preference::Cpu(reason)).await
}

async fn load(
    mut worker: Worker,
    networks: &Networks,
    preference: Preference,
) -> Result<(Worker, Backend), Failure> {
    let backend = worker
        .load(&Request::Load(networks.clone(), preference))
        .await?;
    Ok((worker, backend))
}
