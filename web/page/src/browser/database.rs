//! Values by name, in the browser's IndexedDB.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use idb::{
    DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, Transaction, TransactionMode,
    TransactionResult,
};
use leptos::prelude::*;
use serde::Serialize;
use wasm_bindgen::{JsValue, UnwrapThrowExt};
use wasm_bindgen_futures::spawn_local;

const STORE: &str = "values";

struct Database {
    name: String,
    connection: RefCell<Option<Rc<idb::Database>>>,
}

pub(crate) enum Change {
    Put(String, JsValue),
    Delete(String),
    Clear,
}

impl Change {
    pub(crate) fn put(key: String, value: &impl Serialize) -> Self {
        Self::Put(key, serde_wasm_bindgen::to_value(value).unwrap_throw())
    }
}

/// Several sites can share one host, and so one set of databases.
pub(crate) fn name_for_this_site(purpose: &str) -> String {
    let path = window().location().pathname().unwrap_or_default();
    format!("{purpose} {}", path.trim_end_matches("index.html"))
}

/// The browser's storage is full, forbidden or broken.
pub(crate) struct Refused;

impl From<idb::Error> for Refused {
    fn from(_: idb::Error) -> Self {
        Self
    }
}

impl Database {
    /// It is opened when it is first used.
    fn new(name: String) -> Self {
        Self {
            name,
            connection: RefCell::default(),
        }
    }

    async fn all(&self) -> Result<Vec<(String, JsValue)>, Refused> {
        let read = async |_, store: ObjectStore| {
            let (keys, values) = (
                store.get_all_keys(None, None)?.into_future(),
                store.get_all(None, None)?.into_future(),
            );
            let keys = keys
                .await?
                .into_iter()
                .map(|key| key.as_string().unwrap_or_default());
            Ok(keys.zip(values.await?).collect())
        };
        self.transact(TransactionMode::ReadOnly, read).await
    }

    async fn has(&self, key: &str) -> Result<bool, Refused> {
        let look =
            async |_, store: ObjectStore| Ok(store.get_key(JsValue::from(key))?.await?.is_some());
        self.transact(TransactionMode::ReadOnly, look).await
    }

    /// Makes all of them, or none.
    async fn change(&self, changes: &[Change]) -> Result<(), Refused> {
        let write = async |transaction: Transaction, store: ObjectStore| {
            for change in changes {
                match change {
                    Change::Put(key, value) => store.put(value, Some(&key.into())).map(drop),
                    Change::Delete(key) => store.delete(JsValue::from(key)).map(drop),
                    Change::Clear => store.clear().map(drop),
                }?;
            }
            matches!(transaction.await?, TransactionResult::Committed)
                .then_some(())
                .ok_or(Refused)
        };
        self.transact(TransactionMode::ReadWrite, write).await
    }

    /// iOS closes a background tab's connection, so a failure gets another try on a new one.
    async fn transact<T>(
        &self,
        mode: TransactionMode,
        work: impl AsyncFn(Transaction, ObjectStore) -> Result<T, Refused>,
    ) -> Result<T, Refused> {
        let try_on = async |connection: Rc<idb::Database>| {
            let transaction = connection.transaction(&[STORE], mode)?;
            let store = transaction.object_store(STORE)?;
            work(transaction, store).await
        };
        let known = self.connection.borrow().clone();
        if let Some(connection) = known
            && let Ok(result) = try_on(connection).await
        {
            return Ok(result);
        }
        try_on(self.connect().await?).await
    }

    async fn connect(&self) -> Result<Rc<idb::Database>, Refused> {
        let mut request = Factory::new()?.open(&self.name, Some(1))?;
        request.on_upgrade_needed(|event| {
            // If this fails, so does the first read.
            event
                .database()
                .and_then(|database| database.create_object_store(STORE, ObjectStoreParams::new()))
                .ok();
        });
        let connection = Rc::new(request.await?);
        self.connection
            .replace(Some(connection.clone()))
            .inspect(|old| old.close());
        Ok(connection)
    }
}

/// Tells whether it was stored.
pub(crate) type Write = Shared<LocalBoxFuture<'static, bool>>;

/// A database whose writes keep their order, and that remembers a failure.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    database: StoredValue<Rc<Database>, LocalStorage>,
    /// Each write waits for the one before, which may be having its second try.
    last_write: StoredValue<Write, LocalStorage>,
    /// Whether something could not be stored.
    pub(crate) has_failed: RwSignal<bool>,
}

impl Store {
    pub(crate) fn new(name: String) -> Self {
        Self {
            database: StoredValue::new_local(Rc::new(Database::new(name))),
            last_write: StoredValue::new_local(async { true }.boxed_local().shared()),
            has_failed: RwSignal::new(false),
        }
    }

    pub(crate) async fn has(self, key: &str) -> bool {
        self.database.get_value().has(key).await.unwrap_or(false)
    }

    /// Every record, once all that came before has been written.
    pub(crate) async fn all(self) -> Result<Vec<(String, JsValue)>, Refused> {
        self.last_write().await;
        self.database.get_value().all().await
    }

    pub(crate) fn last_write(self) -> Write {
        self.last_write.get_value()
    }

    pub(crate) fn write(self, changes: Vec<Change>) {
        let before = self.last_write();
        let write = async move {
            before.await;
            let is_stored = self.database.get_value().change(&changes).await.is_ok();
            if !is_stored && !self.has_failed.get_untracked() {
                self.has_failed.set(true);
            }
            is_stored
        };
        self.last_write.set_value(write.boxed_local().shared());
        spawn_local(self.last_write().map(drop));
    }
}
