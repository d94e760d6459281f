//! Methods that mend a model's confidence from labelled rows.
//!
//! A bundle can hold a `Calibrator`, which never changes the predicted class. `AnyCalibrator` adds those that may.

#[cfg(feature = "any-model")]
mod any;
mod assessor;
mod ensemble_temperature;
#[cfg(feature = "onnx")]
mod graph;
mod histogram;
mod isotonic;
mod kind;
mod knots;
mod logistic;
mod parameterised_temperature;
mod platt;
#[cfg(feature = "any-model")]
mod structured;
mod support;
mod temperature;
mod temperature_scaling;
mod two_classes;
mod venn_abers;
mod warning;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metrics::RowError;
use crate::order::{FOLDS, by_class};
use crate::prediction::Prediction;
#[cfg(feature = "any-model")]
pub use any::{AnyCalibrator, AnyFitted, Fits, MethodError};
#[cfg(feature = "any-model")]
pub(crate) use any::{MAX_MATRIX_CLASSES, scored_classes};
use kind::{Training, calibrators};
#[cfg(feature = "any-model")]
pub use structured::{Structure, Structured};
pub use temperature::{BadTemperature, Temperature};
pub use two_classes::{Curve, FittedCurve};
pub use warning::{FEW_ROWS, FitWarning};

// Each one's type, and its name in files and flags. Tables list them in this order.
calibrators! {
    temperature::Temperature "temperature",
    ensemble_temperature::EnsembleTemperature "ets",
    parameterised_temperature::ParameterisedTemperature "pts",
    platt::Platt "platt",
    histogram::Histogram "histogram",
    isotonic::Isotonic "isotonic",
    assessor::Assessor "assessor",
}

/// Why a calibrator cannot be fitted or applied.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CalibrationError {
    #[error("the method {0} needs a logit or a probability for every class")]
    NeedsScores(Calibrator),
    #[error(transparent)]
    Rows(#[from] RowError),
}

/// A prediction and its true class.
pub type Labelled<'a> = (&'a Prediction, usize);

/// How many of the rows have a wrong answer.
pub fn mistakes(rows: &[Labelled]) -> usize {
    let is_wrong = |(row, label): &&Labelled| row.answer.class != *label;
    rows.iter().filter(is_wrong).count()
}

/// For each fold, the other rows and the positions of its own. A lone row has no others to learn from, and is in no fold.
pub(crate) fn held_out<'a>(
    rows: &[Labelled<'a>],
) -> impl Iterator<Item = (Vec<Labelled<'a>>, Vec<usize>)> {
    let dealt = by_class(&Vec::from_iter(rows.iter().map(|&(_, label)| label)));
    let fold = move |fold: usize| {
        let others = dealt.iter().enumerate().filter(|(i, _)| i % FOLDS != fold);
        (
            Vec::from_iter(others.map(|(_, &row)| rows[row])),
            dealt.iter().skip(fold).step_by(FOLDS).copied().collect(),
        )
    };
    (0..FOLDS)
        .map(fold)
        .filter(|(others, _)| !others.is_empty())
}

impl Calibrator {
    /// Its name for people. `Display` gives the name for files and flags.
    pub fn title(self) -> &'static str {
        self.about().title
    }

    /// What it does, in one sentence.
    pub fn description(self) -> &'static str {
        self.about().description
    }

    /// Whether it reads every class's score, and not only the answer's confidence.
    pub fn needs_scores(self) -> bool {
        self.about().needs_scores
    }

    /// Fits it on labelled rows that the model was not trained on. A warning says that those were too few.
    pub fn fit(self, rows: &[Labelled]) -> Result<(Fitted, Option<FitWarning>), CalibrationError> {
        Training::with(rows, self.needs_scores().then_some(self), |training| {
            self.fit_to(training)
        })
    }

    /// Each row, as calibrated by a fit that did not see it.
    pub fn cross_validate(self, rows: &[Labelled]) -> Result<Vec<Prediction>, CalibrationError> {
        let mut calibrated = Vec::from_iter(rows.iter().map(|&(row, _)| row.clone()));
        for (others, own) in held_out(rows) {
            let (fitted, _) = self.fit(&others)?;
            for row in own {
                calibrated[row] = fitted.apply(rows[row].0)?;
            }
        }
        Ok(calibrated)
    }
}

impl fmt::Display for Calibrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Fitted {
    /// The temperature that it starts from, if it scales logits.
    pub fn temperature(&self) -> Option<Temperature> {
        self.inner().temperature()
    }

    /// Whether it is an assessor from format 1 that can rank a doubtful answer above a clear one, among so many classes.
    pub fn misranks(&self, classes: usize) -> bool {
        matches!(self, Self::Assessor(assessor) if assessor.misranks(classes))
    }

    /// How many numbers it has learned.
    pub fn parameters(&self) -> usize {
        self.inner().parameters()
    }

    /// The result has scores only if the calibrator needs them.
    pub fn apply(&self, row: &Prediction) -> Result<Prediction, CalibrationError> {
        let calibrated = self.inner().calibrate(row);
        calibrated.ok_or(CalibrationError::NeedsScores(self.calibrator()))
    }
}
