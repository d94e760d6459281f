//! The classes and photos that a visitor teaches with. Browsers store them, so their fields must stay.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use candor_bundle::format::FORMAT_VERSION;
use candor_bundle::integrity::Checksum;
use candor_calibration::text::{count, some_of};
use candor_protocol::teaching::{Course, FEWEST_SHOTS, LabelledSample, Sample, Suspect};
use serde::{Deserialize, Serialize};

const MAX_CLASSES: usize = 100;
const MAX_PHOTOS: usize = 10_000;
/// The errors that accepted answers can be held to, in percent.
pub const TARGETS: [u8; 4] = [2, 5, 10, 20];
/// A few hundred photos seldom suffice for the trainer's 5%.
const DEFAULT_TARGET: u8 = 10;

const STOCK_NAME: &str = "Class ";

/// They rise with time, so that two tabs do not choose the same one.
pub type Id = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub id: Id,
    pub name: String,
    /// The name of the folder that it came from, once it has been given another.
    #[serde(default)]
    pub folder: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Photo {
    pub id: Id,
    pub class: Id,
    pub name: String,
    pub burst: Option<Id>,
    /// Whether it came from a review, which showed it because a model doubted it.
    #[serde(default)]
    pub is_doubtful: bool,
    /// Names the general encoder that the features are from.
    pub backbone: String,
    pub sample: Sample,
}

/// Both lists are in the order of their ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Collection {
    pub classes: Vec<Class>,
    pub photos: Vec<Arc<Photo>>,
    pub target: u8,
}

/// A photo, or a burst's first frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub first: Arc<Photo>,
    pub frames: usize,
}

impl Class {
    pub fn has_stock_name(&self) -> bool {
        self.name
            .strip_prefix(STOCK_NAME)
            .is_some_and(|number| number.parse::<u32>().is_ok())
    }
}

impl Photo {
    /// Whether it is this photo, or a frame of the same burst.
    pub fn is_one_shot_with(&self, other: &Self) -> bool {
        self.id == other.id || (self.burst.is_some() && self.burst == other.burst)
    }
}

impl Default for Collection {
    fn default() -> Self {
        Self {
            classes: Vec::new(),
            photos: Vec::new(),
            target: DEFAULT_TARGET,
        }
    }
}

impl Collection {
    pub fn class(&self, id: Id) -> Option<&Class> {
        self.classes.iter().find(|class| class.id == id)
    }

    /// Whatever its letter case.
    pub fn class_named(&self, name: &str) -> Option<&Class> {
        let name = name.trim().to_lowercase();
        self.classes
            .iter()
            .find(|class| class.name.to_lowercase() == name)
    }

    /// The class that a folder of this name belongs to, even if that class has been renamed.
    pub fn class_of_folder(&self, name: &str) -> Option<&Class> {
        let folder = name.trim().to_lowercase();
        let is_its_own = |class: &&Class| {
            class
                .folder
                .as_ref()
                .is_some_and(|own| own.to_lowercase() == folder)
        };
        self.classes
            .iter()
            .find(is_its_own)
            .or_else(|| self.class_named(name))
    }

    /// Gives the class as it then is.
    pub fn rename(&mut self, id: Id, name: &str) -> Option<&Class> {
        let class = self.classes.iter_mut().find(|class| class.id == id)?;
        let old = std::mem::replace(&mut class.name, name.trim().to_owned());
        let is_from_a_folder = |photo: &Arc<Photo>| {
            photo.class == id
                && photo
                    .name
                    .rsplit('/')
                    .skip(1)
                    .any(|folder| folder.trim().to_lowercase() == old.to_lowercase())
        };
        if class.folder.is_none() && self.photos.iter().any(is_from_a_folder) {
            class.folder = Some(old);
        }
        Some(class)
    }

    pub fn unused_name(&self) -> String {
        let mut names = (1..).map(|number| format!("{STOCK_NAME}{number}"));
        names
            .find(|name| self.class_named(name).is_none())
            .unwrap_or_default()
    }

    /// Whether the class `id` may be called so.
    pub fn check_name(&self, id: Id, name: &str) -> Result<(), String> {
        match self.class_named(name) {
            _ if name.trim().is_empty() => Err("A class needs a name.".to_owned()),
            Some(other) if other.id != id => {
                Err(format!("Another class is called {} already.", other.name))
            }
            _ => Ok(()),
        }
    }

    pub fn check_room(&self, more_classes: usize, more_photos: usize) -> Result<(), String> {
        let sizes = [
            (self.classes.len() + more_classes, MAX_CLASSES, "classes"),
            (self.photos.len() + more_photos, MAX_PHOTOS, "photos"),
        ];
        match sizes.into_iter().find(|(size, most, _)| size > most) {
            Some((size, most, things)) => Err(format!(
                "That would make {} {things}, and this page takes up to {}. Candor's trainer takes more.",
                count(size),
                count(most)
            )),
            None => Ok(()),
        }
    }

    /// Whether its class has this picture, or this very file of a folder has been moved to another class.
    pub fn has_copy_of(&self, photo: &Photo) -> bool {
        let mut photos = self.photos.iter();
        photos.any(|other| {
            other.id != photo.id
                && (other.class == photo.class
                    || (photo.name.contains('/') && other.name == photo.name))
                && other.sample.hash == photo.sample.hash
        })
    }

    /// Training may find near-copies among these, which then count as one.
    pub fn shots(&self, class: Id) -> Vec<Shot> {
        let own = Vec::from_iter(self.photos.iter().filter(|photo| photo.class == class));
        let shot = |frames: &[&Arc<Photo>]| Shot {
            first: frames[0].clone(),
            frames: frames.len(),
        };
        own.chunk_by(|a, b| a.is_one_shot_with(b))
            .map(shot)
            .collect()
    }

    /// The photos that are suspected and still in another class than they look like, in the order of `suspects`.
    pub fn suspected(&self, suspects: &[Suspect]) -> Vec<(Arc<Photo>, Suspect)> {
        let mut by_hash = HashMap::<_, Vec<_>>::new();
        for photo in &self.photos {
            by_hash.entry(photo.sample.hash).or_default().push(photo);
        }
        let found = |suspect: &Suspect| {
            let other = self.class_named(&suspect.looks_like)?.id;
            let photo = by_hash
                .get(&suspect.hash)?
                .iter()
                .find(|photo| photo.class != other)?;
            Some((Arc::clone(photo), suspect.clone()))
        };
        suspects.iter().filter_map(found).collect()
    }

    /// The names of the classes that have no photos.
    pub fn empty_classes(&self) -> Vec<&str> {
        let empty = self
            .classes
            .iter()
            .filter(|class| self.photos.iter().all(|photo| photo.class != class.id));
        empty.map(|class| class.name.as_str()).collect()
    }

    /// Why it cannot be trained on yet.
    pub fn shortfall(&self) -> Option<String> {
        let (ready, short): (Vec<_>, Vec<_>) = self
            .classes
            .iter()
            .partition(|class| self.shots(class.id).len() >= FEWEST_SHOTS);
        let short = Vec::from_iter(short.iter().map(|class| &class.name));
        match ready[..] {
            [_, _, ..] => None,
            [only] if short.is_empty() => Some(format!(
                "There is only one class, {}. It takes two or more.",
                only.name
            )),
            _ if self.photos.is_empty() => Some(format!(
                "Training starts once two classes have {FEWEST_SHOTS} photos or clips each."
            )),
            _ => Some(format!(
                "Too little data: it takes two classes with {FEWEST_SHOTS} or more photos or clips each. Add more of {}.",
                some_of(&short)
            )),
        }
    }

    /// Classes without photos are not in it.
    pub fn course(&self) -> Course {
        let used = HashSet::<Id>::from_iter(self.photos.iter().map(|photo| photo.class));
        let classes = Vec::from_iter(self.classes.iter().filter(|class| used.contains(&class.id)));
        let labelled = |photo: &Arc<Photo>| {
            Some(LabelledSample {
                label: classes.iter().position(|class| class.id == photo.class)?,
                sample: photo.sample.clone(),
                burst: photo.burst,
                is_doubtful: photo.is_doubtful,
            })
        };
        Course {
            photos: self.photos.iter().filter_map(labelled).collect(),
            classes: classes.iter().map(|class| class.name.clone()).collect(),
            target_error: (f64::from(self.target.min(100)) / 100.0)
                .try_into()
                .expect("it is in range"),
        }
    }

    /// Changes whenever the course or the format does, and a stored model is then trained again.
    pub fn fingerprint(&self) -> String {
        let photo =
            |photo: &Arc<Photo>| (photo.id, self.class(photo.class).map(|class| &class.name));
        let all = format!(
            "{FORMAT_VERSION} {} {:?}",
            self.target,
            Vec::from_iter(self.photos.iter().map(photo))
        );
        Checksum::of(all.as_bytes()).sha256
    }
}
