//! Reads the waiting photos and gives them their features: on a GPU, or on every core.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use candor_bundle::format::BACKBONE_FILE;
use candor_page_core::collection::Photo;
use candor_page_core::failure::Failure;
use candor_page_core::first_look::FirstLook;
use candor_protocol::{Backend, CpuReason, Preference};
use futures::future::{join, join_all};
use leptos::prelude::*;

use super::intake::Job;
use super::training_worker::TrainingWorker;
use super::{Stage, Teach};
use crate::bundle::Source;
use crate::worker::Worker;
use crate::{browser, model, site};

const NO_ENCODER: &str = "This site was published without the pretrained network that Teach needs";
/// Starting a worker takes about as long as reading this many photos.
const PHOTOS_FOR_A_WORKER: usize = 12;

/// What the workers have in common while they read.
pub(super) struct Reading {
    teach: Teach,
    /// The site's folder of the general encoder, which also names the features that it gives.
    encoder: String,
    bytes: u64,
    preference: RefCell<Preference>,
    done: Cell<usize>,
    /// Number of photos that have left the queue and are not done.
    underway: Cell<usize>,
}

impl Reading {
    /// Reads until no photo waits. It gives a worker that is ready to train.
    pub(super) async fn all(teach: Teach) -> Result<TrainingWorker, Failure> {
        let (encoder, bytes) = site::general_encoder().ok_or_else(|| Failure::said(NO_ENCODER))?;
        let photos = teach.collection.read_untracked().photos.clone();
        let is_queued = |photo: &Photo| teach.jobs.read_value().iter().any(|job| job.renews(photo));
        let outdated = photos
            .iter()
            .filter(|photo| photo.backbone != encoder && !is_queued(photo));
        let outdated = Vec::from_iter(outdated.map(|photo| Job::again(photo)));
        teach.jobs.write_value().extend(outdated);
        let reading = Self {
            teach,
            encoder,
            bytes,
            preference: RefCell::new(model::preference()),
            done: Cell::new(0),
            underway: Cell::new(0),
        };
        let mut first = reading.start_worker().await?;
        if let Backend::Cpu(reason) = &first.backend {
            // The other workers need not time the GPU again.
            reading.preference.replace(Preference::Cpu(reason.clone()));
        }
        while teach.waiting() > 0 {
            let workers = match first.is_on_gpu() {
                true => 1,
                false => browser::room_for_workers().min(teach.waiting() / PHOTOS_FOR_A_WORKER),
            };
            // The first worker can do without any that fails to start.
            let helpers = (1..workers)
                .map(async |_| reading.read(reading.start_worker().await?).await.map(drop));
            first = join(reading.read(first), join_all(helpers)).await.0?;
        }
        Ok(first)
    }

    async fn read(&self, mut worker: TrainingWorker) -> Result<TrainingWorker, Failure> {
        while let Some(job) = self.next_job() {
            let mut left = job.photos();
            self.underway.update(|photos| photos + left);
            let on_photo = |photo| {
                self.take_in(photo);
                left -= 1;
                self.advance(1);
            };
            let result = job.run(&mut worker, &self.encoder, on_photo).await;
            if worker.has_crashed && worker.is_on_gpu() {
                // The GPU is likelier to be at fault than the photo.
                self.give_up_the_gpu("it stopped working".to_owned());
                self.underway.update(|photos| photos - left);
                self.teach.jobs.write_value().push_front(job);
            } else if let Err(refusal) = result {
                let fault = format!("{}: {}", job.name, refusal.cause().unwrap_or_default());
                self.teach.remarks.write().unreadable.push(fault);
                self.advance(left);
            }
            if worker.has_crashed {
                worker = self.start_worker().await?;
            }
        }
        Ok(worker)
    }

    fn next_job(&self) -> Option<Job> {
        self.teach.jobs.write_value().pop_front()
    }

    fn advance(&self, photos: usize) {
        self.underway.update(|underway| underway - photos);
        self.done.update(|done| done + photos);
        let done = self.done.get();
        let total = done + self.underway.get() + self.teach.waiting();
        self.teach.stage.set(Stage::Reading { done, total });
        if FirstLook::is_due(done) {
            let look = FirstLook::of(&self.teach.collection.read_untracked(), &self.encoder);
            self.teach.first_look.set(look);
        }
    }

    fn take_in(&self, photo: Photo) {
        // A review may correct a photo that is here already.
        let is_corrected = |own: &&Arc<Photo>| {
            photo.is_doubtful && own.sample.hash == photo.sample.hash && own.class != photo.class
        };
        let corrected = self
            .teach
            .collection
            .read_untracked()
            .photos
            .iter()
            .find(is_corrected)
            .cloned();
        if let Some(own) = corrected {
            return self.teach.keep(Photo {
                class: photo.class,
                ..Arc::unwrap_or_clone(own)
            });
        }
        let is_a_copy = self.teach.collection.read_untracked().has_copy_of(&photo);
        match is_a_copy {
            // A still scene repeats its frames, which is nothing to report.
            true => self.teach.remarks.write().copies += usize::from(photo.burst.is_none()),
            false => self.teach.keep(photo),
        }
    }

    fn give_up_the_gpu(&self, cause: String) {
        self.preference
            .replace(Preference::Cpu(CpuReason::WebGpuFailed(cause)));
    }

    async fn start_worker(&self) -> Result<TrainingWorker, Failure> {
        let (mut worker, general) = (Worker::spawn()?, self.download().await?);
        self.advance(0);
        loop {
            let preference = self.preference.borrow().clone();
            let is_last_try = matches!(preference, Preference::Cpu(_));
            match TrainingWorker::start(worker, general.clone(), preference).await {
                Ok(worker) => return Ok(worker),
                Err(cause) if is_last_try => {
                    // The next try then downloads it again.
                    self.teach.general.set_value(None);
                    return Err(cause);
                }
                Err(failure) => self.give_up_the_gpu(failure.into_cause()),
            }
            worker = Worker::spawn()?;
        }
    }

    async fn download(&self) -> Result<Vec<u8>, Failure> {
        if let Some(file) = self.teach.general.get_value() {
            return Ok(file);
        }
        let total = self.bytes;
        let on_progress = |received| self.teach.stage.set(Stage::Downloading { received, total });
        on_progress(0);
        let source = Source::Folder(self.encoder.clone());
        let file = source.fetch(BACKBONE_FILE, total, &on_progress).await?;
        self.teach.general.set_value(Some(file.clone()));
        Ok(file)
    }
}
