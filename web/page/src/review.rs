//! The folder that is under review: its files, the model's work on them, and the reviewer's labels.

mod output;
mod storage;

use candor_bundle::integrity::Checksum;
use candor_calibration::text::count;
use candor_page_core::class_folders::ClassFolders;
use candor_page_core::review::{Chosen, FileInfo, Queue};
use candor_protocol::Picture;
use candor_review::file::Label;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::browser::picked::Picked;
use crate::library::Library;
use crate::model::{LiveModel, Status};
use crate::opening::open_file;
use storage::Storage;

const UNSAVED: &str = "The review of another folder has labels that you have not saved. Save them, or press “Begin another review”, and then choose this folder again.";

#[derive(Clone, Copy)]
pub(crate) struct Reviewing {
    pub(crate) queue: RwSignal<Option<Queue>>,
    /// For each photo of the plan, its file. The list is empty until the folder has been chosen.
    pub(crate) files: RwSignal<Vec<Option<Picked>>, LocalStorage>,
    /// Whether every label has gone into a file, or to Teach.
    pub(crate) is_saved: RwSignal<bool>,
    pub(crate) is_restored: RwSignal<bool>,
    /// Why the last thing that was asked for did not happen.
    pub(crate) refusal: RwSignal<Option<String>>,
    pub(crate) notes: RwSignal<Vec<String>>,
    /// While the sorted photos are being saved, how many are done.
    pub(crate) packed: RwSignal<Option<usize>>,
    pub(crate) storage: Storage,
    library: Library,
    /// It rises whenever the work that is under way must stop.
    sorting: StoredValue<usize>,
}

/// What tells the model that a review was planned for from any other.
pub(crate) fn identity(model: LiveModel) -> String {
    Checksum::of(&model.bundle().manifest_json).sha256
}

impl Reviewing {
    pub(crate) fn new(library: Library) -> Self {
        Self {
            queue: RwSignal::new(None),
            files: RwSignal::new_local(Vec::new()),
            is_saved: RwSignal::new(true),
            is_restored: RwSignal::new(false),
            refusal: RwSignal::new(None),
            notes: RwSignal::default(),
            packed: RwSignal::new(None),
            storage: Storage::new(),
            library,
            sorting: StoredValue::new(0),
        }
    }

    /// Takes up what the browser has stored, and any sorting that has stopped.
    pub(crate) fn wake(self) {
        spawn_local(async move {
            self.restore().await;
            self.sort();
        });
    }

    async fn restore(self) {
        if self.is_restored.get_untracked() {
            return;
        }
        let stored = self.storage.open().await;
        // Another call may have come first.
        if !self.is_restored.get_untracked() {
            self.is_saved
                .set(stored.as_ref().is_none_or(|&(_, is_saved)| is_saved));
            self.queue.set(stored.map(|(queue, _)| queue));
            self.is_restored.set(true);
        }
    }

    /// Takes up any unsaved labels of another tab, so that this one cannot erase them unasked.
    pub(crate) async fn catch_up(self) {
        self.restore().await;
        if self.is_saved.get_untracked() && self.storage.turn_to_unsaved().await {
            self.sorting.update_value(|turn| *turn += 1);
            self.files.set(Vec::new());
            self.is_restored.set(false);
            self.restore().await;
        }
    }

    fn model(self) -> Option<LiveModel> {
        Some(untrack(|| self.library.run())?.live?.model)
    }

    /// Goes on with the review if this is its folder, and otherwise begins one.
    pub(crate) fn choose(self, files: Vec<Picked>) {
        spawn_local(async move {
            self.catch_up().await;
            self.refusal.set(self.take(&files).err());
            self.sort();
        });
    }

    fn take(self, files: &[Picked]) -> Result<(), String> {
        let model = self
            .model()
            .ok_or("The model is not ready yet. Choose the folder again in a moment.")?;
        let (images, mut notes) =
            ClassFolders::all_images(&Vec::from_iter(files.iter().map(Picked::path)));
        let info = |&file: &usize| FileInfo {
            path: files[file].path(),
            bytes: files[file].file.size(),
            modified: files[file].file.last_modified(),
        };
        let chosen = Chosen::new(images.iter().map(info).collect())?;
        let is_saved = self.is_saved.get_untracked();
        let matching = self.queue.with_untracked(|queue| {
            let plan = &queue.as_ref()?.review.plan;
            chosen
                .matching(plan)
                .filter(|_| plan.manifest == identity(model) || !is_saved)
        });
        let found = match matching {
            Some(found) => found,
            None if !is_saved => return Err(UNSAVED.to_owned()),
            None => {
                let manifest = &model.bundle().manifest;
                let seed = (js_sys::Math::random() * 2_f64.powi(53)) as u64;
                let plan = chosen.plan(
                    identity(model),
                    manifest.classes.clone(),
                    manifest.target_error(),
                    seed,
                );
                let found = chosen.matching(&plan).unwrap_or_default();
                self.storage.begin(&plan);
                self.queue.set(Some(Queue::new(plan)));
                found
            }
        };
        let known = found.iter().flatten().count();
        notes.extend((known < found.len()).then(|| format!("Photos that are gone or changed since this review began: {}. Their labels are kept.", count(found.len() - known))));
        notes.extend((known < images.len()).then(|| format!("Photos that are new since this review began, and are left out: {}. Put them in a folder of their own.", count(images.len() - known))));
        self.notes.set(notes);
        self.files.set(
            found
                .iter()
                .map(|file| Some(files[images[(*file)?]].clone()))
                .collect(),
        );
        self.change(|queue| queue.set_present(found.iter().map(Option::is_some).collect()));
        Ok(())
    }

    fn change<T>(self, change: impl FnOnce(&mut Queue) -> T) -> Option<T> {
        self.queue.write().as_mut().map(change)
    }

    /// Sorts one photo after another, for as long as the review's model is the chosen one.
    fn sort(self) {
        self.sorting.update_value(|turn| *turn += 1);
        let (turn, Some(model)) = (self.sorting.get_value(), self.model()) else {
            return;
        };
        let (own, run) = (identity(model), untrack(|| self.library.run()));
        let next = move || {
            let is_wanted =
                self.sorting.get_value() == turn && untrack(|| self.library.run()) == run;
            self.queue
                .read_untracked()
                .as_ref()
                .filter(|queue| is_wanted && queue.review.plan.manifest == own)?
                .unsorted()
        };
        spawn_local(async move {
            while let Some(photo) = next() {
                let Some(Picked { file, .. }) = self.files.read_untracked()[photo].clone() else {
                    break;
                };
                if !untrack(|| model.is_whole() && matches!(*model.status.read(), Status::Ready(_)))
                {
                    TimeoutFuture::new(200).await;
                    continue;
                }
                // The fingerprint is of the file, even where the browser has to decode it.
                let mut contents = Vec::new();
                let sorted = open_file(&file, async |picture| match picture {
                    Picture::File(own) => {
                        contents.clone_from(&own);
                        model.sort(own, None).await
                    }
                    pixels => {
                        model
                            .sort(std::mem::take(&mut contents), Some(pixels))
                            .await
                    }
                });
                let sorted = match sorted.await.map_err(|refusal| refusal.cause()) {
                    Ok(sorted) => Ok(sorted),
                    Err(Some(cause)) => Err(cause),
                    Err(None) => break,
                };
                if next() == Some(photo) {
                    // A file that could not be read gets another try after a reload.
                    sorted
                        .iter()
                        .for_each(|sorted| self.storage.put_sorted(photo, sorted));
                    self.change(|queue| queue.set_sorted(photo, sorted));
                }
            }
        });
    }

    pub(crate) fn label(self, photos: Vec<usize>, label: Label) {
        self.storage.put_labels(&photos, Some(label));
        self.change(|queue| queue.label(photos, label));
        self.is_saved.set(false);
    }

    pub(crate) fn undo(self) {
        let photos = self.change(Queue::undo).unwrap_or_default();
        if !photos.is_empty() {
            self.storage.put_labels(&photos, None);
            self.is_saved.set(false);
        }
    }

    pub(crate) fn discard(self) {
        self.sorting.update_value(|turn| *turn += 1);
        self.storage.clear();
        self.queue.set(None);
        self.files.set(Vec::new());
        self.notes.set(Vec::new());
        self.refusal.set(None);
        self.is_saved.set(true);
    }

    pub(crate) fn mark_saved(self) {
        self.storage.put_saved();
        self.is_saved.set(true);
    }
}
