//! The methods that format 1 has. A released program may match on all of them, so the list never grows.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use candor_calibration::calibrators::Calibrator;
use serde::{Deserialize, Serialize};

use crate::method::{self, Metamodel, UnknownMethod};

/// One way in which a model can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Method {
    Base,
    /// Heads count from 1.
    Head(NonZeroUsize),
    Average,
    Vote,
    Metamodel(Metamodel),
    Cascade,
    McDropout,
    Calibrated(Calibrator),
}

impl Method {
    /// The base model after temperature scaling.
    pub const TEMPERATURE: Self = Self::Calibrated(Calibrator::Temperature);
    /// The base model after the assessor, whose confidence decides what is accepted.
    pub const ASSESSOR: Self = Self::Calibrated(Calibrator::Assessor);

    /// Every method of a run with this many heads, in the order that tables list them.
    pub fn all(heads: usize) -> Vec<Self> {
        Self::among(method::Method::all(heads))
    }

    /// Whether its parameters are fitted on validation labels.
    pub fn fits_on_validation(self) -> bool {
        self.migrate().fits_on_validation()
    }

    /// The name for people. `Display` gives the name for files and flags.
    pub fn title(self) -> String {
        self.migrate().title()
    }

    /// What it does, in one sentence.
    pub fn description(self) -> &'static str {
        self.migrate().description()
    }

    pub(super) fn migrate(self) -> method::Method {
        match self {
            Self::Base => method::Method::Base,
            Self::Head(number) => method::Method::Head(number),
            Self::Average => method::Method::Average,
            Self::Vote => method::Method::Vote,
            Self::Metamodel(kind) => method::Method::Metamodel(kind),
            Self::Cascade => method::Method::Cascade,
            Self::McDropout => method::Method::McDropout,
            Self::Calibrated(calibrator) => method::Method::Calibrated(calibrator),
        }
    }

    pub(super) fn migrate_all(methods: &[Self]) -> Vec<method::Method> {
        methods.iter().map(|method| method.migrate()).collect()
    }

    /// One of today's methods, if format 1 has it.
    pub(super) fn of(new: method::Method) -> Option<Self> {
        match new {
            method::Method::Head(number) => Some(Self::Head(number)),
            method::Method::Metamodel(kind) => Some(Self::Metamodel(kind)),
            method::Method::Calibrated(calibrator) => Some(Self::Calibrated(calibrator)),
            _ => [
                Self::Base,
                Self::Average,
                Self::Vote,
                Self::Cascade,
                Self::McDropout,
            ]
            .into_iter()
            .find(|old| old.migrate() == new),
        }
    }

    pub(super) fn among(methods: Vec<method::Method>) -> Vec<Self> {
        methods.into_iter().filter_map(Self::of).collect()
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.migrate().fmt(f)
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        Self::of(name.parse()?).ok_or_else(|| UnknownMethod(name.to_owned()))
    }
}

impl TryFrom<String> for Method {
    type Error = UnknownMethod;

    fn try_from(name: String) -> Result<Self, UnknownMethod> {
        name.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}
