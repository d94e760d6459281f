//! Everything that the views show.

use std::sync::Arc;

use candor_protocol::{Backend, Classification};
use candor_shared::evidence::Evidence;
use candor_shared::manifest::Manifest;
use candor_shared::method::Method;
use candor_shared::metrics::BinCount;
use candor_shared::outputs::Rules;
use candor_shared::probability::Answer;
use leptos::prelude::*;

/// What the session reports.
#[derive(Clone, Copy, Default)]
pub(crate) struct State {
    pub(crate) status: RwSignal<Status>,
    /// Arrives before the weights, so that the figures work meanwhile.
    pub(crate) record: RwSignal<Option<Arc<Record>>>,
    /// The name of the photo that is waiting for its answer.
    pub(crate) waiting: RwSignal<Option<String>>,
    /// The last photo's answer, or why it has none.
    pub(crate) outcome: RwSignal<Option<Result<Arc<Classified>, String>>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Status {
    Downloading { received: u64, total: u64 },
    Starting,
    Ready(Backend),
    Failed(String),
}

impl Default for Status {
    fn default() -> Self {
        Self::Downloading {
            received: 0,
            total: 0,
        }
    }
}

/// A model's description and its answers on the test images.
pub(crate) struct Record {
    pub(crate) manifest: Manifest,
    pub(crate) evidence: Evidence,
}

pub(crate) struct Classified {
    pub(crate) name: String,
    /// An address for showing the original, which only this page can open.
    pub(crate) object_url: String,
    /// Known for the examples.
    pub(crate) true_label: Option<String>,
    pub(crate) classification: Classification,
}

impl Drop for Classified {
    fn drop(&mut self) {
        web_sys::Url::revoke_object_url(&self.object_url).ok();
    }
}

impl State {
    pub(crate) fn photo(self) -> Option<Arc<Classified>> {
        self.outcome.get().and_then(Result::ok)
    }
}

/// A model, and what the visitor has chosen to see of it.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    record: StoredValue<Arc<Record>>,
    pub(crate) method: RwSignal<Method>,
    pub(crate) bins: RwSignal<BinCount>,
    pub(crate) rules: RwSignal<Rules>,
}

impl Lens {
    pub(crate) fn new(record: Arc<Record>) -> Self {
        Self {
            method: RwSignal::new(record.manifest.recommended_method),
            bins: RwSignal::default(),
            rules: RwSignal::new(record.manifest.rules.clone()),
            record: StoredValue::new(record),
        }
    }

    pub(crate) fn record(self) -> Arc<Record> {
        self.record.get_value()
    }

    pub(crate) fn answer(self, photo: &Classified, method: Method) -> Answer {
        photo
            .classification
            .outputs
            .answer(method, &self.rules.read())
    }

    pub(crate) fn label(self, answer: Answer) -> String {
        self.record().manifest.classes[answer.class].clone()
    }
}
