//! Values by name, in the browser's IndexedDB.

use std::cell::RefCell;
use std::rc::Rc;

use idb::{
    DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, Transaction, TransactionMode,
    TransactionResult,
};
use wasm_bindgen::JsValue;

const STORE: &str = "values";

pub(crate) struct Database {
    name: String,
    connection: RefCell<Option<Rc<idb::Database>>>,
}

pub(crate) enum Change {
    Put(String, JsValue),
    Delete(String),
    Clear,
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
    pub(crate) fn new(name: String) -> Self {
        Self {
            name,
            connection: RefCell::default(),
        }
    }

    pub(crate) async fn all(&self) -> Result<Vec<(String, JsValue)>, Refused> {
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

    pub(crate) async fn has(&self, key: &str) -> Result<bool, Refused> {
        let look =
            async |_, store: ObjectStore| Ok(store.get_key(JsValue::from(key))?.await?.is_some());
        self.transact(TransactionMode::ReadOnly, look).await
    }

    /// Makes all of them, or none.
    pub(crate) async fn change(&self, changes: &[Change]) -> Result<(), Refused> {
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
