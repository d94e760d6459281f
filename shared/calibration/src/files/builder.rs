//! Checks a file's rows one by one, whatever its format.

use super::cells::{quoted, rounded_into_range};
use super::classes::{Classes, number};
use super::labels::{self, Labels};
use super::lone_column::LoneColumn;
use super::two_classes::{OneNumber, usual_positive};
use super::{BadScores, Columns, PredictionFile, ReadOptions, Reading, Result, ScoreKind, fault};
use crate::metrics::RowError;
use crate::prediction::{Prediction, Scores};
use crate::probability::{Answer, Fraction};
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
    /// It is set where rows have one score, for one of two classes.
    lone: Option<LoneColumn>,
    has_answers: bool,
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
        if classes.is_empty() {
            return Ok(builder);
        }
        Ok(Self {
            kind: agreed_kind(named, options.kind)?,
            classes: Classes::of_columns(classes, builder.is_order_given)?,
            ..builder
        })
    }

    /// For rows with one score, for one of two classes.
    pub(super) fn of_lone_column(heading: &str, options: &ReadOptions) -> Result<Self> {
        let column = LoneColumn::new(heading);
        Ok(Self {
            kind: agreed_kind(column.kind, options.kind)?,
            lone: Some(column),
            ..Self::new(Vec::new(), None, options)?
        })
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
            // Only the whole file shows which class the score is for, so the answer waits for `finish`.
            _ if self.lone.is_some() => Prediction {
                answer: Answer {
                    class: class.unwrap_or(0),
                    confidence: Fraction::clamped(0.0),
                },
                scores: Some(self.scores(row.scores)?),
            },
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
        self.has_answers = class.is_some();
        self.rows.push(prediction);
        Ok(())
    }

    fn scores(&self, values: Vec<f64>) -> Result<Scores> {
        let kind = self.kind.unwrap_or(ScoreKind::Probabilities);
        let advice = if kind == ScoreKind::Logits {
            ""
        } else {
            self.advice(&values)
        };
        kind.scores(values)
            .map_err(|cause| match (&cause, &self.classes.names[..]) {
                (BadScores::Probabilities(_), [first, .., last]) if self.lone.is_none() => {
                    fault(format!(
                        "{cause}{advice} (the classes are {} to {})",
                        quoted(first),
                        quoted(last)
                    ))
                }
                _ => fault(format!("{cause}{advice}")),
            })
    }

    /// What to do about a row that should hold probabilities, if it does not.
    fn advice(&self, values: &[f64]) -> &'static str {
        let are_all = |is_so: fn(&f64) -> bool| values.iter().all(is_so);
        if self.lone.is_some() && values[0].is_finite() {
            "; end the heading with (%) if these are percentages. If they are log odds, name it logit, or on the command line pass --logits"
        } else if self.rows.len() >= ENOUGH_TO_TELL || values.iter().any(|value| value.is_nan()) {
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

    /// `confidence` is that column's heading, and whether it could also mean one class's probability.
    pub(super) fn finish(
        mut self,
        confidence: Option<(&str, bool)>,
        options: &ReadOptions,
    ) -> Result<Reading> {
        let first = self.rows.first().ok_or(fault(RowError::NoRows))?;
        let has_scores = first.scores.is_some() && self.lone.is_none();
        let mut labels = std::mem::take(&mut self.labels).finish(&mut self.classes)?;
        if has_scores {
            self.check_order(&labels)?;
        } else if self.has_answers {
            self.check_spelling(&labels)?;
        }
        let named = options.positive.as_ref().filter(|_| has_scores);
        // Columns that have only numbers stand in the order of the model's known classes.
        let known = |name: &String| {
            options
                .known_classes
                .iter()
                .position(|class| class == name)
                .filter(|&class| class < 2)
        };
        let named = named
            .map(|name| {
                self.classes
                    .position(name, "positive class")
                    .or_else(|cause| known(name).ok_or(cause))
            })
            .transpose()?;
        let file = PredictionFile {
            notes: self.notes(has_scores),
            classes: self.classes.names,
            rows: self.rows,
            labels: None,
            ids: Vec::new(),
        };
        let (mut file, is_one_column) = match (&self.lone, confidence) {
            (Some(column), _) => (
                OneNumber {
                    column,
                    file,
                    labels: &mut labels,
                    has_answers: self.has_answers,
                    options,
                }
                .into_probabilities()?,
                true,
            ),
            (None, Some((heading, is_vague))) if !has_scores && file.classes.len() <= 2 => {
                OneNumber {
                    column: &LoneColumn::new(heading),
                    file,
                    labels: &mut labels,
                    has_answers: true,
                    options,
                }
                .beside_answers(is_vague)?
            }
            _ => (file, false),
        };
        let has_two = file.scored_classes() == Some(2);
        if options.positive.is_some() && !has_two {
            return Err(fault(format!(
                "a positive class is one of two, and it has {}: {}",
                count(file.classes.len()),
                some_of(&file.classes)
            )));
        }
        let positive = has_two.then(|| {
            if has_scores {
                named.or(usual_positive(&file.classes)).unwrap_or(1)
            } else {
                1
            }
        });
        labels::attach(labels, &mut file);
        let columns = match file.scored_classes() {
            None => Columns::Confidence,
            Some(_) if is_one_column => Columns::One,
            Some(_) => Columns::EveryClass,
        };
        Ok(Reading {
            file,
            positive,
            columns,
        })
    }

    fn check_order(&self, labels: &[Option<usize>]) -> Result<()> {
        let is_assumed =
            self.is_order_assumed || (self.classes.was_counted && !self.is_order_given);
        let pairs = self
            .rows
            .iter()
            .zip(labels)
            .filter_map(|(row, &label)| Some((label?, row.answer.class)));
        match is_assumed && labels::fits_another_order(pairs, self.classes.names.len()) {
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

fn agreed_kind(named: Option<ScoreKind>, declared: Option<ScoreKind>) -> Result<Option<ScoreKind>> {
    match (named, declared) {
        (Some(named), Some(declared)) if named != declared => Err(fault(format!(
            "its own names say that it holds {named}, not {declared}"
        ))),
        _ => Ok(named.or(declared)),
    }
}
