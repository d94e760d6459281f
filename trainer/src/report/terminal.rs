//! A run's figures, for the terminal.

use std::path::Path;

use candor_calibration::text::count;

use super::abstention::AbstentionResult;
use super::classes::MOST_SHOWN;
use super::comparison::Comparison;
use super::measures::{HEADLINE, side_by_side};
use super::results::Results;
use super::{cascade, sentences, summary};
use crate::data;
use crate::run::installation::program;
use candor_report::terminal::printable_lines;

/// `run` is the run's folder.
pub(crate) fn render(results: &Results, run: &Path) -> String {
    match data::is_own(&results.dataset) {
        true => own_photos(results, run),
        false => format!("\n{}", every_method(results)),
    }
}

/// People ask first what the model can do for them. The report has the rest.
fn own_photos(results: &Results, run: &Path) -> String {
    let folder = run.to_string_lossy();
    let mut text = summary::to_text(
        results,
        program(),
        &shlex::try_quote(&folder).unwrap_or(folder.clone()),
    );
    text.extend(
        results
            .comparison
            .iter()
            .map(|all| Comparison::section(all).to_text()),
    );
    if results.classes.len() <= MOST_SHOWN {
        text += &results.per_class.section().to_text();
        text.extend(results.by_answer.section().map(|section| section.to_text()));
    }
    text += &format!(
        "\n{}\nThe report compares all {} methods, as does results.json.\n",
        cascade::in_use(results).unwrap_or(format!(
            "It answers by the method {}.",
            results.recommended_method.title()
        )),
        results.methods.len()
    );
    text + &experiments(results)
}

/// The experiments that the recipe asked for.
fn experiments(results: &Results) -> String {
    let mut text = String::new();
    if !results.classic_ensembles.is_empty() {
        let figures = Vec::from_iter(&results.classic_ensembles);
        text += &format!(
            "\n{}",
            side_by_side("Classic ensemble", &HEADLINE, &figures, None).to_text("")
        );
    }
    if let Some(sweep) = &results.sweep {
        text += &format!(
            "\n{}\n{}\n",
            super::run_page::routes(sweep).to_text(""),
            sentences::chosen_route(sweep)
        );
    }
    text
}

fn every_method(results: &Results) -> String {
    let Results { dataset, bins, .. } = results;
    let mut lines = vec![
        format!(
            "{} test images of {}, {bins} bins. Ranges are 95% intervals.\n",
            count(results.tested()),
            dataset.name
        ),
        results.table(&HEADLINE).to_text("recommended"),
    ];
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
        .filter(|_| results.cascade.is_none() && results.cascade_members.len() > 1)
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
    let mut text = printable_lines(&lines.join("\n")) + "\n" + &experiments(results);
    text.extend(cascade::section(results).map(|section| section.to_text()));
    text + &AbstentionResult::section(Some(&results.abstention)).to_text()
}
