//! What every view is given.

use candor_page_core::address::{Address, View};
use candor_page_core::key::{self, IMPORTED, TAUGHT};
use candor_page_core::settings::Settings;
use candor_report::chart::{Caption, Key};
use leptos::prelude::*;
use web_sys::File;

use super::widgets::{self, controls::select};
use crate::import::Import;
use crate::library::Library;
use crate::navigation::Navigation;
use crate::review::Reviewing;
use crate::run::Run;
use crate::teach::Teach;

#[derive(Clone, Copy)]
pub(super) struct App {
    pub(super) navigation: Navigation,
    pub(super) library: Library,
    pub(super) teach: Teach,
    /// A photo that waits for a model, or why what was dropped is none.
    pub(super) offered: RwSignal<Option<Result<File, String>>, LocalStorage>,
    pub(super) import: Import,
    pub(super) reviewing: Reviewing,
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
            import: Import::new(library),
            reviewing: Reviewing::new(library),
        }
    }

    /// The address of a view as the visitor left it, and with a run that can fill it.
    pub(super) fn way_to(self, view: View) -> Address {
        let address = self.navigation.back_to(view);
        match address.get(key::RUN) {
            Some(run) if run.starts_with(IMPORTED) && !self.library.can_fill(run, view) => {
                address.without(key::RUN)
            }
            _ => address,
        }
    }

    /// Draws `content` once the chosen run has arrived, and anew for another run.
    pub(super) fn with_run(self, content: impl Fn(Scene) -> AnyView + Send + 'static) -> AnyView {
        let navigation = self.navigation;
        let content = move || match self.library.current.get() {
            None if *self.library.chosen.read() != TAUGHT => {
                widgets::busy("Loading the model's record…")
            }
            None => super::teaching_progress::awaited(self.teach),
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
                let refused = scene.setting(|settings| settings.refused.clone());
                (move || unused(&refused.read()), untrack(|| content(scene))).into_any()
            }
        };
        content.into_any()
    }

    /// Another run starts from the view's own settings, which may not suit it otherwise.
    pub(super) fn run_picker(self) -> AnyView {
        let runs = Memo::new(move |_| self.library.choices(self.navigation.address().view()));
        let choose = move |id| {
            self.navigation
                .go(|address| address.towards(address.view()).with(key::RUN, id))
        };
        let menu = move || {
            select(
                key::RUN,
                "Model",
                runs.get(),
                self.library.chosen.into(),
                choose,
            )
        };
        (move || (runs.read().len() > 1).then(menu)).into_any()
    }
}

/// The notice for these settings of the address, if there are any.
pub(super) fn unused(settings: &[String]) -> Option<AnyView> {
    let words = format!(
        "The link asks for {}, which cannot be shown here. The rest is as it asks.",
        settings.join(" and ")
    );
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

    /// Whether the address changes any of these settings.
    pub(super) fn sets_any(self, keys: &'static [&str]) -> Memo<bool> {
        Memo::new(move |_| self.navigation.address().sets_any(keys))
    }

    /// For a chart of a method's answers to the first test images.
    pub(super) fn caption(self, title: &str, method: &str, images: usize, key: Key) -> Caption {
        let data = self.run.record().dataset.clone();
        Caption {
            title: title.to_owned(),
            method: method.to_owned(),
            data,
            images,
            findings: Vec::new(),
            key,
        }
    }

    /// A message in place of a view that this run cannot fill.
    pub(super) fn lacking(self, what: &'static str) -> AnyView {
        let home = move || Address::from(self.navigation.address().view()).to_string();
        view! {
            <section class="card lacking" data-testid="lacking">
                <p class="sentence">{what}</p>
                <p class="actions">
                    <a class="quiet" href=home hidden=move || self.navigation.address().get(key::RUN).is_none()>"Use this site's own model"</a>
                    <a class="quiet" href=move || self.navigation.link(View::Lab)>"See this model under Compare"</a>
                </p>
            </section>
        }
        .into_any()
    }
}
