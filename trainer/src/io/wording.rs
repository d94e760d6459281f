//! Helps messages name things.

use std::fmt::Display;
use std::path::Path;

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

/// The nearest choice, if `given` could be a slip for it.
pub(crate) fn near<'a>(given: &str, choices: &[&'a str]) -> Option<&'a str> {
    let nearest = nearest(given, choices.iter().copied());
    (strsim::normalized_damerau_levenshtein(&given.to_lowercase(), nearest) >= 0.5)
        .then_some(nearest)
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

/// A relative path with `/` between its parts, on any system.
pub(crate) fn portable(path: &Path) -> String {
    joined(path.iter().map(|part| part.display()), "/")
}
