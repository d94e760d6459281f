//! What the Lab can be set to show.

use crate::key::{self, OWN_AVERAGE, OWN_TEMPERATURE};
use crate::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn key(self) -> &'static str {
        [key::LEFT, key::RIGHT][self as usize]
    }

    pub fn letter(self) -> String {
        self.key().to_uppercase()
    }
}

/// What can be opened under the two diagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Bins,
    Mistakes,
    Ranking,
    Risk,
}

impl Detail {
    pub const ALL: [Self; 4] = [Self::Bins, Self::Mistakes, Self::Ranking, Self::Risk];

    pub fn id(self) -> &'static str {
        ["bins", "mistakes", "ranking", "risk"][self as usize]
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Bins => "Inside the bars",
            Self::Mistakes => "Confident mistakes",
            Self::Ranking => "Every method",
            Self::Risk => "When to ask a person",
        }
    }
}

/// What one side shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A position among the record's methods.
    Recorded(usize),
    OwnTemperature,
    OwnAverage,
}

impl Subject {
    pub fn all(record: &Record) -> impl Iterator<Item = Self> + use<> {
        (0..record.methods.len())
            .map(Self::Recorded)
            .chain(record.has_logits.then_some(Self::OwnTemperature))
            .chain((record.heads > 0).then_some(Self::OwnAverage))
    }

    pub fn id(self, record: &Record) -> &str {
        match self {
            Self::Recorded(method) => &record.methods[method].id,
            Self::OwnTemperature => OWN_TEMPERATURE,
            Self::OwnAverage => OWN_AVERAGE,
        }
    }

    pub fn title(self, record: &Record) -> &str {
        match self {
            Self::Recorded(method) => &record.methods[method].title,
            Self::OwnTemperature => "Your temperature",
            Self::OwnAverage => "Your average",
        }
    }

    pub fn description(self, record: &Record) -> &str {
        match self {
            Self::Recorded(method) => &record.methods[method].description,
            Self::OwnTemperature => "The model's scores, divided by the slider's temperature.",
            Self::OwnAverage => "The average opinion of the heads that you tick.",
        }
    }
}
