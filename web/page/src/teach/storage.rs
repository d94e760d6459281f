//! Keeps the classes, photos and model in the browser.

use std::rc::Rc;

use candor_page_core::collection::{Class, Collection, Id, Photo};
use candor_protocol::teaching::Report;
use leptos::prelude::*;
use serde::Serialize;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, BroadcastChannel};

use crate::browser::database::{Change, Database, Refused};

const CLASS: &str = "class ";
const PHOTO: &str = "photo ";
const TARGET: &str = "target";
/// The key of a record that exists while photos wait to be read.
const UNREAD: &str = "unread";
/// The fingerprint of the collection with the report, and the two archives.
const MODEL: [&str; 3] = ["report", "bundle", "export"];

#[derive(Clone)]
pub(super) struct TaughtModel {
    pub(super) report: Report,
    pub(super) too_small: Vec<(String, usize)>,
    pub(super) bundle: Blob,
    pub(super) export: Blob,
}

#[derive(Clone, Copy)]
pub(crate) struct Storage {
    database: StoredValue<Option<Rc<Database>>, LocalStorage>,
    other_tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
    /// Whether something could not be stored.
    pub(crate) has_failed: RwSignal<bool>,
}

pub(super) struct Stored {
    pub(super) collection: Collection,
    /// The stored model, if it was trained on this very collection.
    pub(super) model: Option<TaughtModel>,
    /// Whether the page was closed before it had read every photo.
    pub(super) was_cut_short: bool,
}

/// Several sites can share one host, and so one set of databases.
fn name() -> String {
    let path = window().location().pathname().unwrap_or_default();
    format!("candor {}", path.trim_end_matches("index.html"))
}

fn put(key: String, value: &impl Serialize) -> Change {
    Change::Put(key, serde_wasm_bindgen::to_value(value).unwrap_throw())
}

impl Storage {
    pub(super) fn new() -> Self {
        Self {
            database: StoredValue::new_local(None),
            other_tabs: StoredValue::new_local(BroadcastChannel::new(&name()).ok()),
            has_failed: RwSignal::new(false),
        }
    }

    pub(super) fn on_change_elsewhere(self, react: impl Fn() + 'static) {
        if let Some(channel) = &*self.other_tabs.read_value() {
            channel.set_onmessage(Some(
                Closure::<dyn Fn()>::new(react)
                    .into_js_value()
                    .unchecked_ref(),
            ));
        }
    }

    pub(super) async fn open(self) -> Stored {
        let read = async {
            let database = Database::open(&name()).await?;
            let records = database.all().await?;
            self.database.set_value(Some(Rc::new(database)));
            Ok::<_, Refused>(records)
        };
        let records = read.await;
        self.has_failed.set(records.is_err());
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
        collection.classes.sort_by_key(|class| class.id);
        let photos = named(PHOTO)
            .flat_map(from_value::<Photo>)
            .filter(|photo| collection.class(photo.class).is_some());
        collection.photos = photos.map(Into::into).collect();
        collection.photos.sort_by_key(|photo| photo.id);
        collection.target = named(TARGET)
            .flat_map(from_value)
            .next()
            .unwrap_or(collection.target);
        let model = read_model(MODEL.map(|key| named(key).next()), &collection);
        Stored {
            collection,
            model,
            was_cut_short: named(UNREAD).next().is_some(),
        }
    }

    pub(super) fn put_class(self, class: &Class) {
        self.change(vec![put(format!("{CLASS}{}", class.id), class)]);
    }

    pub(super) fn put_photo(self, class: &Class, photo: &Photo) {
        self.change(vec![
            put(format!("{CLASS}{}", class.id), class),
            put(format!("{PHOTO}{}", photo.id), photo),
        ]);
    }

    pub(super) fn put_target(self, percent: u8) {
        self.change(vec![put(TARGET.to_owned(), &percent)]);
    }

    pub(super) fn set_reading(self, is_reading: bool) {
        self.write(vec![match is_reading {
            true => put(UNREAD.to_owned(), &true),
            false => Change::Delete(UNREAD.to_owned()),
        }]);
    }

    pub(super) fn put_model(self, model: &TaughtModel, fingerprint: &str) {
        let [report, bundle, export] = MODEL.map(String::from);
        self.write(vec![
            put(report, &(fingerprint, &model.report, &model.too_small)),
            Change::Put(bundle, model.bundle.clone().into()),
            Change::Put(export, model.export.clone().into()),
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
        self.write(MODEL.map(|key| Change::Delete(key.to_owned())).into());
    }

    pub(super) fn erase(self) {
        self.has_failed.set(false);
        self.change(vec![Change::Clear]);
    }

    /// Other tabs then let go of their copies, or they could store again what this one has removed.
    fn change(self, changes: Vec<Change>) {
        self.write(changes);
        if let Some(channel) = &*self.other_tabs.read_value() {
            channel.post_message(&JsValue::NULL).unwrap_or_default();
        }
    }

    fn write(self, changes: Vec<Change>) {
        let database = self.database.get_value().ok_or(Refused);
        let end = database.and_then(|database| database.change(changes));
        spawn_local(async move {
            let is_stored = match end {
                Ok(end) => end.await,
                Err(Refused) => false,
            };
            if !is_stored && !self.has_failed.get_untracked() {
                self.has_failed.set(true);
            }
        });
    }
}

fn read_model(
    [report, bundle, export]: [Option<JsValue>; 3],
    collection: &Collection,
) -> Option<TaughtModel> {
    let (fingerprint, report, too_small): (String, _, _) = from_value(report?).ok()?;
    let model = TaughtModel {
        report,
        too_small,
        bundle: bundle?.dyn_into().ok()?,
        export: export?.dyn_into().ok()?,
    };
    (fingerprint == collection.fingerprint()).then_some(model)
}
