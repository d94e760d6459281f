//! What a calibrator provides, and how the list of them becomes `Calibrator` and `Fitted`.

use super::{CalibrationError, Calibrator, FitWarning, Labelled, Temperature, mistakes};
use crate::metrics::{Outcome, RowError};
use crate::parallel::try_map;
use crate::prediction::{Prediction, Scores};
use crate::probability::Logits;

pub(crate) struct About {
    pub(crate) title: &'static str,
    pub(crate) description: &'static str,
    pub(crate) needs_scores: bool,
}

/// One or more rows to fit on.
pub(super) struct Training<'a> {
    pub(super) rows: &'a [Labelled<'a>],
    /// Each row's logits and true class. It is empty unless the calibrator needs scores.
    pub(super) logits: &'a [(&'a Logits, usize)],
    /// The best for those logits.
    pub(super) temperature: Temperature,
    /// How many of the rows are wrong.
    pub(super) mistakes: usize,
}

impl Training<'_> {
    /// Gives what `fit` makes of the rows. `reader` is a calibrator that needs their scores, if one does.
    pub(super) fn with<T>(
        rows: &[Labelled],
        reader: Option<Calibrator>,
        fit: impl FnOnce(&Training) -> T,
    ) -> Result<(T, Option<FitWarning>), CalibrationError> {
        if rows.is_empty() {
            return Err(RowError::NoRows.into());
        }
        let read = |reader, at: usize| {
            let (row, label) = rows[at];
            let own = row.logits().ok_or(CalibrationError::NeedsScores(reader))?;
            RowError::check_label(at + 1, label.max(row.answer.class), own.values().len())?;
            Ok::<_, CalibrationError>((own, label))
        };
        let classes = rows[0].0.scores.as_ref().map_or(0, Scores::classes);
        let logits = reader.map_or(Ok(Vec::new()), |reader| {
            try_map(rows.len(), classes, |at| read(reader, at))
        })?;
        let logits = Vec::from_iter(logits.iter().map(|(row, label)| (&**row, *label)));
        let mistakes = mistakes(rows);
        let (temperature, warning) = Temperature::with_lowest_loss(&logits);
        let training = Training {
            rows,
            logits: &logits,
            temperature,
            mistakes,
        };
        Ok((
            fit(&training),
            warning.or(FitWarning::of_counts(rows.len(), mistakes)),
        ))
    }

    pub(super) fn outcomes(&self) -> Vec<Outcome> {
        let outcome = |&(row, label): &Labelled| Outcome::of(row.answer, label);
        self.rows.iter().map(outcome).collect()
    }
}

/// A calibrator's parameters. Bundles store them as serde writes them.
pub(super) trait Kind {
    fn about() -> About
    where
        Self: Sized;

    fn fit(training: &Training) -> Self
    where
        Self: Sized;

    /// Nothing, if the row lacks the scores that it needs.
    fn calibrate(&self, row: &Prediction) -> Option<Prediction>;

    fn parameters(&self) -> usize;

    fn temperature(&self) -> Option<Temperature> {
        None
    }
}

macro_rules! calibrators {
    ($($module:ident::$kind:ident $name:literal,)*) => {
        /// A kind of calibrator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Calibrator {
            $($kind,)*
        }

        /// A calibrator with its parameters.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Fitted {
            $(#[serde(rename = $name)] $kind($module::$kind),)*
        }

        impl Calibrator {
            /// Every kind, in the order in which tables list them.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$kind),*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            fn about(self) -> kind::About {
                match self {
                    $(Self::$kind => <$module::$kind as kind::Kind>::about(),)*
                }
            }

            fn fit_to(self, training: &Training) -> Fitted {
                match self {
                    $(Self::$kind => Fitted::$kind(kind::Kind::fit(training)),)*
                }
            }
        }

        impl Fitted {
            /// Which kind it is.
            pub fn calibrator(&self) -> Calibrator {
                match self {
                    $(Self::$kind(_) => Calibrator::$kind,)*
                }
            }

            fn inner(&self) -> &dyn kind::Kind {
                match self {
                    $(Self::$kind(inner) => inner,)*
                }
            }
        }
    };
}

pub(super) use calibrators;
