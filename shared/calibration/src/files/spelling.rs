//! Compares names, however they are spelt.

use unicode_normalization::UnicodeNormalization;

/// A name without its case, spaces and punctuation.
pub(super) fn plain(name: &str) -> String {
    let letters = name.nfc().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}
