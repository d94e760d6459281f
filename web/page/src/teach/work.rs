//! The one task that reads waiting photos and then trains, or gives a model its new names.

use std::rc::Rc;

use candor_page_core::failure::Failure;
use candor_protocol::teaching::{Losses, Progress, Renaming, Taught, Tested};
use candor_protocol::{Reply, Request};
use futures::FutureExt;
use futures::future::abortable;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::intake::Job;
use super::reading::Reading;
use super::training_worker::TrainingWorker;
use super::{Stage, TaughtModel, Teach};
use crate::bundle::Source;
use crate::worker::{OUT_OF_TURN, Worker};

impl Teach {
    pub(super) fn enqueue(self, jobs: Vec<Job>) {
        if !jobs.is_empty() {
            self.undoable.set(Vec::new());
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
        if matches!(
            self.stage.get_untracked(),
            Stage::Training { .. } | Stage::Renaming
        ) {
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
        self.renamings.write_value().clear();
        self.too_small.set(Vec::new());
        self.losses.set(Losses::default());
        self.tested.set(Tested::default());
    }

    pub(super) fn work(self) {
        if self.task.read_value().is_some() {
            return;
        }
        let has_model = self.outcome.read_untracked().is_some();
        let (task, handle) = abortable(async move {
            let result = if has_model {
                self.rename_archives().await
            } else {
                self.read_and_train().await
            };
            self.task.set_value(None);
            if result.is_err() {
                self.forget_model();
            }
            self.end(result.map_or_else(Stage::Failed, |()| Stage::Idle));
        });
        self.task.set_value(Some(handle));
        self.stage.set(if has_model {
            Stage::Renaming
        } else {
            Stage::Reading { done: 0, total: 0 }
        });
        spawn_local(task.map(drop));
    }

    pub(super) fn end(self, stage: Stage) {
        if self.outcome.read_untracked().is_none() {
            self.library.remove_taught();
        }
        self.first_look.set(None);
        self.stage.set(stage);
        self.settle();
    }

    /// Lets other tabs go on, unless there is work under way here.
    pub(super) fn settle(self) {
        if self.task.read_value().is_none() {
            self.storage.settle();
        }
    }

    /// What is shown follows at once, and the archives once a worker has rewritten them.
    pub(super) fn rename_in_model(self, renaming: Renaming) {
        renaming.apply(
            self.suspects
                .write()
                .iter_mut()
                .map(|suspect| &mut suspect.looks_like),
        );
        let Some(mut model) = self.outcome.get_untracked() else {
            return;
        };
        renaming.apply(model.too_small.iter_mut().map(|(name, _)| name));
        renaming.apply(
            model
                .report
                .suspects
                .iter_mut()
                .map(|suspect| &mut suspect.looks_like),
        );
        renaming.apply(&mut model.report.crowded);
        self.outcome.set(Some(model));
        self.renamings.write_value().push(renaming);
        // Any that is under way starts again, with this one too.
        self.abort();
        self.work();
    }

    async fn rename_archives(self) -> Result<(), Failure> {
        let (Some(mut model), mut worker) = (self.outcome.get_untracked(), Worker::spawn()?) else {
            return Ok(());
        };
        for renaming in self.renamings.get_value() {
            let reply = worker
                .ask(&Request::Rename(
                    Rc::unwrap_or_clone(model.archives),
                    renaming,
                ))
                .await;
            model.archives = match reply.map_err(Failure::of_device)? {
                Reply::Renamed(archives) => Rc::new(archives),
                _ => return Err(Failure::of_device(OUT_OF_TURN)),
            };
        }
        self.present_and_store(model).await
    }

    async fn read_and_train(self) -> Result<(), Failure> {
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

    async fn train(self, mut trainer: TrainingWorker) -> Result<(), Failure> {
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
        let Taught { too_small, model } = trainer
            .teach(course, show)
            .await
            .map_err(Failure::of_device)?;
        drop(trainer);
        let Some((report, archives)) = model else {
            self.too_small.set(too_small);
            return Ok(());
        };
        self.present_and_store(TaughtModel {
            report,
            too_small,
            archives: Rc::new(archives),
        })
        .await
    }

    async fn present_and_store(self, model: TaughtModel) -> Result<(), Failure> {
        self.present(model.clone()).await?;
        self.renamings.write_value().clear();
        self.storage
            .put_model(&model, &self.collection.read_untracked().fingerprint());
        Ok(())
    }

    pub(super) async fn present(self, model: TaughtModel) -> Result<(), Failure> {
        let source = Source::of_archive(model.archives.with_pictures.to_vec()).await?;
        let run = self.library.open_bundle(source).await?;
        self.library.set_taught(Some(run));
        self.too_small.set(model.too_small.clone());
        self.suspects.set(model.report.suspects.clone());
        self.losses.set(model.report.losses.clone());
        self.tested.set(model.report.tested.clone());
        self.outcome.set(Some(model));
        Ok(())
    }
}
