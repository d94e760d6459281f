//! Keeps a review in the browser: its plan, the model's answers and the labels, but no photo.

use candor_page_core::review::Queue;
use candor_protocol::reviewing::{Plan, SortedFile};
use candor_review::file::Label;
use leptos::prelude::*;
use serde_wasm_bindgen::from_value;

use crate::browser::database::{Change, Store, name_for_this_site};

/// It holds the review's number too.
const PLAN: &str = "plan";
/// These follow the review's number, so that a tab which is still at an earlier review cannot spoil this one.
const SORTED: &str = "sorted";
const LABEL: &str = "label";
const UNSAVED: &str = "unsaved";

#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub(crate) store: Store,
    review: StoredValue<f64>,
}

impl Storage {
    pub(super) fn new() -> Self {
        Self {
            store: Store::new(name_for_this_site("candor-review")),
            review: StoredValue::new(0.0),
        }
    }

    /// The stored review, unless another tab has replaced this one's. Also tells whether its labels have been saved.
    pub(super) async fn open(self) -> Option<(Queue, bool)> {
        let records = self.store.all().await.ok()?;
        let (review, plan): (f64, Plan) =
            from_value(records.iter().find(|(key, _)| key == PLAN)?.1.clone()).ok()?;
        [0.0, review]
            .contains(&self.review.get_value())
            .then(|| self.review.set_value(review))?;
        let (mut queue, mut is_saved, start) = (Queue::new(plan), true, self.key("", None));
        let own = records
            .into_iter()
            .filter_map(|(key, value)| Some((key.strip_prefix(&start)?.to_owned(), value)));
        for (key, value) in own {
            let (kind, photo) = key.split_once(' ').unwrap_or((&key, ""));
            match (
                kind,
                photo
                    .parse::<usize>()
                    .ok()
                    .filter(|&photo| photo < queue.review.labels.len()),
            ) {
                (SORTED, Some(photo)) => {
                    queue.review.sorted[photo] = from_value(value).ok().map(Ok)
                }
                (LABEL, Some(photo)) => queue.review.labels[photo] = from_value(value).ok(),
                _ => is_saved &= kind != UNSAVED,
            }
        }
        Some((queue, is_saved))
    }

    /// Whether the stored review has unsaved labels. If so, it is the one that [`Self::open`] gives from now on.
    pub(super) async fn turn_to_unsaved(self) -> bool {
        let stored = Self {
            review: StoredValue::new(0.0),
            ..self
        };
        let is_unsaved = stored.open().await.is_some_and(|(_, is_saved)| !is_saved);
        if is_unsaved {
            self.review.set_value(stored.review.get_value());
        }
        is_unsaved
    }

    pub(super) fn begin(self, plan: &Plan) {
        self.review.set_value(js_sys::Date::now());
        self.store.write(vec![
            Change::Clear,
            Change::put(PLAN.to_owned(), &(self.review.get_value(), plan)),
        ]);
    }

    pub(super) fn put_sorted(self, photo: usize, sorted: &SortedFile) {
        self.store
            .write(vec![Change::put(self.key(SORTED, Some(photo)), sorted)]);
    }

    pub(super) fn put_labels(self, photos: &[usize], label: Option<Label>) {
        let change = |&photo: &usize| Change::put(self.key(LABEL, Some(photo)), &label);
        let unsaved = Change::put(self.key(UNSAVED, None), &true);
        self.store
            .write(photos.iter().map(change).chain([unsaved]).collect());
    }

    pub(super) fn put_saved(self) {
        self.store
            .write(vec![Change::Delete(self.key(UNSAVED, None))]);
    }

    pub(super) fn clear(self) {
        self.store.write(vec![Change::Clear]);
    }

    fn key(self, kind: &str, photo: Option<usize>) -> String {
        let photo = photo.map(|photo| format!(" {photo}")).unwrap_or_default();
        format!("{} {kind}{photo}", self.review.get_value() as u64)
    }
}
