//! Predictions that are already in memory, as one block of numbers.

use std::ops::Add;

use super::ScoreKind;
use super::scores::BadScores;
use crate::metrics::{
    BinCount, ClassFigures, DistributionErrors, Distributions, Headline, Outcome, PositiveClass,
    Reliability, RowError,
};
use crate::parallel::{in_parts, try_map};
use crate::prediction::{Prediction, Scores};
use crate::probability::{Answer, finite_log};

/// One row of scores after another. A row of one number is for the second of two classes.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub values: &'a [T],
    /// It must be at least 1.
    pub width: usize,
    pub kind: ScoreKind,
}

/// Why a matrix cannot be read or scored.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MatrixError {
    #[error("row {0}, counting from 0: {1}")]
    Row(usize, BadScores),
    #[error(transparent)]
    Labels(#[from] RowError),
}

/// The figures that need no sorting.
pub struct Measured {
    pub answers: Vec<Answer>,
    pub headline: Headline,
    pub distribution: DistributionErrors,
    pub classes: ClassFigures,
}

/// What one pass makes of some of the rows.
struct Part {
    answers: Vec<Answer>,
    positives: Vec<Outcome>,
    sums: Distributions,
}

impl<T: Copy + PartialOrd + From<u8> + Add<Output = T> + Into<f64> + Sync> Matrix<'_, T> {
    fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.width..][..self.width]
    }

    fn scores(&self, row: usize) -> Result<Scores, MatrixError> {
        let values = self.row(row).iter().map(|&value| value.into()).collect();
        self.kind
            .scores(values)
            .map_err(|cause| MatrixError::Row(row, cause))
    }

    pub fn predictions(&self) -> Result<Vec<Prediction>, MatrixError> {
        try_map(self.rows(), self.width, |row| {
            let scores = self.scores(row)?;
            Ok(Prediction {
                answer: scores.probabilities().top(),
                scores: Some(scores),
            })
        })
    }

    /// In one pass, which keeps no copy of the scores. There must be a name for each class.
    pub fn measure(
        &self,
        labels: &[usize],
        names: &[String],
        positive: Option<usize>,
        bins: BinCount,
    ) -> Result<Measured, MatrixError> {
        RowError::check_shape(self.rows(), labels.len())?;
        let classes = self.width.max(2);
        let parts = in_parts(self.rows(), self.width, |rows| {
            let mut part = Part {
                answers: Vec::with_capacity(rows.len()),
                positives: Vec::new(),
                sums: Distributions::new(classes, bins),
            };
            for row in rows {
                RowError::check_label(row + 1, labels[row], classes)?;
                self.add(row, labels[row], positive, &mut part)?;
            }
            Ok::<_, MatrixError>(part)
        });
        let (mut answers, mut positives, mut sums) = (
            Vec::with_capacity(labels.len()),
            Vec::new(),
            Distributions::new(classes, bins),
        );
        for part in parts {
            let part = part?;
            answers.extend(part.answers);
            positives.extend(part.positives);
            sums.merge(&part.sums);
        }
        let outcomes = answers
            .iter()
            .zip(labels)
            .map(|(&answer, &label)| Outcome::of(answer, label));
        Ok(Measured {
            headline: Reliability::new(outcomes, bins)?.into(),
            answers,
            distribution: sums.errors(),
            classes: ClassFigures {
                positive: positive
                    .map(|class| PositiveClass::new(&names[class], &positives, bins))
                    .transpose()?,
                miscalibrated_classes: Some(sums.class_gaps(names)),
            },
        })
    }

    fn add(
        &self,
        row: usize,
        label: usize,
        positive: Option<usize>,
        part: &mut Part,
    ) -> Result<(), MatrixError> {
        let values = self.row(row);
        // Clean probabilities are read where they lie.
        if self.kind == ScoreKind::Probabilities
            && self.width > 2
            && let Ok(answer) = Answer::of_probabilities(values)
        {
            part.answers.push(answer);
            part.sums
                .add(values, label, -finite_log(values[label].into()));
            return Ok(());
        }
        let scores = self.scores(row)?;
        let probabilities = scores.probabilities();
        part.answers.push(probabilities.top());
        part.sums.add(
            probabilities.values(),
            label,
            scores.log_loss(&probabilities, label),
        );
        part.positives.extend(positive.map(|class| Outcome {
            confidence: probabilities.answer(class).confidence,
            correct: label == class,
        }));
        Ok(())
    }
}
