//! Numbers and lists as text, the same in the terminal, the report and the page.

use std::fmt::Display;

use crate::interval::Interval;
use crate::probability::Fraction;

/// A percentage with one decimal.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// An interval in percent, such as 80.4–87.7%.
pub fn percent_range(Interval { low, high }: Interval) -> String {
    format!("{:.1}–{}", low * 100.0, percent(high))
}

/// A difference, in percentage points with its sign.
pub fn points(fraction: f64) -> String {
    // Adding 0 turns −0 into 0.
    format!("{:+.2}", (fraction * 10_000.0).round() / 100.0 + 0.0)
}

/// A quantity of any size, to three significant digits.
pub fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match rounded == 0.0 || (1e-3..1e5).contains(&rounded) {
        true => rounded.to_string(),
        false => format!("{rounded:e}"),
    }
}

/// A confidence as a percentage that never rounds up to certainty.
pub fn confidence(confidence: Fraction) -> String {
    match confidence.get() {
        0.9995.. => ">99.9%".to_owned(),
        value => percent(value),
    }
}

/// Cut off and not rounded, so that it accepts no fewer answers, with more digits the nearer it is to 1.
pub fn threshold(threshold: Fraction) -> String {
    let digits = format!("{:.12}", threshold.get());
    let nines = digits[2..]
        .bytes()
        .take_while(|&digit| digit == b'9')
        .count();
    digits.chars().take(2 + (nines + 2).max(4)).collect()
}

/// A count with commas between its thousands.
pub fn count(count: impl TryInto<u64>) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", self::count(large / 1000), large % 1000),
    }
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    first_of(items, 3)
}

pub(crate) fn first_of(items: &[impl Display], most: usize) -> String {
    let shown = Vec::from_iter(items.iter().take(most).map(ToString::to_string)).join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A parameter count, as the papers write it.
pub fn millions(parameters: usize) -> String {
    format!("{:.2}\u{a0}M", parameters as f64 / 1e6)
}
