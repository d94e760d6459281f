//! The names of settings in an address, and their few fixed values. Links rely on them.

use candor_images::corruption::Distortion;

pub const RUN: &str = "run";
pub const THEME: &str = "theme";
pub const METHOD: &str = "method";
pub const EXAMPLE: &str = "example";
/// Marks an address that was made while a visitor's own photo was shown.
pub const PHOTO: &str = "photo";
pub const HEAT: &str = "heat";
pub const NOISE: &str = "noise";
pub const LEFT: &str = "a";
pub const RIGHT: &str = "b";
pub const BINS: &str = "bins";
pub const IMAGES: &str = "images";
pub const TEMPERATURE: &str = "temperature";
pub const HEADS: &str = "heads";
pub const SHOW: &str = "show";
pub const BIN: &str = "bin";
pub const SIDE: &str = "side";
pub const ACCEPT: &str = "accept";
pub const SAMPLE: &str = "sample";
pub const SCORE: &str = "score";
pub const CONSENSUS: &str = "consensus";
pub const MEMBER: &str = "member";
pub const ORDER: &str = "order";
pub const ROUND: &str = "round";

const THRESHOLD: &str = "threshold-";

pub fn of_distortion(distortion: Distortion) -> &'static str {
    match distortion {
        Distortion::Blur => "blur",
        Distortion::Noise => NOISE,
        Distortion::Brightness => "brightness",
        Distortion::Rotation => "rotation",
    }
}

/// `member` counts from 0.
pub fn of_threshold(member: usize) -> String {
    format!("{THRESHOLD}{}", member + 1)
}

/// The member whose threshold this key sets, if it is such a key.
pub(crate) fn member_of(key: &str) -> Option<usize> {
    let member = key
        .strip_prefix(THRESHOLD)?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)?;
    (of_threshold(member) == key).then_some(member)
}

/// The run that Teach makes.
pub const TAUGHT: &str = "taught";
/// Starts the name of a run that a visitor has brought.
pub const IMPORTED: &str = "yours.";
pub const OWN_PHOTO: &str = "own";
pub const OWN_TEMPERATURE: &str = "your-temperature";
pub const OWN_AVERAGE: &str = "your-average";
