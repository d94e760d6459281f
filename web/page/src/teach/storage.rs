//! Keeps the classes, photos and model in the browser.

use std::rc::Rc;

use candor_calibration::order::sort;
use candor_page_core::collection::{Class, Collection, Id, Photo};
use candor_protocol::teaching::Archives;
use futures::FutureExt;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, BroadcastChannel, MessageEvent};

use super::TaughtModel;
use crate::browser;
use crate::browser::database::{Change, Store, name_for_this_site};

const CLASS: &str = "class ";
const PHOTO: &str = "photo ";
const TARGET: &str = "target";
/// The key of a record that exists while photos wait to be read.
const UNREAD: &str = "unread";
/// The fingerprint of the collection with the report, and the two archives.
const MODEL: [&str; 3] = ["report", "bundle", "export"];

/// What another tab has to say.
pub(super) enum News {
    /// It has changed the classes or the photos.
    Changed,
    /// It has stored the model that follows from them, or there is none to come.
    Settled,
}

#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub(crate) store: Store,
    other_tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
}

pub(super) struct Stored {
    pub(super) collection: Collection,
    /// The stored model, if it was trained on this very collection.
    pub(super) model: Option<TaughtModel>,
    /// Whether the page was closed before it had read every photo.
    pub(super) was_cut_short: bool,
}

fn name() -> String {
    name_for_this_site("candor")
}

impl Storage {
    pub(super) fn new() -> Self {
        Self {
            store: Store::new(name()),
            other_tabs: StoredValue::new_local(BroadcastChannel::new(&name()).ok()),
        }
    }

    pub(super) fn on_news(self, react: impl Fn(News) + 'static) {
        let on_message = move |event: MessageEvent| {
            react(if event.data().is_truthy() {
                News::Settled
            } else {
                News::Changed
            })
        };
        if let Some(channel) = &*self.other_tabs.read_value() {
            channel.set_onmessage(Some(
                Closure::<dyn Fn(_)>::new(on_message)
                    .into_js_value()
                    .unchecked_ref(),
            ));
        }
    }

    /// Reads nothing else, so that every visit can afford to ask.
    pub(super) async fn has_model(self) -> bool {
        self.store.has(MODEL[0]).await
    }

    pub(super) async fn open(self) -> Stored {
        let records = self.store.all().await;
        self.store.has_failed.set(records.is_err());
        let records = records.unwrap_or_default();
        let named = |start: &'static str| {
            records
                .iter()
                .filter(move |(key, _)| key.starts_with(start))
                .map(|(_, value)| value.clone())
        };

        let mut collection = Collection::default();
        collection
            .classes
            .extend(named(CLASS).flat_map(from_value::<Class>));
        sort(&mut collection.classes, |a, b| a.id.cmp(&b.id));
        let photos = named(PHOTO)
            .flat_map(from_value::<Photo>)
            .filter(|photo| collection.class(photo.class).is_some());
        collection.photos = photos.map(Into::into).collect();
        sort(&mut collection.photos, |a, b| a.id.cmp(&b.id));
        collection.target = named(TARGET)
            .flat_map(from_value)
            .next()
            .unwrap_or(collection.target);
        let model = read_model(MODEL.map(|key| named(key).next()), &collection).await;
        Stored {
            collection,
            model,
            was_cut_short: named(UNREAD).next().is_some(),
        }
    }

    pub(super) fn put_class(self, class: &Class) {
        self.change(vec![Change::put(format!("{CLASS}{}", class.id), class)]);
    }

    pub(super) fn put_photo(self, class: &Class, photo: &Photo) {
        self.change(vec![
            Change::put(format!("{CLASS}{}", class.id), class),
            Change::put(format!("{PHOTO}{}", photo.id), photo),
        ]);
    }

    pub(super) fn put_target(self, percent: u8) {
        self.change(vec![Change::put(TARGET.to_owned(), &percent)]);
    }

    pub(super) fn set_reading(self, is_reading: bool) {
        self.store.write(vec![match is_reading {
            true => Change::put(UNREAD.to_owned(), &true),
            false => Change::Delete(UNREAD.to_owned()),
        }]);
    }

    pub(super) fn put_model(self, model: &TaughtModel, fingerprint: &str) {
        let [report, bundle, export] = MODEL.map(String::from);
        self.store.write(vec![
            Change::put(report, &(fingerprint, &model.report, &model.too_small)),
            // Safari's private windows refuse to store a Blob.
            Change::Put(
                bundle,
                Uint8Array::from(&model.archives.with_pictures[..]).into(),
            ),
            Change::Put(
                export,
                Uint8Array::from(&model.archives.without_pictures[..]).into(),
            ),
        ]);
    }

    pub(super) fn delete_class(self, id: Id) {
        self.change(vec![Change::Delete(format!("{CLASS}{id}"))]);
    }

    pub(super) fn delete_photos(self, ids: impl Iterator<Item = Id>) {
        self.change(
            ids.map(|id| Change::Delete(format!("{PHOTO}{id}")))
                .collect(),
        );
    }

    pub(super) fn delete_model(self) {
        self.store
            .write(MODEL.map(|key| Change::Delete(key.to_owned())).into());
    }

    /// Tells whether everything is gone.
    pub(super) async fn erase(self) -> bool {
        self.change(vec![Change::Clear]);
        let is_erased = self.store.last_write().await;
        self.store.has_failed.set(false);
        is_erased
    }

    /// Tells the other tabs, once all that came before has been stored.
    pub(super) fn settle(self) {
        spawn_local(
            self.store
                .last_write()
                .map(move |_| self.tell(&JsValue::TRUE)),
        );
    }

    /// Other tabs then let go of their copies, or they could store again what this one has removed.
    fn change(self, changes: Vec<Change>) {
        self.store.write(changes);
        self.tell(&JsValue::NULL);
    }

    fn tell(self, news: &JsValue) {
        if let Some(channel) = &*self.other_tabs.read_value() {
            channel.post_message(news).unwrap_or_default();
        }
    }
}

async fn read_model(
    [report, bundle, export]: [Option<JsValue>; 3],
    collection: &Collection,
) -> Option<TaughtModel> {
    let (fingerprint, report, too_small): (String, _, _) = from_value(report?).ok()?;
    (fingerprint == collection.fingerprint()).then_some(())?;
    let archives = Archives {
        with_pictures: bytes_of(&bundle?).await?,
        without_pictures: bytes_of(&export?).await?,
    };
    Some(TaughtModel {
        report,
        too_small,
        archives: Rc::new(archives),
    })
}

/// An earlier release stored Blobs, and a new Blob takes either kind.
async fn bytes_of(archive: &JsValue) -> Option<Vec<u8>> {
    browser::read(&Blob::new_with_blob_sequence(&Array::of1(archive)).ok()?)
        .await
        .ok()
}
