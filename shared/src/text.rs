//! Figures in words, the same in the terminal, the report and the page.

use crate::metrics::Reliability;
use crate::probability::Fraction;

pub const ECE_MEANING: &str =
    "Expected calibration error: the average gap between confidence and accuracy.";
pub const MCE_MEANING: &str =
    "Maximum calibration error: the largest gap in any bin, however few images it holds.";

/// A percentage with one decimal.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// A confidence as a percentage that never rounds up to certainty.
pub fn confidence(confidence: Fraction) -> String {
    match confidence.get() {
        0.9995.. => ">99.9%".to_owned(),
        value => percent(value),
    }
}

/// A count with commas between its thousands.
pub fn count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// How answers with about this confidence fared on the test images.
pub fn track_record(dataset: &str, reliability: &Reliability, confidence: Fraction) -> String {
    let says = |confidence: f64| match confidence {
        0.995.. => "nearly 100%".to_owned(),
        _ => format!("about {:.0}%", confidence * 100.0),
    };
    match reliability.bin_of(confidence) {
        None => format!(
            "On {dataset} test images it never said {}, so there is no record to check this against.",
            says(confidence.get())
        ),
        Some(bin) if bin.is_sparse() => format!(
            "On {dataset} test images, when it says {}, it is right {} of {} times: too few to judge.",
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
                "On {dataset} test images, when it says {}, it is right {:.0}% of the time.",
                says(bin.mean_confidence()),
                bin.accuracy().min(ceiling) * 100.0
            )
        }
    }
}

/// A parameter count, as the papers write it.
pub fn millions(parameters: usize) -> String {
    format!("{:.2}\u{a0}M", parameters as f64 / 1e6)
}
