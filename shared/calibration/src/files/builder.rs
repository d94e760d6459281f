//! Checks a file's rows one by one, whatever its format.

use super::cells::{quoted, rounded_into_range};
use super::classes::{Classes, number};
use super::labels::{self, Labels};
use super::{PredictionFile, ReadOptions, Result, ScoreKind, fault};
use crate::metrics::RowError;
use crate::prediction::{Prediction, Scores};
use crate::probability::{Answer, Fraction, Logits, Probabilities, RULED_OUT};
use crate::text::{count, some_of};

/// After this many rows of probabilities, a row that is none is a fault, and no sign of logits.
const ENOUGH_TO_TELL: usize = 3;

/// A row has scores, or a predicted label and a confidence, or both.
pub(super) struct Row<'a> {
    pub(super) truth: Option<&'a str>,
    pub(super) predicted: Option<&'a str>,
    pub(super) confidence: Option<f64>,
    pub(super) scores: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Builder {
    classes: Classes,
    /// Scores that nobody has declared must be probabilities.
    kind: Option<ScoreKind>,
    rows: Vec<Prediction>,
    labels: Labels,
    /// Whether the user has said in which order the classes stand.
    is_order_given: bool,
    is_order_assumed: bool,
    has_doubtful_columns: bool,
    has_own_confidence: bool,
}

impl Builder {
    /// `classes` are those that rows have scores for. The file may have `named` their kind.
    pub(super) fn new(
        classes: Vec<String>,
        named: Option<ScoreKind>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let builder = Self {
            labels: Labels::new(options.allows_missing_labels),
            is_order_given: options.score_columns.len() > 1,
            ..Self::default()
        };
        match (named, options.kind) {
            _ if classes.is_empty() => Ok(builder),
            (Some(named), Some(declared)) if named != declared => Err(fault(format!(
                "its own names say that it holds {named}, not {declared}"
            ))),
            _ => Ok(Self {
                classes: Classes::of_columns(classes, builder.is_order_given)?,
                kind: named.or(options.kind),
                ..builder
            }),
        }
    }

    /// Marks the classes' order as a guess, which `finish` then checks against the answers.
    pub(super) fn doubt_order(&mut self) {
        self.is_order_assumed = true;
    }

    /// Some of the columns may be no classes, so `--logits` alone might give a wrong figure.
    pub(super) fn doubt_columns(&mut self) {
        self.has_doubtful_columns = true;
    }

    pub(super) fn push(&mut self, row: Row) -> Result<()> {
        if let Some(truth) = row.truth {
            self.labels.push(truth, &mut self.classes)?;
        }
        let position = |label| self.classes.position(label, "predicted label");
        let class = row.predicted.map(position).transpose()?;
        let confidence = row
            .confidence
            .map(rounded_into_range)
            .map(Fraction::try_from)
            .transpose();
        let confidence = confidence.map_err(|cause| fault(format!("the confidence {cause}")))?;
        let prediction = match (class, confidence) {
            (Some(class), Some(confidence)) if row.scores.is_empty() => {
                Answer { class, confidence }.into()
            }
            _ => {
                let scores = self.scores(row.scores)?;
                let probabilities = scores.probabilities();
                let mut answer = probabilities.answer(class.unwrap_or(probabilities.top().class));
                let confidence = confidence.unwrap_or(answer.confidence);
                self.has_own_confidence |=
                    (confidence.get() - answer.confidence.get()).abs() > 0.01;
                answer.confidence = confidence;
                let scores = Some(scores);
                Prediction { answer, scores }
            }
        };
        self.rows.push(prediction);
        Ok(())
    }

    fn scores(&self, mut values: Vec<f64>) -> Result<Scores> {
        if self.kind == Some(ScoreKind::Logits) {
            // Minus infinity is the logarithm of a probability of 0, but some class must be possible.
            let is_ruled_out = |value: f64| value == f64::NEG_INFINITY;
            let has_choice = !values.iter().copied().all(is_ruled_out);
            let finite = |&value: &f64| match has_choice && is_ruled_out(value) {
                true => RULED_OUT,
                false => value as f32,
            };
            let logits = Logits::try_from(Vec::from_iter(values.iter().map(finite)));
            return logits.map(Scores::Logits).map_err(fault);
        }
        values
            .iter_mut()
            .for_each(|value| *value = rounded_into_range(*value));
        let (names, advice) = (&self.classes.names, self.advice(&values));
        Probabilities::try_from(values)
            .map(Scores::Probabilities)
            .map_err(|cause| {
                fault(format!(
                    "{cause}{advice} (the classes are {} to {})",
                    quoted(&names[0]),
                    quoted(&names[names.len() - 1])
                ))
            })
    }

    /// What to do about a row that should hold probabilities, if it does not.
    fn advice(&self, values: &[f64]) -> &'static str {
        let are_all = |is_so: fn(&f64) -> bool| values.iter().all(is_so);
        if self.rows.len() >= ENOUGH_TO_TELL || values.iter().any(|value| value.is_nan()) {
            ""
        } else if are_all(|value| *value >= 0.0) && (values.iter().sum::<f64>() - 100.0).abs() < 1.0
        {
            "; these look like percentages, so end each heading with (%), or divide them by 100"
        } else if self.kind.is_some() {
            ""
        } else if self.has_doubtful_columns {
            "; no label names some of these columns, so take out those that are no class, or on the command line list the classes' own with --score-columns"
        } else if are_all(|value| (0.0..=1.0).contains(value)) {
            "; if these are logits, start their names with `logit`. If they are probabilities, \
             a class is missing, or each comes from its own sigmoid and the rows need dividing by their sums"
        } else {
            "; if these are logits, start their names with `logit`, or on the command line pass --logits"
        }
    }

    /// `vague_heading` is the confidence's, if it could also mean one class's probability.
    pub(super) fn finish(mut self, vague_heading: Option<&str>) -> Result<PredictionFile> {
        let first = self.rows.first().ok_or(fault(RowError::NoRows))?;
        let has_scores = first.scores.is_some();
        let labels = std::mem::take(&mut self.labels).finish(&mut self.classes)?;
        let is_low = |row: &Prediction| row.answer.confidence.get() < 0.5;
        if let Some(heading) = vague_heading.filter(|_| self.classes.names.len() <= 2)
            && self.rows.iter().any(is_low)
        {
            return Err(fault(format!(
                "{heading} falls below 0.5 with two classes, so it seems to be one class's probability; \
                 give a column for each class, or the predicted class's own probability as confidence"
            )));
        }
        match has_scores {
            true => self.check_order(&labels)?,
            false => self.check_spelling(&labels)?,
        }

        let (mut notes, mut ids) = (self.notes(has_scores), Vec::new());
        let missing = labels.iter().filter(|label| label.is_none()).count();
        if (1..labels.len()).contains(&missing) {
            notes.push(format!(
                "rows with no true label are not scored: {}",
                count(missing)
            ));
            ids.push(labels::as_column(&labels, &self.classes.names));
        }
        let labels: Option<Vec<_>> = labels.into_iter().collect();
        Ok(PredictionFile {
            classes: self.classes.names,
            rows: self.rows,
            labels: labels.filter(|labels| !labels.is_empty()),
            ids,
            notes,
        })
    }

    fn check_order(&self, labels: &[Option<usize>]) -> Result<()> {
        let is_assumed =
            self.is_order_assumed || (self.classes.was_counted && !self.is_order_given);
        match is_assumed && labels::suggest_another_order(&self.rows, labels) {
            true => Err(fault(format!(
                "nothing says which column each label means, and the answers fit another order than {}; {}",
                some_of(&self.classes.names),
                match self.is_order_assumed {
                    true =>
                        "add an array named classes that gives each column's label, spelt as in the labels",
                    false =>
                        "name the columns after the labels, or on the command line list them from class 0 up with --score-columns",
                }
            ))),
            false => Ok(()),
        }
    }

    fn check_spelling(&self, labels: &[Option<usize>]) -> Result<()> {
        let names = &self.classes.names;
        let is_number = |class: usize| number(&names[class]).is_some();
        let pairs = self.rows.iter().zip(labels);
        let mut pairs = pairs.filter_map(|(row, &label)| Some((label?, row.answer.class)));
        let is_unlike = |(label, answer)| is_number(label) != is_number(answer);
        match pairs.next() {
            Some((label, answer)) if is_unlike((label, answer)) && pairs.all(is_unlike) => {
                Err(fault(format!(
                    "the true labels, such as {}, and the predicted ones, such as {}, must both be names or both be numbers",
                    quoted(&names[label]),
                    quoted(&names[answer]),
                )))
            }
            _ => Ok(()),
        }
    }

    fn notes(&self, has_scores: bool) -> Vec<String> {
        let names = &self.classes.names;
        let mut notes = Vec::new();
        if has_scores && self.kind.is_none() {
            notes.push("every row sums to 1, so the scores are read as probabilities".to_owned());
        }
        if let Some([first, second]) = self.classes.lookalikes().map(|names| names.map(quoted)) {
            notes.push(format!("{first} and {second} are read as two classes"));
        }
        if let Some((label, class)) = &self.classes.other_case {
            notes.push(format!(
                "{} and {} are read as one class",
                quoted(&names[*class]),
                quoted(label)
            ));
        }
        if self.has_own_confidence {
            notes.push("the confidence is not always the predicted class's probability; ECE follows the confidence, and NLL the probabilities".to_owned());
        }
        if let Some(class) = self.classes.minus_one {
            notes.push(format!(
                "the label -1 is read as the class {}",
                quoted(&names[class])
            ));
        }
        if self.classes.was_counted {
            notes.push(format!(
                "the labels are numbers, read as positions among the columns: 0 is {}",
                quoted(&names[self.classes.counted(0)])
            ));
        }
        notes
    }
}
