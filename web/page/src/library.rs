//! The runs that can be chosen: the site's own, the lessons', and those that a visitor brought.

use candor_page_core::key::{self, TAUGHT};
use candor_page_core::lessons::{SHIPPED, SHIPPED_PREFIX};
use candor_page_core::record::Record;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use crate::browser::picked::{self, Picked};
use crate::bundle::{Bundle, Source};
use crate::navigation::Navigation;
use crate::run::Run;
use crate::site;

const OWN_PREFIX: &str = "yours.";

/// Whose files a run is made of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Site,
    Visitor,
}

#[derive(Clone)]
pub(crate) struct Entry {
    /// Its name in an address.
    pub(crate) id: String,
    pub(crate) title: String,
    state: State,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there are only a few")]
enum State {
    /// A run that has not been asked for yet, and its folder.
    Unopened(String),
    Opening,
    Opened(Result<Run, String>),
}

#[derive(Clone, Copy)]
pub(crate) struct Library {
    pub(crate) entries: RwSignal<Vec<Entry>>,
    pub(crate) chosen: Memo<String>,
    /// There is none while it is on its way.
    pub(crate) current: Memo<Option<Result<Run, String>>>,
    /// Runs belong to this, and not to the view that happened to open them.
    owner: StoredValue<Owner>,
    navigation: Navigation,
}

impl Library {
    pub(crate) fn start(navigation: Navigation) -> Self {
        let entry = |id, title, folder| Entry {
            id,
            title,
            state: State::Unopened(folder),
        };
        let own = site::runs()
            .into_iter()
            .map(|(name, folder)| entry(name.clone(), name, folder));
        let shipped = SHIPPED.map(|run| {
            let folder = format!("{}lessons/{}/", site::app_folder(), run.id);
            entry(
                format!("{SHIPPED_PREFIX}{}", run.id),
                format!("Lessons: {}", run.title),
                folder,
            )
        });
        let entries = Vec::from_iter(own.chain(shipped));
        let first = entries[0].id.clone();
        let entries = RwSignal::new(entries);
        let chosen = Memo::new(move |_| {
            navigation
                .address()
                .get(key::RUN)
                .unwrap_or(&first)
                .to_owned()
        });
        let current = Memo::new(move |_| {
            let id = chosen.get();
            match entries
                .read()
                .iter()
                .find(|entry| entry.id == id)
                .map(|entry| &entry.state)
            {
                Some(State::Opened(run)) => Some(run.clone()),
                Some(_) => None,
                None if id.starts_with(OWN_PREFIX) => Some(Err(
                    "This page does not store your files. Choose them again under Yours".to_owned(),
                )),
                None if id == TAUGHT => Some(Err(
                    "This browser holds no taught model. Make one under Teach".to_owned(),
                )),
                None => Some(Err(format!("This site has no run called “{id}”"))),
            }
        });
        let owner = StoredValue::new(Owner::new());
        let library = Self {
            entries,
            chosen,
            current,
            owner,
            navigation,
        };
        Effect::new(move || library.open(&chosen.get()));
        Effect::new(move |before: Option<Option<Run>>| {
            let now = library.run();
            before
                .flatten()
                .filter(|&before| Some(before) != now)
                .inspect(|before| before.rest());
            now
        });
        library
    }

    pub(crate) fn run(self) -> Option<Run> {
        self.current.get()?.ok()
    }

    pub(crate) fn origin(self) -> Origin {
        let id = self.chosen.read();
        match id.starts_with(OWN_PREFIX) || *id == TAUGHT {
            true => Origin::Visitor,
            false => Origin::Site,
        }
    }

    fn open(self, id: &str) {
        let entries = self.entries.get_untracked();
        let Some(position) = entries.iter().position(|entry| entry.id == id) else {
            return;
        };
        if let State::Unopened(folder) = entries[position].state.clone() {
            self.entries.write()[position].state = State::Opening;
            spawn_local(async move {
                let run = self.open_bundle(Source::Folder(folder)).await;
                self.entries.write()[position].state = State::Opened(run);
            });
        }
    }

    pub(crate) async fn open_bundle(self, source: Source) -> Result<Run, String> {
        let (bundle, test_answers) = Bundle::open(source).await?;
        Ok(self
            .owner
            .get_value()
            .with(|| Run::of_bundle(bundle, &test_answers)))
    }

    /// There is no run while it is being trained.
    pub(crate) fn set_taught(self, run: Option<Run>) {
        self.remove_taught();
        self.entries.write().push(Entry {
            id: TAUGHT.to_owned(),
            title: "Taught in this browser".to_owned(),
            state: run.map_or(State::Opening, |run| State::Opened(Ok(run))),
        });
        self.navigation.prefers_taught.set_value(true);
    }

    pub(crate) fn remove_taught(self) {
        for entry in self
            .entries
            .write()
            .extract_if(.., |entry| entry.id == TAUGHT)
        {
            if let State::Opened(Ok(run)) = entry.state {
                run.bundle().inspect(|bundle| bundle.source.release());
            }
        }
        self.navigation.prefers_taught.set_value(false);
    }

    async fn open_archive(self, archive: &File) -> Result<Run, String> {
        let open = async { self.open_bundle(Source::of_archive(archive).await?).await };
        open.await
            .map_err(|cause| format!("{}: {cause}", archive.name()))
    }

    /// A bundle if there is a manifest or a zip file among the files, and predictions otherwise. Gives the new run's id.
    pub(crate) async fn add(self, files: Vec<Picked>) -> Result<String, String> {
        let run = match picked::bundle(&files)? {
            Some(urls) => self.open_bundle(Source::Picked(urls)).await?,
            None if files[0].is_archive() => self.open_archive(&files[0].file).await?,
            None => {
                let opened = Record::of_files(&picked::tables(files).await?)?;
                self.owner.get_value().with(|| Run::of_files(opened))
            }
        };
        let mut entries = self.entries.write();
        let number = 1 + entries
            .iter()
            .filter(|entry| entry.id.starts_with(OWN_PREFIX))
            .count();
        let id = format!("{OWN_PREFIX}{number}");
        entries.push(Entry {
            id: id.clone(),
            title: format!("Yours {number}: {}", run.record().dataset),
            state: State::Opened(Ok(run)),
        });
        Ok(id)
    }
}
