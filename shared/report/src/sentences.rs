//! What figures mean, in the same words in the terminal, the report and the page.

use candor_calibration::conformal::{Coverage, SetFigures};
use candor_calibration::interval::Interval;
use candor_calibration::metrics::{Headline, Reliability, Verdict};
use candor_calibration::probability::Fraction;
use candor_calibration::text::{percent, percent_range};

/// What the ECE is, in one sentence.
pub const ECE_MEANING: &str =
    "Expected calibration error: the average gap between confidence and accuracy.";
/// What the MCE is, in one sentence.
pub const MCE_MEANING: &str =
    "Maximum calibration error: the largest gap in any bin, however few images it holds.";
/// What the noise floor is, in one sentence.
pub const NOISE_FLOOR_MEANING: &str =
    "The ECE that these same confidences would show by chance if they were perfectly calibrated.";

/// What a conformal set is, in one sentence.
pub const SET_MEANING: &str =
    "A conformal set holds the true class for a chosen share of images like the test images.";

/// In place of the track record, for an image that is none of the classes.
pub fn none_of_these(dataset: &str) -> String {
    format!(
        "This is unlike its training images from {dataset}, so its record on those says nothing about this image."
    )
}

/// The verdict, and the figures that it follows from.
pub fn verdict(headline: &Headline) -> String {
    let (ece, limit) = (
        percent(headline.equal_width.ece),
        percent(headline.noise_floor.p95),
    );
    let meaning = match headline.verdict {
        Verdict::Overconfident => "It is right less often than it says.",
        Verdict::Underconfident => "It is right more often than it says.",
        Verdict::Mixed => "It is too sure of some answers, and too modest about others.",
        Verdict::NotDistinguishable => &format!(
            "That is no proof: its true ECE could be up to {}.",
            percent(headline.ece_interval.high)
        ),
    };
    format!(
        "{}. Its ECE is {ece}, and chance alone gives up to {limit}. {meaning}",
        headline.verdict
    )
}

/// What conformal sets promised, and what they did.
pub fn conformal_sets(figures: &SetFigures) -> String {
    coverage(
        figures.rule.coverage,
        figures.covered,
        figures.expected,
        figures.mean_size,
        figures.empty,
    )
}

pub(crate) fn coverage(
    promised: Coverage,
    covered: f64,
    expected: Interval,
    mean_size: f64,
    empty: f64,
) -> String {
    format!(
        "Conformal sets made for {} coverage held the true class {} of the time, where chance allows {}. They had {mean_size:.2} classes on average, and {} were empty.",
        percent(promised.get()),
        percent(covered),
        percent_range(expected),
        percent(empty),
    )
}

/// How answers with about this confidence fared on the test images.
pub fn track_record(dataset: &str, reliability: &Reliability, confidence: Fraction) -> String {
    let says = |confidence: f64| match confidence {
        0.995.. => "nearly 100%".to_owned(),
        _ => format!("about {:.0}%", confidence * 100.0),
    };
    match reliability.bin_of(confidence) {
        None => format!(
            "On test images from {dataset} it never said {}, so there is no record to check this against.",
            says(confidence.get())
        ),
        Some(bin) if bin.is_sparse() => format!(
            "On test images from {dataset}, when it says {}, it is right {} of {} times: too few to judge.",
            says(bin.mean_confidence()),
            bin.correct(),
            bin.count()
        ),
        Some(bin) => {
            // One mistake in a thousand must not read as "100% of the time".
            let ceiling = if bin.correct() < bin.count() {
                0.99
            } else {
                1.0
            };
            format!(
                "On test images from {dataset}, when it says {}, it is right {:.0}% of the time.",
                says(bin.mean_confidence()),
                bin.accuracy().min(ceiling) * 100.0
            )
        }
    }
}
