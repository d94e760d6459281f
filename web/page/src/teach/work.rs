//! The one task that reads waiting photos and then trains.

use candor_bundle::format::BACKBONE_FILE;
use candor_page_core::collection::Photo;
use candor_protocol::teaching::{Archives, Losses, Progress, Taught, Tested};
use futures::FutureExt;
use futures::future::abortable;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::intake::Job;
use super::storage::TaughtModel;
use super::training_worker::TrainingWorker;
use super::{Outcome, Stage, Teach};
use crate::bundle::Source;
use crate::worker::Worker;
use crate::{browser, describe, site};

const NO_BACKBONE: &str = "this site was published without the backbone that Teach needs";

impl Teach {
    pub(super) fn enqueue(self, jobs: Vec<Job>) {
        if !jobs.is_empty() {
            self.jobs.write_value().extend(jobs);
            self.storage.set_reading(true);
            self.train_anew();
        }
    }

    /// How many photos are still to be read.
    pub(super) fn waiting(self) -> usize {
        self.jobs.read_value().iter().map(Job::photos).sum()
    }

    /// Reading goes on, and training starts again.
    pub(crate) fn train_anew(self) {
        if matches!(self.stage.get_untracked(), Stage::Training { .. }) {
            self.abort();
        }
        self.forget_model();
        self.work();
    }

    /// The photos that have been read stay.
    pub(crate) fn cancel(self) {
        self.abort();
        self.forget_model();
        let is_reading = matches!(
            self.stage.get_untracked(),
            Stage::Reading { total: 1.., .. }
        );
        match is_reading || self.waiting() > 0 {
            true => self.stop("You cancelled while it was reading"),
            false => self.end(Stage::Cancelled),
        }
    }

    /// Stops, and says that some photos will never be read.
    pub(super) fn stop(self, why: &str) {
        self.jobs.write_value().clear();
        self.storage.set_reading(false);
        let note =
            format!("{why}, so some photos are missing. Choose them again: none is added twice.");
        self.remarks.write().notes.push(note);
        self.end(Stage::Cancelled);
    }

    pub(super) fn abort(self) {
        if let Some(task) = self.task.write_value().take() {
            task.abort();
        }
    }

    pub(super) fn forget_model(self) {
        if self.outcome.write().take().is_some() {
            self.library.set_taught(None);
            self.storage.delete_model();
        }
        self.too_small.set(Vec::new());
        self.losses.set(Losses::default());
        self.tested.set(Tested::default());
    }

    pub(super) fn work(self) {
        if self.task.read_value().is_some() {
            return;
        }
        let (task, handle) = abortable(async move {
            let result = self.read_and_train().await;
            self.task.set_value(None);
            self.end(result.map_or_else(Stage::Failed, |()| Stage::Idle));
        });
        self.task.set_value(Some(handle));
        self.stage.set(Stage::Reading { done: 0, total: 0 });
        spawn_local(task.map(drop));
    }

    pub(super) fn end(self, stage: Stage) {
        if self.outcome.read_untracked().is_none() {
            self.library.remove_taught();
        }
        self.stage.set(stage);
    }

    async fn read_and_train(self) -> Result<(), String> {
        let is_ready = || self.collection.read_untracked().shortfall().is_none();
        if self.waiting() == 0 && !is_ready() {
            return Ok(());
        }
        let (backbone, bytes) = site::general_backbone().ok_or(NO_BACKBONE)?;
        let mut trainer = self.start_worker(&backbone, bytes).await?;
        let photos = self.collection.read_untracked().photos.clone();
        let outdated = photos.iter().filter(|photo| photo.backbone != backbone);
        self.jobs
            .write_value()
            .extend(outdated.map(|photo| Job::again(photo)));

        let mut done = 0;
        while let Some(job) = self.next_job() {
            let (name, total) = (job.name.clone(), done + job.photos() + self.waiting());
            let after = done + job.photos();
            let on_photo = |photo| {
                self.take_in(photo);
                done += 1;
                self.stage.set(Stage::Reading { done, total });
            };
            if let Err(refusal) = job.run(&mut trainer, &backbone, on_photo).await {
                let cause = refusal.cause().unwrap_or_default();
                self.remarks
                    .write()
                    .unreadable
                    .push(format!("{name}: {cause}"));
            }
            done = after;
            if trainer.has_crashed {
                trainer = self.start_worker(&backbone, bytes).await?;
            }
        }
        self.storage.set_reading(false);
        match is_ready() {
            true => self.train(trainer).await,
            false => Ok(()),
        }
    }

    fn next_job(self) -> Option<Job> {
        self.jobs.write_value().pop_front()
    }

    fn take_in(self, photo: Photo) {
        let is_a_copy = self.collection.read_untracked().has_copy_of(&photo);
        match is_a_copy {
            // A still scene repeats its frames, which is nothing to report.
            true => self.remarks.write().copies += usize::from(photo.burst.is_none()),
            false => self.keep(photo),
        }
    }

    async fn start_worker(self, folder: &str, total: u64) -> Result<TrainingWorker, String> {
        let worker = Worker::spawn()?;
        if self.general.read_value().is_none() {
            let mut received = 0;
            let mut on_chunk = |bytes| {
                received += bytes;
                self.stage.set(Stage::Downloading { received, total });
            };
            on_chunk(0);
            let file = Source::Folder(folder.to_owned())
                .fetch(BACKBONE_FILE, total, on_chunk)
                .await?;
            self.general.set_value(Some(file));
        }
        self.stage.set(Stage::Reading {
            done: 0,
            total: self.waiting(),
        });
        let trainer =
            TrainingWorker::start(worker, self.general.get_value().unwrap_or_default()).await;
        // The next try then downloads it again.
        trainer.inspect_err(|_| self.general.set_value(None))
    }

    async fn train(self, mut trainer: TrainingWorker) -> Result<(), String> {
        self.stage.set(Stage::Training {
            round: 0,
            share: 0.0,
        });
        self.library.set_taught(None);
        let show = |progress| match progress {
            Progress::Step { round, share } => self.stage.set(Stage::Training { round, share }),
            Progress::Losses(losses) => self.losses.set(losses),
            Progress::Tested(tested) => self.tested.set(tested),
        };
        let course = self.collection.read_untracked().course();
        let Taught { too_small, model } = trainer.teach(course, show).await?;
        drop(trainer);
        let Some((
            report,
            Archives {
                with_pictures,
                without_pictures,
            },
        )) = model
        else {
            self.too_small.set(too_small);
            return Ok(());
        };
        let blob = |archive: Vec<u8>| browser::blob(&archive, "application/zip").map_err(describe);
        let model = TaughtModel {
            report,
            too_small,
            bundle: blob(with_pictures)?,
            export: blob(without_pictures)?,
        };
        self.present(model.clone()).await?;
        self.storage
            .put_model(&model, &self.collection.read_untracked().fingerprint());
        Ok(())
    }

    pub(super) async fn present(
        self,
        TaughtModel {
            report,
            too_small,
            bundle,
            export,
        }: TaughtModel,
    ) -> Result<(), String> {
        let run = self
            .library
            .open_bundle(Source::of_archive(&bundle).await?)
            .await?;
        self.library.set_taught(Some(run));
        self.too_small.set(too_small);
        self.losses.set(report.losses.clone());
        self.tested.set(report.tested.clone());
        self.outcome.set(Some(Outcome { report, export }));
        Ok(())
    }
}
