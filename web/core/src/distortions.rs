//! The ways to spoil a picture, in the page's words.

use candor_images::corruption::{Corruption, Distortion};

pub fn name_of(distortion: Distortion) -> &'static str {
    match distortion {
        Distortion::Blur => "Blur",
        // To a statistician, noise is what luck does to a figure.
        Distortion::Noise => "Grain",
        Distortion::Brightness => "Brightness",
        Distortion::Rotation => "Rotation",
    }
}

pub fn level_in_words(distortion: Distortion, level: impl Into<i64>) -> String {
    let unit = if distortion == Distortion::Rotation {
        "°"
    } else {
        ""
    };
    format!("{}{unit}", level.into()).replace('-', "−")
}

/// A data set's name, and what has been done to its images.
pub fn spoiled(dataset: &str, corruption: Corruption) -> String {
    let levels = Distortion::ALL.map(|distortion| (distortion, corruption.level(distortion)));
    let used = levels.into_iter().filter(|&(_, level)| level != 0);
    used.fold(dataset.to_owned(), |so_far, (distortion, level)| {
        format!(
            "{so_far}, {} {}",
            name_of(distortion).to_lowercase(),
            level_in_words(distortion, level)
        )
    })
}
