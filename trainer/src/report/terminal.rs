//! A run's figures, for the terminal.

use candor_calibration::text::count;

use super::abstention::AbstentionResult;
use super::classes::MOST_SHOWN;
use super::measures::{HEADLINE, side_by_side};
use super::results::Results;
use super::sentences;
use crate::data;
use candor_report::terminal::printable_lines;

pub(crate) fn render(results: &Results) -> String {
    let Results {
        dataset,
        images,
        bins,
        ..
    } = results;
    let mut lines = vec![
        format!(
            "{} test images of {}, {bins} bins. Ranges are 95% intervals.\n",
            count(images.test),
            dataset.name
        ),
        results.table(&HEADLINE).to_text("recommended"),
    ];
    if !results.classic_ensembles.is_empty() {
        let figures = Vec::from_iter(&results.classic_ensembles);
        lines.push(side_by_side("Classic ensemble", &HEADLINE, &figures, None).to_text(""));
    }
    lines.extend(sentences::guessers(results));
    lines.push(sentences::recommendation(results));
    lines.push(sentences::fitted_on_validation(results, |result| {
        &result.figures.method
    }));
    lines.push(sentences::conformal_sets(results));
    lines.push(sentences::none_of_these(results));
    lines.extend(sentences::disagreement(results));
    for (number, member) in (1..)
        .zip(&results.cascade_members)
        .filter(|_| results.cascade_members.len() > 1)
    {
        let filled_up = match member.training.filled_up {
            0 => String::new(),
            images => format!(" ({} only to fill it up)", count(images)),
        };
        lines.push(format!(
            "Cascade member {number} had a training set of {}{filled_up} and answers {} test images.",
            count(member.training.training_images),
            count(member.test_images_answered),
        ));
    }
    if let Some(sweep) = &results.sweep {
        lines.extend([
            String::new(),
            super::run_page::routes(sweep).to_text(""),
            sentences::chosen_route(sweep),
        ]);
    }
    let mut text = printable_lines(&lines.join("\n")) + "\n";
    if data::is_own(dataset) && results.classes.len() <= MOST_SHOWN {
        text += &results.per_class.section().to_text();
    }
    text + &AbstentionResult::section(Some(&results.abstention)).to_text()
}
