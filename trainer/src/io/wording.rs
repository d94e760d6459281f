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
fn near<'a>(given: &str, choices: &[&'a str]) -> Option<&'a str> {
    let nearest = nearest(given, choices.iter().copied());
    (strsim::normalized_damerau_levenshtein(&given.to_lowercase(), nearest) >= 0.5)
        .then_some(nearest)
}

/// Puts serde's complaint in a user's words, and names the nearest of the choices that it lists.
pub(crate) fn with_advice(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(given) if message.starts_with("unknown variant") => {
            let choices = Vec::from_iter(quoted);
            let all = choices.join(", ");
            match near(given, &choices) {
                Some(nearest) => {
                    format!("there is no `{given}`; the nearest is {nearest} (of {all})")
                }
                None => format!("there is no `{given}`; the choices are {all}"),
            }
        }
        _ => message
            .replace("expected f64", "expected a number such as 0.05")
            .replace("expected i64", "expected a whole number")
            .replace(
                "expected u32",
                &format!("expected a whole number from 0 to {}", u32::MAX),
            )
            .replace("expected a sequence", "expected a list in [ ]"),
    }
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

/// A relative path with `/` between its parts, on any system.
pub(crate) fn portable(path: &Path) -> String {
    joined(path.iter().map(|part| part.display()), "/")
}
