//! Brings back the work that the browser has stored, and keeps up with other tabs.

use candor_page_core::collection::Collection;
use futures::FutureExt;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::storage::{News, Stored};
use super::{Remarks, Stage, Teach};

impl Teach {
    /// Offers a stored model in every menu, now and whenever another tab has made one.
    pub(crate) fn watch_storage(self) {
        spawn_local(self.catch_up());
        self.storage.on_news(move |news| match news {
            News::Changed => self.let_go(),
            News::Settled => spawn_local(self.catch_up()),
        });
    }

    /// The first call reads what the browser has stored.
    pub(crate) fn wake(self) {
        self.once_restored(|| ());
    }

    pub(super) fn once_restored(self, then: impl FnOnce() + 'static) {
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

    async fn catch_up(self) {
        let has_model = self.storage.has_model().await;
        match has_model {
            _ if self.restored.read_value().is_some() => {}
            true if self.stage.get_untracked() == Stage::Elsewhere => self.wake(),
            true => self.library.offer_taught(None),
            false => self.library.remove_taught(),
        }
    }

    async fn restore(self) {
        let Stored {
            collection,
            model,
            was_cut_short,
        } = self.storage.open().await;
        let classes = collection.classes.iter().map(|class| class.id);
        let ids = classes.chain(collection.photos.iter().map(|photo| photo.id));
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
            // What is stored is the other tab's now, and must not be deleted with this one's model.
            self.outcome.set(None);
            self.forget_model();
            self.library.offer_taught(None);
            self.collection.set(Collection::default());
            self.remarks.set(Remarks::default());
            self.undoable.set(Vec::new());
            self.first_look.set(None);
            self.stage.set(Stage::Elsewhere);
        }
    }
}
