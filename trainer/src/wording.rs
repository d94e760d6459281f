//! Helps messages name things.

use std::fmt::Display;

/// The choice that `given` most resembles, whatever its letter case.
pub(crate) fn nearest<'a>(given: &str, choices: impl IntoIterator<Item = &'a str>) -> &'a str {
    let given = given.to_lowercase();
    let likeness = |choice: &str| {
        strsim::sorensen_dice(&given, choice)
            + strsim::normalized_damerau_levenshtein(&given, choice)
    };
    choices
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default()
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

/// A name that is safe for a file on any system.
pub(crate) fn file_name(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|word| word.trim_matches('.'));
    joined(words.filter(|word| !word.is_empty()), "-")
}

pub(crate) fn count(number: usize) -> String {
    candor_shared::text::count(number as u64)
}
