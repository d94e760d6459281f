//! The part of the page's URL after `#`: a view, and every setting.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use candor_images::corruption::Distortion;

use crate::key::{self, IMPORTED, TAUGHT};
use crate::lessons::{Lesson, SHIPPED_PREFIX};

macro_rules! views {
    ($($view:ident: $title:literal),*) => {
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
                    $(Self::$view => $title,)*
                    Self::Lesson(lesson) => lesson.plan().question,
                }
            }

            fn path(self) -> String {
                match self {
                    _ if self == Self::Try => String::new(),
                    $(Self::$view => stringify!($view).to_lowercase(),)*
                    Self::Lesson(lesson) => format!("lessons/{}", lesson.plan().id),
                }
            }
        }
    };
}

// Each view with its title. Its name, in lower case, is its address.
views!(Try: "Try", Lab: "Compare", Shift: "Stress test", Cascade: "Cascade", Lessons: "Lessons", Teach: "Teach", Review: "Review", Yours: "Import");

impl View {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::TOP.into_iter().chain(Lesson::ALL.map(Self::Lesson))
    }

    pub fn teaches(self) -> bool {
        matches!(self, Self::Teach | Self::Lesson(Lesson::Teach))
    }

    /// Whether a run that was chosen elsewhere goes with the visitor to this view.
    pub fn suits(self, run: &str) -> bool {
        match self {
            Self::Lab | Self::Cascade => true,
            Self::Teach => false,
            // The lessons' runs have no weights or pictures.
            _ if run.starts_with(SHIPPED_PREFIX) => false,
            Self::Try | Self::Review => true,
            // A visitor's own run may lack what a lesson is about.
            Self::Lessons | Self::Lesson(_) => run != TAUGHT && !run.starts_with(IMPORTED),
            Self::Shift | Self::Yours => run != TAUGHT,
        }
    }

    fn reads(self, name: &str) -> bool {
        use key::*;
        let is_distortion = Distortion::ALL.map(of_distortion).contains(&name);
        [RUN, THEME].contains(&name)
            || match self {
                Self::Try => is_distortion || [METHOD, EXAMPLE, PHOTO, HEAT].contains(&name),
                Self::Shift | Self::Lesson(Lesson::Shift) => {
                    is_distortion || [METHOD, SAMPLE, BINS].contains(&name)
                }
                Self::Cascade | Self::Lesson(Lesson::Cascade) => {
                    member_of(name).is_some() || [SCORE, CONSENSUS, MEMBER, ORDER].contains(&name)
                }
                Self::Lesson(Lesson::Quiz) => name == ROUND,
                Self::Lab | Self::Lesson(_) => [
                    LEFT,
                    RIGHT,
                    TEMPERATURE,
                    HEADS,
                    BINS,
                    IMAGES,
                    SHOW,
                    SIDE,
                    BIN,
                    ACCEPT,
                ]
                .contains(&name),
                Self::Lessons | Self::Teach | Self::Review | Self::Yours => false,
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
        address
            .settings
            .extend(pairs.map(|(key, value)| (key.to_ascii_lowercase(), value)));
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

    /// As [`Self::towards`], but as the visitor `left` that view, unless they have chosen another run since.
    pub fn back_to(&self, left: &Self) -> Self {
        let fresh = self.towards(left.view);
        let has_no_choice = matches!(
            self.view,
            View::Lessons | View::Lesson(_) | View::Teach | View::Yours
        );
        let is_same_run = match fresh.get(key::RUN) {
            None if has_no_choice => true,
            // A run that this view cannot show is no reason to forget its own.
            None => {
                left.get(key::RUN).is_none_or(|run| !self.view.suits(run))
                    || self.get(key::RUN).is_some()
            }
            run => run == left.get(key::RUN),
        };
        match (is_same_run, self.get(key::THEME)) {
            (false, _) => fresh,
            (true, Some(theme)) => left.clone().with(key::THEME, theme),
            (true, None) => left.clone().without(key::THEME),
        }
    }

    /// With no distortion, and no photo named.
    pub fn for_a_new_photo(self) -> Self {
        self.unspoiled().without(key::EXAMPLE).without(key::PHOTO)
    }

    pub fn unspoiled(self) -> Self {
        let keys = Distortion::ALL.map(key::of_distortion);
        keys.into_iter().fold(self, Self::without)
    }

    /// Whether it sets any of these to something other than its view starts with.
    pub fn sets_any(&self, keys: &[&str]) -> bool {
        let start = Self::from(self.view);
        keys.iter().any(|key| self.get(key) != start.get(key))
    }

    /// Each `key=value` that its view has no use for.
    pub fn unknown_settings(&self) -> Vec<String> {
        let unknown = self
            .settings
            .iter()
            .filter(|(key, _)| !self.view.reads(key));
        unknown
            .map(|(key, value)| format!("{key}={value}"))
            .collect()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.settings.keys().map(String::as_str)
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
