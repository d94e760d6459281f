//! The frame around every view: the menu, the choice of run, and what applies to all of them.

mod cascade;
mod drops;
mod glossary;
mod lab;
mod lessons;
mod quiz;
mod review;
mod run_controls;
mod scene;
mod shift;
mod status;
mod teach;
mod teaching_progress;
mod try_photo;
mod widgets;
mod yours;

use candor_bundle::manifest::DatasetCredit;
use candor_page_core::address::View;
use candor_page_core::key::{self, TAUGHT};
use leptos::html::Main;
use leptos::prelude::*;

use crate::library::Library;
use crate::navigation::Navigation;
use glossary::explained;
use scene::App;
use widgets::controls::select;

pub(crate) fn app() -> impl IntoView {
    let navigation = Navigation::start();
    let app = App::new(navigation, Library::start(navigation));
    drops::accept(app);
    app.teach.watch_storage();
    let current = Memo::new(move |_| navigation.address().view());
    let wake_teach = move || {
        if current.get().teaches() || *app.library.chosen.read() == TAUGHT {
            app.teach.wake();
        }
    };
    // At once too, or the first view would say that nothing is taught.
    untrack(wake_teach);
    Effect::new(wake_teach);
    let main = NodeRef::<Main>::new();
    Effect::new(move |before: Option<()>| {
        document().set_title(&format!("{} · Candor", current.get().title()));
        // A screen reader and the keyboard go on from the new view's start.
        if let Some(main) = before.and(main.get_untracked()) {
            glossary::close();
            main.focus().unwrap_or_default();
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
    });
    let unknown = Memo::new(move |_| navigation.address().unknown_settings());
    let content = move || match current.get() {
        View::Try => try_photo::view(app),
        View::Lab => app.with_run(lab::view),
        View::Shift => app.with_run(shift::view),
        View::Cascade => app.with_run(cascade::view),
        View::Lessons => lessons::list(app),
        View::Lesson(lesson) => lessons::view(app, lesson),
        View::Teach => teach::view(app),
        View::Review => app.with_run(review::view),
        View::Yours => yours::view(app),
    };
    view! {
        <header>
            <h1><a href=move || navigation.link(View::Try)>"Candor"</a></h1>
            <nav aria-label="Views">{View::TOP.map(|view| menu_link(app, view, current))}</nav>
        </header>
        <main node_ref=main tabindex="-1">
            {move || navigation.is_lost().then(|| widgets::notice("There is no view at this address, so here is the first one."))}
            {move || scene::unused(&unknown.read())}
            {content}
        </main>
        {footer(app)}
        {status::connection()}
        {glossary::definition()}
    }
}

fn menu_link(app: App, view: View, current: Memo<View>) -> impl IntoView {
    let is_current = move || match current.get() {
        View::Lesson(_) => view == View::Lessons,
        other => view == other,
    };
    view! {
        <a href=move || app.way_to(view).to_string() aria-current=move || is_current().then_some("page")>{view.title()}</a>
    }
}

fn footer(app: App) -> impl IntoView {
    let App {
        navigation,
        library,
        ..
    } = app;
    let credit = move || {
        let bundle = library
            .run()
            .filter(|_| !navigation.address().view().teaches())?
            .bundle()?;
        let DatasetCredit { name, credit } = &bundle.manifest.dataset;
        let words = match (bundle.manifest.folds, credit) {
            (Some(folds), _) => format!(
                "The model learned from all of “{name}”, and was tested by cross-validation in {folds} rounds."
            ),
            (None, Some(credit)) => format!("The model learned from {name}: {credit}."),
            (None, None) => format!("The model learned from {name}."),
        };
        Some(explained(&words))
    };
    let theme = Memo::new(move |_| {
        navigation
            .address()
            .get(key::THEME)
            .unwrap_or_default()
            .to_lowercase()
    });
    Effect::new(move || {
        let root = document().document_element();
        root.and_then(|root| root.set_attribute("data-theme", &theme.read()).ok());
    });
    let themes = [("", "As the device"), ("light", "Light"), ("dark", "Dark")];
    let choose_theme = move |theme: String| match theme.is_empty() {
        true => navigation.go(|address| address.without(key::THEME)),
        false => navigation.set(key::THEME, theme),
    };
    view! {
        <footer>
            <div class="note">
                <p>{credit}</p>
                {status::offline(library)}
            </div>
            {select(key::THEME, "Theme", themes.map(|(id, title)| (id.to_owned(), title.to_owned())).into(), theme.into(), choose_theme)}
        </footer>
    }
}
