//! The visitor's own classes and photos, and what can be done to them. Each change is stored, and trains anew.

mod intake;
mod reading;
mod storage;
mod training_worker;
mod work;

use std::collections::VecDeque;
use std::sync::Arc;

use candor_page_core::collection::{Class, Collection, Id, Photo};
use candor_page_core::first_look::FirstLook;
use candor_protocol::teaching::{Losses, Report, Tested};
use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, Shared};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::library::Library;
use intake::Job;
use storage::{Storage, Stored};

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Stage {
    #[default]
    Restoring,
    /// Another tab has changed what is stored.
    Elsewhere,
    Idle,
    Downloading {
        received: u64,
        total: u64,
    },
    Reading {
        done: usize,
        total: usize,
    },
    Training {
        round: usize,
        share: f64,
    },
    Cancelled,
    Failed(String),
}

impl Stage {
    pub(crate) fn is_busy(&self) -> bool {
        matches!(
            self,
            Self::Downloading { .. } | Self::Reading { .. } | Self::Training { .. }
        )
    }
}

/// A model of the collection as it is now.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub(crate) report: Report,
    /// The bundle, without the photos.
    pub(crate) export: Blob,
}

/// What the visitor should know of their last change.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Remarks {
    /// Why it was not made.
    pub(crate) refusal: Option<String>,
    pub(crate) notes: Vec<String>,
    /// Each file's name, and its fault.
    pub(crate) unreadable: Vec<String>,
    pub(crate) copies: usize,
    /// Whoever brings a folder expects a model at once.
    pub(crate) expects_a_model: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Teach {
    pub(crate) collection: RwSignal<Collection>,
    pub(crate) stage: RwSignal<Stage>,
    pub(crate) remarks: RwSignal<Remarks>,
    /// The classes that training left out, each with its number of shots.
    pub(crate) too_small: RwSignal<Vec<(String, usize)>>,
    /// It forms while photos are read.
    pub(crate) first_look: RwSignal<Option<FirstLook>>,
    /// These two form during training.
    pub(crate) losses: RwSignal<Losses>,
    pub(crate) tested: RwSignal<Tested>,
    pub(crate) outcome: RwSignal<Option<Outcome>, LocalStorage>,
    pub(crate) storage: Storage,
    library: Library,
    restored: StoredValue<Option<Shared<LocalBoxFuture<'static, ()>>>, LocalStorage>,
    jobs: StoredValue<VecDeque<Job>, LocalStorage>,
    task: StoredValue<Option<AbortHandle>>,
    /// The general encoder's file, once it has been downloaded.
    general: StoredValue<Option<Vec<u8>>>,
    last_id: StoredValue<Id>,
}

impl Teach {
    pub(crate) fn new(library: Library) -> Self {
        Self {
            collection: RwSignal::default(),
            stage: RwSignal::default(),
            remarks: RwSignal::default(),
            too_small: RwSignal::default(),
            first_look: RwSignal::default(),
            losses: RwSignal::default(),
            tested: RwSignal::default(),
            outcome: RwSignal::new_local(None),
            storage: Storage::new(),
            library,
            restored: StoredValue::new_local(None),
            jobs: StoredValue::new_local(VecDeque::new()),
            task: StoredValue::new(None),
            general: StoredValue::new(None),
            last_id: StoredValue::new(0),
        }
    }

    /// The first call reads what the browser has stored.
    pub(crate) fn wake(self) {
        self.once_restored(|| ());
    }

    fn once_restored(self, then: impl FnOnce() + 'static) {
        let start = || {
            self.library.set_taught(None);
            self.stage.set(Stage::Restoring);
            self.restore().boxed_local().shared()
        };
        let restored = self
            .restored
            .write_value()
            .get_or_insert_with(start)
            .clone();
        spawn_local(restored.map(|()| then()));
    }

    async fn restore(self) {
        let Stored {
            collection,
            model,
            was_cut_short,
        } = self.storage.open().await;
        self.storage.on_change_elsewhere(move || self.let_go());
        let ids = collection
            .classes
            .iter()
            .map(|class| class.id)
            .chain(collection.photos.iter().map(|photo| photo.id));
        self.last_id.set_value(ids.max().unwrap_or_default());
        self.collection.set(collection);
        self.offer_two_classes();
        match model {
            _ if was_cut_short => self.stop("The page was closed while it was reading"),
            Some(model) if self.present(model.clone()).await.is_ok() => self.stage.set(Stage::Idle),
            _ => self.work(),
        }
    }

    fn let_go(self) {
        if self.restored.write_value().take().is_some() {
            self.abort();
            self.jobs.write_value().clear();
            self.outcome.set(None);
            self.forget_model();
            self.collection.set(Collection::default());
            self.remarks.set(Remarks::default());
            self.end(Stage::Elsewhere);
        }
    }

    fn new_id(self) -> Id {
        self.last_id
            .update_value(|last| *last = (*last + 1).max(js_sys::Date::now() as Id));
        self.last_id.get_value()
    }

    fn offer_two_classes(self) {
        if self.collection.read_untracked().classes.is_empty() {
            self.add_class();
            self.add_class();
        }
    }

    /// Starts the remarks afresh, and tells whether the change may be made.
    fn allows(self, check: impl FnOnce(&Collection) -> Result<(), String>) -> bool {
        let refusal = self.collection.with_untracked(check).err();
        let is_allowed = refusal.is_none();
        if self.jobs.read_value().is_empty() {
            self.remarks.set(Remarks::default());
        }
        self.remarks.write().refusal = refusal;
        is_allowed
    }

    pub(crate) fn add_class(self) {
        if self.allows(|collection| collection.check_room(1, 0)) {
            let name = self.collection.read_untracked().unused_name();
            self.class_called(&name);
        }
    }

    /// A new one is stored only with its first photo, or a name of the visitor's.
    fn class_called(self, name: &str) -> Id {
        let known = self
            .collection
            .read_untracked()
            .class_named(name)
            .map(|class| class.id);
        known.unwrap_or_else(|| {
            let (id, name) = (self.new_id(), name.trim().to_owned());
            self.collection.write().classes.push(Class { id, name });
            id
        })
    }

    pub(crate) fn rename(self, id: Id, name: &str) {
        if self.allows(|collection| collection.check_name(id, name)) {
            let name = name.trim().to_owned();
            self.storage.put_class(&Class {
                id,
                name: name.clone(),
            });
            self.edit(|all| {
                all.classes
                    .iter_mut()
                    .filter(|class| class.id == id)
                    .for_each(|class| class.name.clone_from(&name))
            });
        }
    }

    pub(crate) fn remove_class(self, id: Id) {
        self.remove_photos(|photo| photo.class == id);
        self.collection
            .write()
            .classes
            .retain(|class| class.id != id);
        self.storage.delete_class(id);
    }

    /// A frame takes its whole burst with it.
    pub(crate) fn remove_shot(self, first: &Photo) {
        self.remove_photos(|photo| {
            photo.id == first.id || (photo.burst.is_some() && photo.burst == first.burst)
        });
    }

    fn remove_photos(self, is_unwanted: impl Fn(&Photo) -> bool) {
        self.allows(|_| Ok(()));
        self.edit(|all| {
            let gone = all.photos.extract_if(.., |photo| is_unwanted(photo));
            self.storage.delete_photos(gone.map(|photo| photo.id));
        });
    }

    pub(crate) fn set_target(self, percent: u8) {
        self.storage.put_target(percent);
        self.edit(|all| all.target = percent);
    }

    /// Keeps a photo, in place of the one with its id if there is one.
    fn keep(self, photo: Photo) {
        let mut all = self.collection.write();
        // Its class may have been removed while it was being read.
        let Some(class) = all.class(photo.class) else {
            return;
        };
        self.storage.put_photo(class, &photo);
        match all.photos.binary_search_by_key(&photo.id, |other| other.id) {
            Ok(position) => all.photos[position] = Arc::new(photo),
            Err(position) => all.photos.insert(position, Arc::new(photo)),
        }
    }

    fn edit(self, edit: impl FnOnce(&mut Collection)) {
        let before = self.collection.read_untracked().fingerprint();
        self.collection.update(edit);
        if self.collection.read_untracked().fingerprint() != before {
            self.train_anew();
        }
    }

    pub(crate) fn erase(self) {
        self.cancel();
        self.forget_model();
        self.library.remove_taught();
        self.storage.erase();
        self.collection.set(Collection::default());
        self.offer_two_classes();
        self.stage.set(Stage::Idle);
    }
}
