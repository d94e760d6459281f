//! The part of the page's URL after `#`: a view, and every setting.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::key::{self, TAUGHT};
use crate::lessons::{Lesson, SHIPPED_PREFIX};

macro_rules! views {
    ($($view:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum View {
            $($view,)*
            Lesson(Lesson),
        }

        impl View {
            /// Those in the page's menu.
            pub const TOP: [Self; [$(stringify!($view)),*].len()] = [$(Self::$view),*];

            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$view => stringify!($view),)*
                    Self::Lesson(lesson) => lesson.plan().question,
                }
            }
        }
    };
}

// A view's name is its title, and in lower case its address.
views!(Try, Lab, Shift, Cascade, Lessons, Teach, Yours);

impl View {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::TOP.into_iter().chain(Lesson::ALL.map(Self::Lesson))
    }

    pub fn teaches(self) -> bool {
        matches!(self, Self::Teach | Self::Lesson(Lesson::Teach))
    }

    /// Whether it can show this run.
    fn suits(self, run: &str) -> bool {
        match self {
            Self::Lab | Self::Cascade => true,
            Self::Teach => false,
            // The lessons' runs have no weights or pictures.
            _ if run.starts_with(SHIPPED_PREFIX) => false,
            _ => self == Self::Try || run != TAUGHT,
        }
    }

    fn path(self) -> String {
        match self {
            Self::Try => String::new(),
            Self::Lesson(lesson) => format!("lessons/{}", lesson.plan().id),
            _ => self.title().to_lowercase(),
        }
    }

    /// The settings that it starts from, which an address need not repeat.
    fn presets(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Shift => Lesson::Shift.plan().presets,
            Self::Lesson(lesson) => lesson.plan().presets,
            _ => &[],
        }
    }
}

/// Settings are text here. `Settings` checks them against a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    view: View,
    settings: BTreeMap<String, String>,
}

impl From<View> for Address {
    fn from(view: View) -> Self {
        let presets = view.presets().iter();
        let settings = presets.map(|&(key, value)| (key.to_owned(), value.to_owned()));
        Self {
            view,
            settings: settings.collect(),
        }
    }
}

impl Address {
    /// There is none for a view that does not exist.
    pub fn parse(hash: &str) -> Option<Self> {
        let (path, query) = hash.split_once('?').unwrap_or((hash, ""));
        let path = path.trim_matches(['#', '/']).to_lowercase();
        let mut address = Self::from(View::all().find(|view| view.path() == path)?);
        let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
        address.settings.extend(pairs);
        Some(address)
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// An empty value counts as none, which is how an address undoes a preset.
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.settings.get(key)?;
        (!value.is_empty()).then_some(value)
    }

    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        self.settings.insert(key.to_owned(), value.to_string());
        self
    }

    pub fn without(mut self, key: &str) -> Self {
        match self.is_preset(key) {
            true => self.settings.insert(key.to_owned(), String::new()),
            false => self.settings.remove(key),
        };
        self
    }

    /// Another view as it starts, with the theme and the run that the visitor chose.
    pub fn towards(&self, view: View) -> Self {
        let mut next = Self::from(view);
        for key in [key::THEME, key::RUN] {
            if let Some(value) = self.get(key)
                && !self.is_preset(key)
                && !next.is_preset(key)
                && (key != key::RUN || view.suits(value))
            {
                next = next.with(key, value);
            }
        }
        next
    }

    /// With the taught run, if it names none and its view can show that.
    pub fn preferring_taught(self) -> Self {
        match self.get(key::RUN).is_none() && self.view.suits(TAUGHT) {
            true => self.with(key::RUN, TAUGHT),
            false => self,
        }
    }

    /// Another view with all of these settings.
    pub fn seen_in(&self, view: View) -> Self {
        let mut next = Self::from(view);
        next.settings.extend(self.settings.clone());
        next
    }

    fn is_preset(&self, key: &str) -> bool {
        self.view.presets().iter().any(|&(other, _)| other == key)
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let presets = Self::from(self.view).settings;
        let changed = self.settings.iter();
        let changed = changed.filter(|&(key, value)| presets.get(key) != Some(value));
        let mut query = form_urlencoded::Serializer::new(String::new());
        // Commas are safe here, and a link on a slide should be easy to read.
        let query = query.extend_pairs(changed).finish().replace("%2C", ",");
        let mark = if query.is_empty() { "" } else { "?" };
        write!(f, "#/{}{mark}{query}", self.view.path())
    }
}
