//! The one task that reads waiting photos and then trains.

use candor_protocol::teaching::{Archives, Losses, Progress, Taught, Tested};
use futures::FutureExt;
use futures::future::abortable;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::intake::Job;
use super::reading::Reading;
use super::storage::TaughtModel;
use super::training_worker::TrainingWorker;
use super::{Outcome, Stage, Teach};
use crate::bundle::Source;
use crate::{browser, describe};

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
        self.first_look.set(None);
        self.stage.set(stage);
    }

    async fn read_and_train(self) -> Result<(), String> {
        let is_ready = || self.collection.read_untracked().shortfall().is_none();
        if self.waiting() == 0 && !is_ready() {
            return Ok(());
        }
        let trainer = Reading::all(self).await?;
        self.storage.set_reading(false);
        match is_ready() {
            true => self.train(trainer).await,
            false => Ok(()),
        }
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
