//! Every calibrator that a model's predictions can have, whether it corrects the answer's confidence or every class's probability.

use std::cell::LazyCell;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::{Kind, Training};
use super::parameterised_temperature::ParameterisedTemperature;
use super::structured::{Start, Structure, Structured};
use super::two_classes::{Curve, FittedCurve};
use super::{CalibrationError, Calibrator, FitWarning, Fitted, Labelled, Temperature};
use crate::metrics::RowError;
use crate::prediction::{Prediction, Scores};
use crate::text::count;

/// A matrix has a number for each pair of classes.
pub(crate) const MAX_MATRIX_CLASSES: usize = 1000;

/// A kind of calibrator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnyCalibrator {
    /// It keeps the predicted class.
    Answer(Calibrator),
    TwoClasses(Curve),
    EachClass(Structure),
}

/// A calibrator with its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AnyFitted {
    Answer(Fitted),
    TwoClasses(FittedCurve),
    EachClass(Structured),
}

/// Several calibrators, fitted on the same rows.
#[derive(Clone, Debug)]
pub struct Fits {
    pub fitted: Vec<AnyFitted>,
    /// Temperature scaling's, unless the rows lack scores or there are only curves for two classes.
    pub temperature: Option<Temperature>,
    pub warning: Option<FitWarning>,
}

/// Why a calibrator does not suit some rows.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MethodError {
    #[error("there is no method `{0}`; the methods are {all}", all = AnyCalibrator::names(AnyCalibrator::all()))]
    Unknown(String),
    #[error("{0} needs a logit or a probability for every class; a confidence alone allows {others}", others = AnyCalibrator::names(AnyCalibrator::all().filter(|method| !method.needs_scores())))]
    NeedsScores(AnyCalibrator),
    #[error(
        "correcting every class's probability needs a logit or a probability for each class, and it has only a confidence"
    )]
    NeedsEveryScore,
    #[error("{0} is for two classes, and there are {1}; use svs or sms")]
    NeedsTwoClasses(AnyCalibrator, usize),
    #[error("{0} takes up to {most} classes, and there are {found}; use svs", most = count(MAX_MATRIX_CLASSES), found = count(*.1))]
    TooManyClasses(AnyCalibrator, usize),
    #[error(
        "every row to fit on has the same true class, so {0} would learn to answer only that; fit on rows of every class"
    )]
    OneClass(AnyCalibrator),
    #[error("the calibrator's parameters do not suit a row of {0} classes")]
    OtherClasses(usize),
    #[error(transparent)]
    Rows(#[from] CalibrationError),
}

impl AnyCalibrator {
    /// Every kind, in the order in which tables list them.
    pub fn all() -> impl Iterator<Item = Self> {
        let answers = Calibrator::ALL.map(Self::Answer).into_iter();
        answers
            .chain(Structure::ALL.map(Self::EachClass))
            .chain(Curve::ALL.map(Self::TwoClasses))
    }

    /// Their names, with commas between them.
    pub fn names(methods: impl Iterator<Item = Self>) -> String {
        Vec::from_iter(methods.map(|method| method.to_string())).join(", ")
    }

    /// What its name means to someone who wants the probability of one of two classes.
    pub fn for_two_classes(self) -> Self {
        match self {
            Self::Answer(Calibrator::Platt) => Self::TwoClasses(Curve::Platt),
            Self::Answer(Calibrator::Isotonic) => Self::TwoClasses(Curve::Isotonic),
            other => other,
        }
    }

    /// Its name for people. `Display` gives the name for files and flags.
    pub fn title(self) -> &'static str {
        match self {
            Self::Answer(calibrator) => calibrator.title(),
            Self::TwoClasses(curve) => curve.names()[1],
            Self::EachClass(structure) => structure.names()[1],
        }
    }

    pub fn may_change_the_answer(self) -> bool {
        !matches!(self, Self::Answer(_))
    }

    pub fn needs_scores(self) -> bool {
        !matches!(self, Self::Answer(calibrator) if !calibrator.needs_scores())
    }

    /// `classes` is how many each row has a score for.
    pub fn check(self, classes: Option<usize>) -> Result<(), MethodError> {
        match (self, classes) {
            (_, None) if self.needs_scores() => Err(MethodError::NeedsScores(self)),
            (Self::TwoClasses(_), Some(classes)) if classes != 2 => {
                Err(MethodError::NeedsTwoClasses(self, classes))
            }
            (Self::EachClass(structure), Some(classes))
                if structure.has_matrix() && classes > MAX_MATRIX_CLASSES =>
            {
                Err(MethodError::TooManyClasses(self, classes))
            }
            _ => Ok(()),
        }
    }

    /// Fits each of them. Those that start from the same temperature or network share its fit.
    pub fn fit_all(methods: &[Self], rows: &[Labelled]) -> Result<Fits, MethodError> {
        let classes = scored_classes(rows)?;
        methods
            .iter()
            .try_for_each(|method| method.check(classes))?;
        let scales = classes.is_some()
            && !methods
                .iter()
                .all(|method| matches!(method, Self::TwoClasses(_)));
        let (fitted, warning) = Training::with(
            rows,
            scales.then_some(Calibrator::Temperature),
            |training| {
                let network = LazyCell::new(|| ParameterisedTemperature::fit(training));
                let structured = |structure, start| {
                    AnyFitted::EachClass(Structured::fit(structure, start, training))
                };
                let fit = |&method: &Self| match method {
                    Self::Answer(Calibrator::ParameterisedTemperature) => {
                        AnyFitted::Answer(Fitted::ParameterisedTemperature(network.clone()))
                    }
                    Self::Answer(calibrator) => AnyFitted::Answer(calibrator.fit_to(training)),
                    Self::TwoClasses(curve) => AnyFitted::TwoClasses(curve.fit(rows)),
                    Self::EachClass(Structure::PtsSms) => {
                        structured(Structure::PtsSms, Start::Pts(network.clone()))
                    }
                    Self::EachClass(structure) => {
                        structured(structure, Start::Temperature(training.temperature))
                    }
                };
                (
                    methods.iter().map(fit).collect(),
                    scales.then_some(training.temperature),
                )
            },
        )?;
        Ok(Fits {
            fitted: fitted.0,
            temperature: fitted.1,
            warning,
        })
    }

    /// Refuses rows from which it could learn nothing but their one class.
    pub fn check_labels(self, rows: &[Labelled]) -> Result<(), MethodError> {
        let is_one_class = rows.iter().all(|row| row.1 == rows[0].1);
        if is_one_class && self.may_change_the_answer() {
            Err(MethodError::OneClass(self))
        } else {
            Ok(())
        }
    }
}

/// How many classes each row has a score for, if all of them have as many.
pub(crate) fn scored_classes(rows: &[Labelled]) -> Result<Option<usize>, CalibrationError> {
    let width = |row: &Labelled| row.0.scores.as_ref().map(Scores::classes);
    let first = width(rows.first().ok_or(RowError::NoRows)?);
    Ok(first.filter(|_| rows.iter().all(|row| width(row) == first)))
}

impl std::str::FromStr for AnyCalibrator {
    type Err = MethodError;

    fn from_str(name: &str) -> Result<Self, MethodError> {
        let plain = name.to_lowercase().replace('_', "-");
        Self::all()
            .find(|method| method.to_string() == plain)
            .ok_or_else(|| MethodError::Unknown(name.to_owned()))
    }
}

impl fmt::Display for AnyCalibrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answer(calibrator) => calibrator.fmt(f),
            Self::TwoClasses(curve) => f.pad(curve.names()[0]),
            Self::EachClass(structure) => f.pad(structure.names()[0]),
        }
    }
}

impl AnyFitted {
    /// Which kind it is.
    pub fn calibrator(&self) -> AnyCalibrator {
        match self {
            Self::Answer(fitted) => AnyCalibrator::Answer(fitted.calibrator()),
            Self::TwoClasses(fitted) => AnyCalibrator::TwoClasses(fitted.curve()),
            Self::EachClass(fitted) => AnyCalibrator::EachClass(fitted.structure),
        }
    }

    /// The one temperature that it starts from, if it has one.
    pub fn temperature(&self) -> Option<Temperature> {
        match self {
            Self::Answer(fitted) => fitted.temperature(),
            Self::TwoClasses(_) => None,
            Self::EachClass(fitted) => fitted.temperature(),
        }
    }

    /// The result has scores only if the calibrator needs them.
    pub fn apply(&self, row: &Prediction) -> Result<Prediction, MethodError> {
        let classes = row.scores.as_ref().map(Scores::classes);
        self.calibrator().check(classes)?;
        match self {
            Self::Answer(fitted) => Ok(fitted.apply(row)?),
            Self::TwoClasses(fitted) => Ok(fitted.apply(row)),
            Self::EachClass(fitted) => {
                let classes = classes.unwrap_or_default();
                let scaled = row
                    .logits()
                    .filter(|_| fitted.is_for(classes))
                    .and_then(|logits| fitted.apply(&logits));
                Ok(scaled.ok_or(MethodError::OtherClasses(classes))?.into())
            }
        }
    }
}
