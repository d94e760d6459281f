//! What every view is given.

use candor_page_core::address::{Address, View};
use candor_page_core::key::{self, TAUGHT};
use candor_page_core::settings::Settings;
use leptos::prelude::*;
use web_sys::File;

use super::widgets::{self, controls::select};
use crate::library::Library;
use crate::navigation::Navigation;
use crate::run::Run;
use crate::teach::Teach;

#[derive(Clone, Copy)]
pub(super) struct App {
    pub(super) navigation: Navigation,
    pub(super) library: Library,
    pub(super) teach: Teach,
    /// A photo that waits for a model, or why what was dropped is none.
    pub(super) offered: RwSignal<Option<Result<File, String>>, LocalStorage>,
    /// What became of the last results that the visitor brought.
    pub(super) reading: RwSignal<Reading>,
}

#[derive(Clone, Default)]
pub(super) enum Reading {
    #[default]
    Idle,
    Busy,
    Failed(String),
}

/// A run, and the address's settings for it.
#[derive(Clone, Copy)]
pub(super) struct Scene {
    pub(super) app: App,
    pub(super) navigation: Navigation,
    pub(super) run: Run,
    pub(super) settings: Memo<Settings>,
}

impl App {
    pub(super) fn new(navigation: Navigation, library: Library) -> Self {
        Self {
            navigation,
            library,
            teach: Teach::new(library),
            offered: RwSignal::new_local(None),
            reading: RwSignal::default(),
        }
    }

    /// Draws `content` once the chosen run has arrived, and anew for another run.
    pub(super) fn with_run(self, content: impl Fn(Scene) -> AnyView + Send + 'static) -> AnyView {
        let navigation = self.navigation;
        let content = move || match self.library.current.get() {
            None if *self.library.chosen.read() == TAUGHT => {
                widgets::busy("Waiting for the model from Teach…")
            }
            None => widgets::busy("Loading its test answers…"),
            Some(Err(cause)) => view! {
                {super::status::problem(&cause, self.library.origin())}
                {self.run_picker()}
            }
            .into_any(),
            Some(Ok(run)) => {
                let settings =
                    Memo::new(move |_| Settings::read(&navigation.address(), &run.record()));
                let scene = Scene {
                    app: self,
                    navigation,
                    run,
                    settings,
                };
                let refused = scene.setting(|settings| settings.refused.join(", "));
                (move || refusal(&refused.read()), untrack(|| content(scene))).into_any()
            }
        };
        content.into_any()
    }

    /// Another run starts from the view's own settings, which may not suit it otherwise.
    pub(super) fn run_picker(self) -> AnyView {
        let runs = Memo::new(move |_| {
            let entries = self.library.entries.read();
            Vec::from_iter(
                entries
                    .iter()
                    .map(|entry| (entry.id.clone(), entry.title.clone())),
            )
        });
        let choose = move |id| {
            self.navigation
                .go(|address| address.towards(address.view()).with(key::RUN, id))
        };
        (move || {
            select(
                key::RUN,
                "Run",
                runs.get(),
                self.library.chosen.into(),
                choose,
            )
        })
        .into_any()
    }
}

fn refusal(settings: &str) -> Option<AnyView> {
    let words =
        format!("This run has no use for {settings} in the address, so the default stands in.");
    (!settings.is_empty()).then(|| widgets::notice(words))
}

impl Scene {
    /// Follows one part of the settings, so that changes to the others cost it nothing.
    pub(super) fn setting<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&Settings) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.settings.with(&part))
    }

    /// A message in place of a view that this run cannot fill.
    pub(super) fn lacking(self, what: &'static str) -> AnyView {
        let home = move || Address::from(self.navigation.address().view()).to_string();
        view! {
            <section class="card lacking" data-testid="lacking">
                <p class="sentence">{what}</p>
                <p class="actions">
                    <a class="quiet" href=home hidden=move || self.navigation.address().get(key::RUN).is_none()>"Use this site's first model"</a>
                    <a class="quiet" href=move || self.navigation.link(View::Lab)>"See this run in the Lab"</a>
                </p>
            </section>
        }
        .into_any()
    }
}
