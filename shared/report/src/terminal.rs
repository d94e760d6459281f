//! Makes users' text safe to print, and measures it in a terminal's columns.

use unicode_width::UnicodeWidthStr;

/// A name in which no control character is left for a terminal to obey.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

/// The same as [`printable`], but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

/// The spaces that bring a text to this many of a terminal's columns. A Chinese character takes two.
pub fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}
