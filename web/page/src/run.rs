//! One model's record, and what the visitor has done with it. It lasts as long as the tab.

use std::collections::HashMap;
use std::sync::Arc;

use candor_bundle::format::LOGITS_FILE;
use candor_bundle::test_predictions::{TestLogits, TestPredictions};
use candor_page_core::failure::Failure;
use candor_page_core::quiz::Round;
use candor_page_core::record::{Opened, Record};
use candor_protocol::predictions::Positive;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::bundle::Bundle;
use crate::model::LiveModel;
use crate::shift::Shift;
use crate::try_photo::TryPhoto;

#[derive(Clone, Copy)]
pub(crate) struct Run {
    record: StoredValue<Arc<Record>>,
    bundle: StoredValue<Option<Arc<Bundle>>>,
    /// There are none until they have been asked for and have arrived.
    logits: RwSignal<Option<Result<Arc<TestLogits>, Failure>>>,
    logits_asked_for: StoredValue<bool>,
    /// How a visitor's files were understood.
    pub(crate) notes: StoredValue<Vec<String>>,
    pub(crate) positive: StoredValue<Option<Positive>>,
    /// A student's answers, by round.
    pub(crate) quiz: RwSignal<HashMap<usize, Round>>,
    /// What runs its networks. Only a run with weights has this.
    pub(crate) live: Option<Live>,
}

#[derive(Clone, Copy)]
pub(crate) struct Live {
    pub(crate) model: LiveModel,
    pub(crate) trying: TryPhoto,
    pub(crate) shift: Shift,
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.record == other.record
    }
}

impl Run {
    pub(crate) fn of_bundle(bundle: Bundle, test_answers: &TestPredictions) -> Self {
        let bundle = Arc::new(bundle);
        let model = bundle
            .manifest
            .has_weights()
            .then(|| LiveModel::new(bundle.clone()));
        let run = Self::of_files(Opened {
            record: Record::of_bundle(&bundle.manifest, test_answers),
            logits: None,
            positive: None,
            notes: Vec::new(),
        });
        run.bundle.set_value(Some(bundle));
        let live = model.map(|model| Live {
            model,
            trying: TryPhoto::new(model),
            shift: Shift::new(model),
        });
        Self { live, ..run }
    }

    pub(crate) fn of_files(opened: Opened) -> Self {
        Self {
            record: StoredValue::new(Arc::new(opened.record)),
            positive: StoredValue::new(opened.positive),
            bundle: StoredValue::new(None),
            logits: RwSignal::new(opened.logits.map(|logits| Ok(Arc::new(logits)))),
            logits_asked_for: StoredValue::new(false),
            notes: StoredValue::new(opened.notes),
            quiz: RwSignal::default(),
            live: None,
        }
    }

    pub(crate) fn record(self) -> Arc<Record> {
        self.record.get_value()
    }

    pub(crate) fn bundle(self) -> Option<Arc<Bundle>> {
        self.bundle.get_value()
    }

    /// For when another run is chosen, since each worker holds much memory.
    pub(crate) fn rest(self) {
        if let Some(live) = self.live {
            live.model.sleep();
        }
    }

    /// The first call starts their download.
    pub(crate) fn logits(self) -> Option<Arc<TestLogits>> {
        if let Some(bundle) = self.bundle().filter(|_| !self.logits_asked_for.get_value()) {
            self.logits_asked_for.set_value(true);
            spawn_local(async move {
                let logits = bundle.read(LOGITS_FILE).await.and_then(|file| {
                    TestLogits::from_file(&file, &bundle.manifest, self.record().labels.len())
                        .map_err(Failure::from)
                });
                self.logits.set(Some(logits.map(Arc::new)));
            });
        }
        self.logits.get()?.ok()
    }

    pub(crate) fn logits_failure(self) -> Option<Failure> {
        self.logits.get()?.err()
    }
}
