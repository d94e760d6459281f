//! Signs that a file which could be read does not mean what its names say.

use super::cells::quoted;
use super::{PredictionFile, Scores};
use crate::comparison::could_be_guessing;
use crate::prediction::Prediction;
use crate::probability::Probabilities;
use crate::text::{percent, some_of};

/// With fewer rows than this, for each class where that matters, a pattern may be chance.
pub(super) const ENOUGH_ROWS: usize = 20;

impl PredictionFile {
    /// Each is worth a warning.
    pub fn doubts(&self) -> Vec<String> {
        let doubts = [
            self.logits_are_probabilities(),
            self.confidence_is_one_classes(),
            self.a_column_is_no_class(),
            self.answers_are_guesses(),
        ];
        doubts.into_iter().flatten().collect()
    }

    fn logits_are_probabilities(&self) -> Option<String> {
        let sums_to_one = |row: &Prediction| match &row.scores {
            Some(Scores::Logits(logits)) => Probabilities::try_from(Vec::from_iter(
                logits.values().iter().copied().map(f64::from),
            ))
            .is_ok(),
            _ => false,
        };
        let doubt = "its logits sum to 1 in every row. If they are probabilities, name them so, or every figure is wrong";
        self.rows.iter().all(sums_to_one).then(|| doubt.to_owned())
    }

    fn confidence_is_one_classes(&self) -> Option<String> {
        let span = |class: usize| {
            let own = self.rows.iter().filter(|row| row.answer.class == class);
            let own = own.map(|row| row.answer.confidence.get());
            Some((own.clone().reduce(f64::min)?, own.reduce(f64::max)?))
        };
        // The second class's probability parts the answers cleanly, wherever the cut was made.
        let cut_under = |class: usize| {
            let (lowest, highest) = span(class)?;
            let others = span(1 - class).map_or(0.5, |(lowest, _)| lowest);
            let cut = if (highest..=others).contains(&0.5) {
                0.5
            } else {
                others
            };
            (lowest < 0.5 && highest <= others).then_some((class, cut))
        };
        let (class, cut) = (0..2)
            .filter(|_| self.classes.len() == 2)
            .find_map(cut_under)?;
        Some(format!(
            "the confidence is under {cut} exactly where the answer is {}. It must be the predicted class's own probability, not the other's",
            quoted(&self.classes[class])
        ))
    }

    fn a_column_is_no_class(&self) -> Option<String> {
        let is_large = self.labels.as_ref()?.len() >= ENOUGH_ROWS * self.scored_classes()?;
        let absent = self.classes_without_rows_in(self);
        (is_large && !absent.is_empty()).then(|| {
            format!(
                "no true label is {}. If such a column is not a class, take it out, or on the command line list the classes with --score-columns",
                some_of(&absent)
            )
        })
    }

    fn answers_are_guesses(&self) -> Option<String> {
        let labels = self
            .labels
            .as_ref()
            .filter(|labels| labels.len() >= ENOUGH_ROWS)?;
        let right = self
            .rows
            .iter()
            .zip(labels)
            .filter(|&(row, &label)| row.answer.class == label);
        let accuracy = right.count() as f64 / labels.len() as f64;
        could_be_guessing(accuracy, labels.len(), self.classes.len()).then(|| {
            format!(
                "its accuracy of {} is not clearly better than a guess. Check that labels and predictions number the classes alike",
                percent(accuracy)
            )
        })
    }
}
