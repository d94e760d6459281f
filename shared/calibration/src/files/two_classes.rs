//! Works out which of two classes a lone column is for, and gives each row a score for both.

use super::cells::quoted;
use super::classes::{key, numbers_in};
use super::input_warnings::ENOUGH_ROWS;
use super::lone_column::LoneColumn;
use super::spelling::plain;
use super::{FileError, PredictionFile, ReadOptions, Result, fault};
use crate::interval::Spread;
use crate::prediction::{Prediction, Scores};
use crate::probability::Probabilities;
use crate::text::some_of;

/// Each negative class, and the positive one that goes with it.
const PAIRS: [[&str; 2]; 8] = [
    ["0", "1"],
    ["false", "true"],
    ["-1", "1"],
    ["no", "yes"],
    ["n", "y"],
    ["f", "t"],
    ["neg", "pos"],
    ["negative", "positive"],
];
/// A column that falls with its supposed class by so many standard errors is taken to be the other's.
const CLEARLY: f64 = 3.0;

/// The positive one of two classes whose names say so, such as 0 and 1.
pub fn usual_positive(classes: &[String]) -> Option<usize> {
    // The columns `class_0` and `class_1` are for 0 and 1.
    let numbered = numbers_in(classes);
    let classes = numbered.as_deref().unwrap_or(classes);
    let is_pair = |[negative, positive]: [&String; 2]| {
        PAIRS
            .iter()
            .any(|pair| pair.map(key) == [key(negative), key(positive)])
    };
    let [first, second] = classes else {
        return None;
    };
    [[second, first], [first, second]]
        .into_iter()
        .position(is_pair)
}

fn position(classes: &[String], name: &str) -> Option<usize> {
    let exact = classes.iter().position(|class| key(class) == key(name));
    exact.or_else(|| {
        classes
            .iter()
            .position(|class| !plain(name).is_empty() && plain(class) == plain(name))
    })
}

/// The classes that occur, and any that are missing from two. The user may have named them.
fn both_classes(
    mut classes: Vec<String>,
    heading: &str,
    options: &ReadOptions,
) -> Result<Vec<String>> {
    if classes.len() > 2 {
        return Err(fault(format!(
            "{heading} has one number for each row, which suits two classes, but the labels name {}: {}. It needs the columns pred_label and confidence, or a column for each class",
            classes.len(),
            some_of(&classes)
        )));
    }
    let known = options
        .known_classes
        .iter()
        .filter(|_| options.known_classes.len() == 2);
    for name in known.chain(&options.positive) {
        if classes.len() < 2 && position(&classes, name).is_none() {
            classes.push(name.clone());
        }
    }
    if classes.is_empty() {
        classes.push(PAIRS[0][1].to_owned());
    }
    if let [only] = &classes[..] {
        let opposite = |pair: &[&'static str; 2]| {
            Some(
                pair[1 - pair
                    .iter()
                    .position(|name| name.eq_ignore_ascii_case(only))?],
            )
        };
        classes.push(
            PAIRS
                .iter()
                .find_map(opposite)
                .map_or(format!("not {only}"), str::to_owned),
        );
    }
    Ok(classes)
}

/// A file of two classes at most, whose rows have one number each.
pub(super) struct OneNumber<'a> {
    pub(super) column: &'a LoneColumn,
    /// Each row has that number as its second score or as its confidence, and any answer that the file gave.
    pub(super) file: PredictionFile,
    pub(super) labels: &'a mut [Option<usize>],
    pub(super) has_answers: bool,
    pub(super) options: &'a ReadOptions,
}

impl OneNumber<'_> {
    /// The number is one class's probability or log odds. The positive class comes second.
    pub(super) fn into_probabilities(mut self) -> Result<PredictionFile> {
        let named = self.complete_classes()?;
        let own = self.own_class(named)?;
        let heading = &self.column.heading;
        self.file.notes.push(format!(
            "{heading} is read as the model's score for the class {}",
            quoted(&self.file.classes[own])
        ));
        let positive = named.or(usual_positive(&self.file.classes)).unwrap_or(own);
        Ok(self.finish(positive, |_| own))
    }

    /// The number is the answer's confidence, unless it falls below 0.5 and the answers follow it. Says whether they do.
    ///
    /// A confidence becomes scores only where a positive class is named, since the model may have classes that do not occur.
    pub(super) fn beside_answers(mut self, is_vague: bool) -> Result<(PredictionFile, bool)> {
        let is_low = self
            .file
            .rows
            .iter()
            .any(|row| row.answer.confidence.get() < 0.5);
        if self.options.positive.is_none() && !(is_vague && is_low) {
            return Ok((self.file, false));
        }
        for row in &mut self.file.rows {
            let number = row.answer.confidence.get();
            row.scores = Some(Scores::Probabilities(Probabilities(vec![
                1.0 - number,
                number,
            ])));
        }
        if is_low && self.class_by_answers().is_some() {
            return Ok((self.into_probabilities()?, true));
        }
        if is_low && is_vague {
            return Err(fault(format!(
                "{0} falls below 0.5 with two classes, so it seems to be one class's probability, but the answers do not follow it. \
                 Rename it prob_CLASS if it is a class's and confidence if it is the answer's, or on the command line pass --score-columns {0} or --confidence-column {0}",
                self.column.heading
            )));
        }
        let positive = self.complete_classes()?.unwrap_or(1);
        Ok((self.finish(positive, |row| row.answer.class), false))
    }

    /// Gives the class that the user has named as positive.
    fn complete_classes(&mut self) -> Result<Option<usize>> {
        let classes = &mut self.file.classes;
        *classes = both_classes(std::mem::take(classes), &self.column.heading, self.options)?;
        let find = |name: &String| {
            position(classes, name).ok_or_else(|| {
                fault(format!(
                    "the positive class {} is neither {} nor {}",
                    quoted(name),
                    quoted(&classes[0]),
                    quoted(&classes[1])
                ))
            })
        };
        self.options.positive.as_ref().map(find).transpose()
    }

    /// `own` gives the class that a row's number is for.
    fn finish(self, positive: usize, own: impl Fn(&Prediction) -> usize) -> PredictionFile {
        let (mut file, place) = (self.file, |class: usize| usize::from(class == positive));
        for row in &mut file.rows {
            let order = if own(row) == positive { [0, 1] } else { [1, 0] };
            row.scores = row.scores.take().map(|scores| scores.in_order(&order));
            let both = Probabilities(row.both_of_two().to_vec());
            row.answer = if self.has_answers {
                both.answer(place(row.answer.class))
            } else {
                both.top()
            };
        }
        self.labels
            .iter_mut()
            .flatten()
            .for_each(|label| *label = place(*label));
        file.classes.swap(positive, 1);
        file
    }

    fn numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.file.rows.iter().map(|row| row.both_of_two()[1])
    }

    /// The class that is answered where the number is high, if some cut parts the answers.
    fn class_by_answers(&self) -> Option<usize> {
        let of = |class: usize| {
            self.numbers()
                .zip(&self.file.rows)
                .filter(move |(_, row)| row.answer.class == class)
                .map(|(number, _)| number)
        };
        let is_high =
            |&class: &usize| match (of(class).reduce(f64::min), of(1 - class).reduce(f64::max)) {
                (Some(lowest), Some(others)) => lowest >= others,
                (lowest, others) => {
                    lowest.is_some_and(|lowest| lowest >= 0.5)
                        || others.is_some_and(|others| others <= 0.5)
                }
            };
        (0..2).filter(|_| self.has_answers).find(is_high)
    }

    fn class_by_heading(&self) -> Option<usize> {
        let (classes, words) = (&self.file.classes, &self.column.class);
        let side = PAIRS
            .iter()
            .find_map(|pair| pair.iter().position(|name| key(name) == key(words)));
        position(classes, words).or(side
            .zip(usual_positive(classes))
            .map(|(side, positive)| if side == 1 { positive } else { 1 - positive }))
    }

    fn own_class(&self, named: Option<usize>) -> Result<usize> {
        let (heading, classes) = (&self.column.heading, &self.file.classes);
        let ask = |doubt: String| FileError {
            cause: format!(
                "{doubt} Say which class it is for: rename it prob_{} or prob_{}, or on the command line pass --positive CLASS",
                classes[0], classes[1]
            ),
            choices: classes.clone(),
        };
        let may_be_confidence = self.column.says_confidence
            || (self.column.kind != Some(super::ScoreKind::Logits)
                && self.numbers().all(|number| number >= 0.5));
        // A few new rows may all be likely ones by chance.
        let is_short = self.file.rows.len() < ENOUGH_ROWS;
        let known = self
            .options
            .known_positive
            .as_ref()
            .and_then(|name| position(classes, name));
        match (
            self.class_by_heading(),
            self.class_by_answers(),
            named,
            usual_positive(classes),
        ) {
            (Some(class), ..) => Ok(class),
            (_, Some(class), Some(named), _) if class != named => Err(fault(format!(
                "{heading} is high where the answer is {}, so it is not the probability of {}; rename it prob_{}",
                quoted(&classes[class]),
                quoted(&classes[named]),
                classes[class]
            ))),
            (_, Some(class), ..) | (_, _, Some(class), _) => Ok(class),
            _ if let Some(class) = known
                .filter(|_| !may_be_confidence || (is_short && !self.column.says_confidence)) =>
            {
                Ok(class)
            }
            _ if may_be_confidence => Err(ask(format!(
                "{heading} could be one class's probability, or the confidence of an answer that the file lacks. A confidence needs a column pred_label beside it."
            ))),
            (.., Some(class)) if self.falls_with(class) => Err(ask(format!(
                "{heading} is lower for the rows of {} than for the others, so it seems not to be that class's probability.",
                quoted(&classes[class])
            ))),
            (.., Some(class)) => Ok(class),
            _ => Err(ask(format!(
                "{heading} could be the probability of {} or of {}.",
                quoted(&classes[0]),
                quoted(&classes[1])
            ))),
        }
    }

    fn falls_with(&self, class: usize) -> bool {
        let [own, others] = [class, 1 - class].map(|class| {
            let numbers = Vec::from_iter(
                self.numbers()
                    .zip(&*self.labels)
                    .filter(|(_, label)| **label == Some(class))
                    .map(|(number, _)| number),
            );
            let Spread { mean, deviation } = Spread::of(&numbers);
            (
                mean,
                deviation.unwrap_or(f64::INFINITY).powi(2) / numbers.len() as f64,
            )
        });
        others.0 - own.0 > CLEARLY * (own.1 + others.1).sqrt()
    }
}
