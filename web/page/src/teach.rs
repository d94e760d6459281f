//! The visitor's own classes and photos, and the model that is taught with them.

mod edits;
mod intake;
mod reading;
mod restoring;
mod storage;
mod training_worker;
mod work;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use candor_page_core::collection::{Collection, Id, Photo};
use candor_page_core::failure::Failure;
use candor_page_core::first_look::FirstLook;
use candor_protocol::teaching::{Archives, Losses, Renaming, Report, Suspect, Tested};
use futures::future::{AbortHandle, LocalBoxFuture, Shared};
use leptos::prelude::*;

use crate::library::Library;
use intake::Job;
use storage::Storage;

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
    /// The model is getting its classes' new names.
    Renaming,
    Cancelled,
    Failed(Failure),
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
pub(crate) struct TaughtModel {
    pub(crate) report: Report,
    too_small: Vec<(String, usize)>,
    pub(crate) archives: Rc<Archives>,
}

/// Why a change was not made.
#[derive(Clone, PartialEq)]
pub(crate) struct Refusal {
    /// The class that it was for, if it was for one.
    pub(crate) class: Option<Id>,
    pub(crate) words: String,
}

/// What the visitor should know of their last change.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Remarks {
    pub(crate) refusal: Option<Refusal>,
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
    pub(crate) outcome: RwSignal<Option<TaughtModel>, LocalStorage>,
    /// The last model's. They stay while the next is trained, so that one can be moved after another.
    pub(crate) suspects: RwSignal<Vec<Suspect>>,
    /// Each shot that has been removed or moved, as it was. New photos end this, since one of them may be the same.
    pub(crate) undoable: RwSignal<Vec<Vec<Arc<Photo>>>>,
    /// Those that the model's archives have yet to follow.
    renamings: StoredValue<Vec<Renaming>>,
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
            suspects: RwSignal::default(),
            undoable: RwSignal::default(),
            renamings: StoredValue::default(),
            storage: Storage::new(),
            library,
            restored: StoredValue::new_local(None),
            jobs: StoredValue::new_local(VecDeque::new()),
            task: StoredValue::new(None),
            general: StoredValue::new(None),
            last_id: StoredValue::new(0),
        }
    }

    fn new_id(self) -> Id {
        self.last_id
            .update_value(|last| *last = (*last + 1).max(js_sys::Date::now() as Id));
        self.last_id.get_value()
    }

    /// Starts the remarks afresh, and tells whether the change may be made.
    fn allows(
        self,
        class: Option<Id>,
        check: impl FnOnce(&Collection) -> Result<(), String>,
    ) -> bool {
        let refusal = self.collection.with_untracked(check).err();
        let is_allowed = refusal.is_none();
        if self.jobs.read_value().is_empty() && is_allowed {
            self.remarks.set(Remarks::default());
        }
        self.remarks.write().refusal = refusal.map(|words| Refusal { class, words });
        is_allowed
    }

    pub(crate) fn refuse(self, class: Option<Id>, why: impl Into<String>) {
        self.allows(class, |_| Err(why.into()));
    }
}
