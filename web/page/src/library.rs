//! The runs that can be chosen: the site's own, the lessons', and those that a visitor brought.

use candor_page_core::address::View;
use candor_page_core::failure::Failure;
use candor_page_core::key::{self, IMPORTED, TAUGHT};
use candor_page_core::lessons::{SHIPPED, SHIPPED_PREFIX};
use candor_page_core::record::Opened;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::bundle::{Bundle, Source};
use crate::navigation::Navigation;
use crate::run::Run;
use crate::site;

/// Whose files a run is made of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Site,
    Visitor,
}

#[derive(Clone)]
struct Entry {
    /// Its name in an address.
    id: String,
    title: String,
    state: State,
    /// Whether a later run has all of its files. Only the back button leads to it then.
    is_replaced: bool,
}

impl Entry {
    /// As far as can be known before it is opened.
    fn can_fill(&self, view: View) -> bool {
        let lacks_weights = matches!(self.state, State::Opened(Ok(run)) if run.live.is_none());
        view.suits(&self.id)
            && !(lacks_weights && matches!(view, View::Try | View::Shift | View::Review))
    }
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there are only a few")]
enum State {
    /// A run that has not been asked for yet, and its folder.
    Unopened(String),
    Opening,
    Opened(Result<Run, Failure>),
}

#[derive(Clone, Copy)]
pub(crate) struct Library {
    entries: RwSignal<Vec<Entry>>,
    pub(crate) chosen: Memo<String>,
    /// There is none while it is on its way.
    pub(crate) current: Memo<Option<Result<Run, Failure>>>,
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
            is_replaced: false,
        };
        let own = site::runs()
            .into_iter()
            .map(|(name, folder)| entry(name.clone(), title_of(&name), folder));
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
                None if id.starts_with(IMPORTED) => Some(Err(Failure::said(
                    "This page does not store your files. Choose them again under Import",
                ))),
                None if id == TAUGHT => Some(Err(Failure::said(
                    "This browser holds no taught model. Make one under Teach",
                ))),
                None => Some(Err(Failure::said(format!(
                    "This site has no model called “{id}”"
                )))),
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

    /// The id and title of each run that this view can show, and of the chosen one.
    pub(crate) fn choices(self, view: View) -> Vec<(String, String)> {
        let (entries, chosen) = (self.entries.read(), self.chosen.read());
        let offered = entries
            .iter()
            .filter(|entry| entry.id == *chosen || (!entry.is_replaced && entry.can_fill(view)));
        // Otherwise a menu would show its first entry as chosen, and choosing that would do nothing.
        let unknown = entries
            .iter()
            .all(|entry| entry.id != *chosen)
            .then(|| (chosen.clone(), "Choose…".to_owned()));
        unknown
            .into_iter()
            .chain(offered.map(|entry| (entry.id.clone(), entry.title.clone())))
            .collect()
    }

    pub(crate) fn can_fill(self, id: &str, view: View) -> bool {
        self.entries
            .read()
            .iter()
            .any(|entry| entry.id == id && entry.can_fill(view))
    }

    pub(crate) fn origin(self) -> Origin {
        let id = self.chosen.read();
        match id.starts_with(IMPORTED) || *id == TAUGHT {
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

    pub(crate) async fn open_bundle(self, source: Source) -> Result<Run, Failure> {
        let (bundle, test_answers) = Bundle::open(source).await?;
        Ok(self
            .owner
            .get_value()
            .with(|| Run::of_bundle(bundle, &test_answers)))
    }

    /// There is no run while it is being trained.
    pub(crate) fn set_taught(self, run: Option<Run>) {
        self.offer_taught(run);
        self.navigation.prefer_taught(true);
    }

    /// Puts it in the menus, but leaves the choice to the visitor.
    pub(crate) fn offer_taught(self, run: Option<Run>) {
        self.release_taught();
        self.entries.write().push(Entry {
            id: TAUGHT.to_owned(),
            title: "Yours, from Teach".to_owned(),
            state: run.map_or(State::Opening, |run| State::Opened(Ok(run))),
            is_replaced: false,
        });
    }

    pub(crate) fn remove_taught(self) {
        self.release_taught();
        self.navigation.prefer_taught(false);
    }

    fn release_taught(self) {
        for entry in self
            .entries
            .write()
            .extract_if(.., |entry| entry.id == TAUGHT)
        {
            if let State::Opened(Ok(run)) = entry.state {
                run.bundle().inspect(|bundle| bundle.source.release());
            }
        }
    }

    pub(crate) fn open_files(self, opened: Opened) -> Run {
        self.owner.get_value().with(|| Run::of_files(opened))
    }

    /// Adds a visitor's run, which may take the place of the one that they `replace`. Gives its id.
    pub(crate) fn add(self, run: Run, replace: Option<&str>) -> String {
        let mut entries = self.entries.write();
        entries
            .iter_mut()
            .for_each(|entry| entry.is_replaced |= replace == Some(&entry.id));
        let number = 1 + entries
            .iter()
            .filter(|entry| entry.id.starts_with(IMPORTED))
            .count();
        let id = format!("{IMPORTED}{number}");
        entries.push(Entry {
            id: id.clone(),
            title: format!("Import {number}: {}", run.record().dataset),
            state: State::Opened(Ok(run)),
            is_replaced: false,
        });
        id
    }
}

/// A site's run is called after its folder, and the trainer's usual one says nothing to a visitor.
fn title_of(name: &str) -> String {
    match name {
        "default" => "This site's own".to_owned(),
        _ => name.to_owned(),
    }
}
