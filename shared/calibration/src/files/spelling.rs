//! Compares names, however they are spelt.

use unicode_normalization::UnicodeNormalization;

/// A name without its case, spaces and punctuation.
pub fn plain(name: &str) -> String {
    let letters = name.nfc().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// Without letter case, or the way in which a file system stores accents: a Mac's keeps them apart from their letters.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// The class of exactly this name, or else the only one that is the same when [`folded`].
pub fn class_named(name: &str, classes: &[String]) -> Option<usize> {
    let exactly = classes.iter().position(|class| class == name);
    exactly.or_else(|| {
        let name = folded(name);
        let mut alike = (0..classes.len()).filter(|&class| folded(&classes[class]) == name);
        alike.next().filter(|_| alike.next().is_none())
    })
}
