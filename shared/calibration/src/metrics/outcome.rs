//! One answer, marked right or wrong.

use crate::probability::{Answer, BadProbabilities, Fraction};

/// How sure an answer was, and whether it was right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub confidence: Fraction,
    pub correct: bool,
}

/// Why rows cannot be scored. Rows count from 1.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RowError {
    #[error("there are no rows to score")]
    NoRows,
    #[error("{values} rows or values do not line up with {labels} labels")]
    Shape { values: usize, labels: usize },
    #[error("row {row}: {cause}")]
    Probabilities { row: usize, cause: BadProbabilities },
    #[error("row {row}: the label {label} is past the last of {classes} classes")]
    Label {
        row: usize,
        label: usize,
        classes: usize,
    },
}

impl RowError {
    /// Checks that there are rows, and one label for each.
    pub fn check_shape(values: usize, labels: usize) -> Result<(), Self> {
        match values {
            _ if values != labels => Err(Self::Shape { values, labels }),
            0 => Err(Self::NoRows),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_label(row: usize, label: usize, classes: usize) -> Result<(), Self> {
        (label < classes).then_some(()).ok_or(Self::Label {
            row,
            label,
            classes,
        })
    }
}

impl Outcome {
    /// The outcome of an answer, given the true class.
    pub fn of(answer: Answer, true_class: usize) -> Self {
        Self {
            confidence: answer.confidence,
            correct: answer.class == true_class,
        }
    }

    /// The outcome of each answer, given the true classes.
    pub fn of_answers(answers: &[Answer], labels: &[usize]) -> Vec<Self> {
        let outcome = |(&answer, &label)| Self::of(answer, label);
        answers.iter().zip(labels).map(outcome).collect()
    }

    /// Positive where the answer was too sure.
    pub(crate) fn excess(self) -> f64 {
        self.confidence.get() - f64::from(self.correct)
    }

    /// The Brier score of the one claim that the answer is right.
    pub(crate) fn brier(self) -> f64 {
        self.excess().powi(2)
    }
}
