//! The ways in which a run can answer, and their names.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use candor_calibration::calibrators::Calibrator;

/// A small network that reads the heads' logits (Schulze et al.).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Metamodel {
    Sl,
    Dl,
    Dll,
    Slpc,
}

impl Metamodel {
    /// In the order of their declaration, so `kind as usize` is a position here.
    pub const ALL: [Self; 4] = [Self::Sl, Self::Dl, Self::Dll, Self::Slpc];
}

/// One way in which a model can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Method {
    Base,
    /// Heads count from 1.
    Head(NonZeroUsize),
    Average,
    Vote,
    Metamodel(Metamodel),
    /// A later member alone, after its own assessor. Members count from 1.
    Member(NonZeroUsize),
    Cascade,
    /// Monte Carlo dropout (Gal and Ghahramani 2016), on a head of its own.
    McDropout,
    /// The base model after a calibrator.
    Calibrated(Calibrator),
}

/// A name that is no method's.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("there is no method called `{0}`")]
pub struct UnknownMethod(pub(crate) String);

impl Method {
    /// The base model after temperature scaling.
    pub const TEMPERATURE: Self = Self::Calibrated(Calibrator::Temperature);
    /// The base model after the assessor, whose confidence decides what is accepted.
    pub const ASSESSOR: Self = Self::Calibrated(Calibrator::Assessor);

    /// The method by which the member at this position answers alone, once it is calibrated.
    pub fn of_member(position: usize) -> Self {
        match position {
            0 => Self::ASSESSOR,
            _ => Self::Member(NonZeroUsize::MIN.saturating_add(position)),
        }
    }

    /// Every method of a run with this many heads and no independent members, in the order that tables list them.
    pub fn all(heads: usize) -> Vec<Self> {
        let heads = (1..=heads).filter_map(NonZeroUsize::new).map(Self::Head);
        [Self::Base]
            .into_iter()
            .chain(heads)
            .chain([Self::Average, Self::Vote])
            .chain(Metamodel::ALL.map(Self::Metamodel))
            .chain([Self::Cascade, Self::McDropout])
            .chain(Calibrator::ALL.map(Self::Calibrated))
            .collect()
    }

    /// Whether its parameters are fitted on validation labels. The others use them at most to stop training.
    pub fn fits_on_validation(self) -> bool {
        matches!(self, Self::Calibrated(_) | Self::Member(_))
    }

    /// The name for people. `Display` gives the name for files and flags.
    pub fn title(self) -> String {
        match self {
            Self::Base => "Base model",
            Self::Head(number) => return format!("Head {number}"),
            Self::Average => "Average",
            Self::Vote => "Vote",
            Self::Metamodel(Metamodel::Sl) => "SL metamodel",
            Self::Metamodel(Metamodel::Dl) => "DL metamodel",
            Self::Metamodel(Metamodel::Dll) => "DLL metamodel",
            Self::Metamodel(Metamodel::Slpc) => "SLpC metamodel",
            Self::Member(number) => return format!("Member {number} alone"),
            Self::Cascade => "Cascade",
            Self::McDropout => "MC dropout",
            Self::Calibrated(calibrator) => calibrator.title(),
        }
        .to_owned()
    }

    /// What it does, in one sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::Base => "The network as it was trained, with no correction.",
            Self::Head(_) => "The same network, with its last layer trained anew.",
            Self::Average => "The mean of the heads' probabilities.",
            Self::Vote => "The class that most heads chose.",
            Self::Metamodel(Metamodel::Sl) => "Single layer: a learned mix of the heads' scores.",
            Self::Metamodel(Metamodel::Dl) => {
                "Double layer: two learned layers over the heads' scores."
            }
            Self::Metamodel(Metamodel::Dll) => "Double layer, large: as DL, but twice as wide.",
            Self::Metamodel(Metamodel::Slpc) => {
                "Single layer per class: a mix of the heads for each one."
            }
            Self::Member(_) => "One of the cascade's later members, asked about every image.",
            Self::Cascade => "Each member passes the images it is unsure of to the next.",
            Self::McDropout => {
                "One head asked many times, each time with other features hidden from it."
            }
            Self::Calibrated(calibrator) => calibrator.description(),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Base => f.pad("base"),
            Self::Head(number) => f.pad(&format!("head-{number}")),
            Self::Average => f.pad("average"),
            Self::Vote => f.pad("vote"),
            Self::Metamodel(Metamodel::Sl) => f.pad("sl"),
            Self::Metamodel(Metamodel::Dl) => f.pad("dl"),
            Self::Metamodel(Metamodel::Dll) => f.pad("dll"),
            Self::Metamodel(Metamodel::Slpc) => f.pad("slpc"),
            Self::Member(number) => f.pad(&format!("member-{number}")),
            Self::Cascade => f.pad("cascade"),
            Self::McDropout => f.pad("mc-dropout"),
            Self::Calibrated(calibrator) => calibrator.fmt(f),
        }
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    /// Ignores letter case, since the paper writes `SLpC`.
    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        let lower = name.to_ascii_lowercase();
        let method = match lower.split_once('-') {
            Some(("head", number)) => number.parse().ok().map(Self::Head),
            Some(("member", number)) => number.parse().ok().map(Self::Member),
            _ => Self::all(0).into_iter().find(|m| m.to_string() == lower),
        };
        method.ok_or_else(|| UnknownMethod(name.to_owned()))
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
