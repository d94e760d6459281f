//! Values by name, in the browser's IndexedDB.

use idb::{DatabaseEvent, Factory, ObjectStoreParams, TransactionMode, TransactionResult};
use wasm_bindgen::JsValue;

const STORE: &str = "values";

pub(crate) struct Database(idb::Database);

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
    pub(crate) async fn open(name: &str) -> Result<Self, Refused> {
        let mut request = Factory::new()?.open(name, Some(1))?;
        request.on_upgrade_needed(|event| {
            // If this fails, so does the first read.
            let database = event.database();
            database
                .and_then(|database| database.create_object_store(STORE, ObjectStoreParams::new()))
                .ok();
        });
        Ok(Self(request.await?))
    }

    pub(crate) async fn all(&self) -> Result<Vec<(String, JsValue)>, Refused> {
        let store = self
            .0
            .transaction(&[STORE], TransactionMode::ReadOnly)?
            .object_store(STORE)?;
        let (keys, values) = (
            store.get_all_keys(None, None)?.into_future(),
            store.get_all(None, None)?.into_future(),
        );
        let keys = keys
            .await?
            .into_iter()
            .map(|key| key.as_string().unwrap_or_default());
        Ok(keys.zip(values.await?).collect())
    }

    /// All or none. They take their turn now, and the future tells how it went.
    pub(crate) fn change(
        &self,
        changes: Vec<Change>,
    ) -> Result<impl Future<Output = bool> + use<>, Refused> {
        let transaction = self.0.transaction(&[STORE], TransactionMode::ReadWrite)?;
        let store = transaction.object_store(STORE)?;
        for change in changes {
            match change {
                Change::Put(key, value) => store.put(&value, Some(&key.into())).map(drop),
                Change::Delete(key) => store.delete(JsValue::from(key)).map(drop),
                Change::Clear => store.clear().map(drop),
            }?;
        }
        let end = transaction.into_future();
        Ok(async { matches!(end.await, Ok(TransactionResult::Committed)) })
    }
}
