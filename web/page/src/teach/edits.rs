//! What can be done to the classes and photos. Each change is stored, and the model follows it.

use std::sync::Arc;

use candor_page_core::collection::{Class, Collection, Id, Photo};
use candor_protocol::teaching::Renaming;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{Stage, Teach};

const NOT_ERASED: &str = "Nothing was erased, because the browser's storage did not answer. Try again, or clear this site's data in your browser's settings.";

impl Teach {
    pub(super) fn offer_two_classes(self) {
        if self.collection.read_untracked().classes.is_empty() {
            self.add_class();
            self.add_class();
        }
    }

    pub(crate) fn add_class(self) {
        if self.allows(None, |collection| collection.check_room(1, 0)) {
            let name = self.collection.read_untracked().unused_name();
            self.new_class(&name);
        }
    }

    pub(super) fn class_of_folder(self, name: &str) -> Id {
        let known = self
            .collection
            .read_untracked()
            .class_of_folder(name)
            .map(|class| class.id);
        known.unwrap_or_else(|| self.new_class(name))
    }

    /// It is stored only with its first photo, or a name of the visitor's.
    fn new_class(self, name: &str) -> Id {
        let (id, name) = (self.new_id(), name.trim().to_owned());
        self.collection.write().classes.push(Class {
            id,
            name,
            folder: None,
        });
        id
    }

    /// A name changes no answer, so a finished model is not trained again.
    pub(crate) fn rename(self, id: Id, name: &str) {
        let Some(old) = self
            .collection
            .read_untracked()
            .class(id)
            .map(|class| class.name.clone())
        else {
            return;
        };
        let rename = |all: &mut Collection| {
            all.rename(id, name)
                .into_iter()
                .for_each(|class| self.storage.put_class(class))
        };
        if self.allows(Some(id), |collection| collection.check_name(id, name)) {
            let has_model = self.outcome.read_untracked().is_some();
            if has_model {
                self.collection.update(rename)
            } else {
                self.edit(rename)
            }
            self.rename_in_model(Renaming {
                old,
                new: name.trim().to_owned(),
            });
        }
    }

    pub(crate) fn remove_class(self, id: Id) {
        self.remove_photos(|photo| photo.class == id);
        self.collection
            .write()
            .classes
            .retain(|class| class.id != id);
        self.undoable.write().retain(|shot| shot[0].class != id);
        self.storage.delete_class(id);
        self.settle();
    }

    /// A frame takes its whole burst with it.
    pub(crate) fn remove_shot(self, first: &Photo) {
        let removed = self.remove_photos(|photo| photo.is_one_shot_with(first));
        self.undoable
            .write()
            .extend((!removed.is_empty()).then_some(removed));
    }

    pub(crate) fn undo(self) {
        let shot = self.undoable.write().pop().unwrap_or_default();
        shot.into_iter()
            .for_each(|photo| self.keep(Arc::unwrap_or_clone(photo)));
        self.train_anew();
    }

    pub(crate) fn move_shot(self, first: &Photo, class: Id) {
        self.allows(None, |_| Ok(()));
        let mut shot = self.collection.read_untracked().photos.clone();
        shot.retain(|photo| photo.is_one_shot_with(first));
        shot.iter().for_each(|photo| {
            self.keep(Photo {
                class,
                ..Photo::clone(photo)
            })
        });
        self.undoable
            .write()
            .extend((!shot.is_empty()).then_some(shot));
        self.train_anew();
    }

    fn remove_photos(self, is_unwanted: impl Fn(&Photo) -> bool) -> Vec<Arc<Photo>> {
        let mut removed = Vec::new();
        self.allows(None, |_| Ok(()));
        self.edit(|all| {
            removed.extend(all.photos.extract_if(.., |photo| is_unwanted(photo)));
            self.storage
                .delete_photos(removed.iter().map(|photo| photo.id));
        });
        removed
    }

    pub(crate) fn set_target(self, percent: u8) {
        self.storage.put_target(percent);
        self.edit(|all| all.target = percent);
    }

    /// Keeps a photo, in place of the one with its id if there is one.
    pub(super) fn keep(self, photo: Photo) {
        let mut all = self.collection.write();
        // Its class may have been removed while it was being read.
        let Some(class) = all.class(photo.class) else {
            return;
        };
        self.storage.put_photo(class, &photo);
        match all.photos.binary_search_by_key(&photo.id, |other| other.id) {
            Ok(position) => all.photos[position] = Arc::new(photo),
            Err(position) => all.photos.insert(position, Arc::new(photo)),
        }
    }

    fn edit(self, edit: impl FnOnce(&mut Collection)) {
        let before = self.collection.read_untracked().fingerprint();
        self.collection.update(edit);
        let is_unchanged = self.collection.read_untracked().fingerprint() == before;
        if is_unchanged {
            self.settle()
        } else {
            self.train_anew()
        }
    }

    /// The photos stay in view until the browser has confirmed that they are gone.
    pub(crate) fn erase(self) {
        if self.task.read_value().is_some() {
            self.cancel();
        }
        spawn_local(async move {
            if !self.storage.erase().await {
                return self.refuse(None, NOT_ERASED);
            }
            self.forget_model();
            self.suspects.set(Vec::new());
            self.undoable.set(Vec::new());
            self.collection.set(Collection::default());
            self.offer_two_classes();
            self.end(Stage::Idle);
        });
    }
}
