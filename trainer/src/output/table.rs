//! A run's figures, for the terminal.

use candor_shared::text::{count, percent};

use super::results::Results;

pub(crate) fn render(results: &Results) -> String {
    let Results {
        dataset,
        images,
        bins,
        ..
    } = results;
    let mut lines = vec![
        format!(
            "{} test images of {}, {bins} bins\n",
            count(images.test as u64),
            dataset.name
        ),
        format!(
            "{:12} {:>8} {:>7} {:>7}",
            "Method", "Accuracy", "ECE", "MCE"
        ),
    ];
    for result in &results.methods {
        let [accuracy, ece, mce] = [result.accuracy, result.ece, result.mce].map(percent);
        let is_recommended = result.method == results.recommended_method;
        let mark = if is_recommended {
            "  recommended, chosen on validation"
        } else {
            ""
        };
        lines.push(format!(
            "{:12} {accuracy:>8} {ece:>7} {mce:>7}{mark}",
            result.method
        ));
    }
    lines.push(String::new());
    for (number, member) in (1..).zip(&results.cascade_members) {
        let filled_up = match member.training.filled_up {
            0 => String::new(),
            images => format!(" ({} only to fill it up)", count(images as u64)),
        };
        lines.push(format!(
            "Cascade member {number} had a training set of {}{filled_up} and answers {} test images",
            count(member.training.training_images as u64),
            count(member.test_images_answered as u64),
        ));
    }
    lines.join("\n") + "\n"
}
