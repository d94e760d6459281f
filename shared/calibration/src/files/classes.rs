//! From the labels in a file, which may be names or numbers, to positions among its classes.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::cells::{quoted, with_point};
use super::columns::is_among;
use super::spelling::plain;
use super::write::unguarded;
use super::{Result, check_size, fault};
use crate::text::some_of;

const MISSING: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "null"];
/// Columns with these names are for the labels 0 and 1, in whichever order they stand.
const BINARY_NAMES: [&str; 2] = ["neg negative no", "pos positive yes"];

#[derive(Default)]
pub(super) struct Classes {
    pub(super) names: Vec<String>,
    /// Each class's position, by its `key`.
    positions: HashMap<String, usize>,
    /// The positions by exact spelling, which saves working out the key.
    seen: HashMap<String, usize>,
    /// Set by a file's score columns. Otherwise each new label is a new class.
    is_closed: bool,
    /// Whether the columns' names hold no numbers, so that a number can only be a position.
    is_positional: bool,
    /// Whether the columns are such as `pos` and `neg`, in that order, so that 0 means the second.
    is_reversed: bool,
    pub(super) was_counted: bool,
    /// The class that −1 was taken for, where labels are −1 and 1 and no class has that name.
    pub(super) minus_one: Option<usize>,
    /// The first label that met its class only when letter case was ignored, and that class.
    pub(super) other_case: Option<(String, usize)>,
}

/// What two spellings of one class have in common: `Cat` and `cat`, `3` and `3.0`, or `True` and `1`.
pub(super) fn key(label: &str) -> String {
    // A Mac stores an accent apart from its letter.
    match (number(label), String::from_iter(label.to_lowercase().nfc())) {
        (Some(number), _) => (number + 0.0).to_string(),
        (None, name) => name
            .parse::<bool>()
            .map_or(name, |flag| u8::from(flag).to_string()),
    }
}

/// Only where an `f64` holds it exactly, so that long codes stay apart.
pub(super) fn number(label: &str) -> Option<f64> {
    let number = with_point(label).parse::<f64>().ok()?;
    (number.abs() < 1e15).then_some(number)
}

/// Whether a cell is empty, or holds one of the ways in which programs write a missing value.
pub fn marks_no_label(label: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(label))
}

/// The number that each name shows, as `class_2` shows 2, if all of them show one.
pub(super) fn numbers_in(names: &[String]) -> Option<Vec<String>> {
    fn parts(name: &str) -> Option<[&str; 3]> {
        let end = name.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = name[..end]
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len();
        Some([&name[..start], &name[start..end], &name[end..]])
    }
    let numbered = |name: &String| {
        let ([before, digits, after], first) = (parts(name)?, parts(&names[0])?);
        (before == first[0] && after == first[2]).then(|| key(digits))
    };
    let numbers: Vec<_> = names.iter().map(numbered).collect::<Option<_>>()?;
    // `5mm` and `10mm` are names. Before a suffix, only numbers that count the columns are labels.
    let counts_a_column = |digits: &String| {
        digits
            .parse()
            .is_ok_and(|number: usize| number < names.len())
    };
    (parts(&names[0])?[2].is_empty() || numbers.iter().all(counts_a_column)).then_some(numbers)
}

pub(super) fn is_positive_first(names: &[String]) -> bool {
    matches!(names, [first, second] if is_among(BINARY_NAMES[1], first) && is_among(BINARY_NAMES[0], second))
}

impl Classes {
    /// Where the user has given the order, it overrules what names such as `pos` and `neg` suggest.
    pub(super) fn of_columns(names: Vec<String>, is_order_given: bool) -> Result<Self> {
        let mut positions = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            if positions.insert(key(name), position).is_some() {
                return Err(fault(format!(
                    "two columns are for the class {}; letter case is ignored, so number classes that differ only in it",
                    quoted(name)
                )));
            }
        }
        // The label 2 means the column `class_2`, wherever that stands.
        let numbers = numbers_in(&names);
        let is_positional = numbers.is_none() && names.iter().all(|name| number(name).is_none());
        for (number, position) in numbers.into_iter().flatten().zip(0..) {
            positions.entry(number).or_insert(position);
        }
        Ok(Self {
            is_positional,
            is_reversed: !is_order_given && is_positive_first(&names),
            is_closed: true,
            names,
            positions,
            ..Self::default()
        })
    }

    /// The column that a label's number stands for, where only positions can tell.
    pub(super) fn counted(&self, number: usize) -> usize {
        if self.is_reversed { 1 - number } else { number }
    }

    /// The class of a label that has occurred in this very spelling.
    pub(super) fn seen(&self, label: &str) -> Option<usize> {
        self.seen.get(label).copied()
    }

    pub(super) fn find(&self, label: &str) -> Option<usize> {
        self.positions.get(&key(label)).copied()
    }

    /// What −1 means where there are two classes, and 1 is the other.
    pub(super) fn opposite_of_one(&mut self) -> Option<usize> {
        match self.names.len() {
            1 if !self.is_closed => self.position("-1", "label").ok(),
            2 => {
                self.minus_one = Some(1 - self.position("1", "label").ok()?);
                self.minus_one
            }
            _ => None,
        }
    }

    /// `role` names the column in a message.
    pub(super) fn position(&mut self, label: &str, role: &str) -> Result<usize> {
        let label = unguarded(label);
        if let Some(position) = self.seen(label) {
            return Ok(position);
        }
        let key = key(label);
        let position = match self.positions.get(&key) {
            Some(&position) => position,
            None => self.first_sight(label, &key, role)?,
        };
        let name = &self.names[position];
        if !self.is_closed && name != label && name.to_lowercase() == label.to_lowercase() {
            self.other_case.get_or_insert((label.to_owned(), position));
        }
        self.seen.insert(label.to_owned(), position);
        self.positions.insert(key, position);
        Ok(position)
    }

    /// Two classes whose names differ only in spaces or punctuation, and so may be meant as one.
    pub(super) fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        let is_word = |name: &&String| !self.is_closed && number(name).is_none();
        let mut names = self.names.iter().filter(is_word);
        names.find_map(|name| Some([seen.insert(plain(name), name.as_str())?, name.as_str()]))
    }

    fn first_sight(&mut self, label: &str, key: &str, role: &str) -> Result<usize> {
        let refuse = |cause: &str| Err(fault(format!("the {role} {} {cause}", quoted(label))));
        let classes = self.names.len();
        match number(label) {
            _ if label.is_empty() => Err(fault(format!(
                "the {role} is missing; fill it in, or take out that row"
            ))),
            _ if marks_no_label(label) => {
                refuse("marks a missing value; fill it in, or take out that row")
            }
            Some(number) if number.fract() != 0.0 => refuse("is neither a name nor a whole number"),
            number if !self.is_closed => {
                check_size(1, classes + 1)?;
                self.names.push(number.map_or(label, |_| key).to_owned());
                Ok(classes)
            }
            Some(-1.0) if classes == 2 => self
                .opposite_of_one()
                .map_or_else(|| refuse("is not among the classes"), Ok),
            Some(number) if self.is_positional && (0.0..classes as f64).contains(&number) => {
                self.was_counted = true;
                Ok(self.counted(number as usize))
            }
            Some(number) if number >= classes as f64 => refuse(&format!(
                "is past the last of {classes} classes ({}); labels count from 0",
                some_of(&self.names)
            )),
            _ => refuse(&format!(
                "is not among the classes: {}",
                some_of(&self.names)
            )),
        }
    }
}
