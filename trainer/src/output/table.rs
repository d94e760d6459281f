//! A run's figures, for the terminal.

use candor_shared::text::{millions, percent};

use super::figures::Figures;
use super::results::Results;
use super::sentences;
use crate::stages::sweep::Sweep;
use crate::wording::{count, joined};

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
            count(images.test),
            dataset.name
        ),
        row(
            "Method",
            &["Accuracy", "ECE", "MCE", "Parameters"].map(String::from),
        ),
    ];
    for result in &results.methods {
        let is_recommended = result.method == results.recommended_method;
        lines.push(
            figures(&result.figures)
                + if is_recommended {
                    "  recommended, chosen on validation"
                } else {
                    ""
                },
        );
    }
    if !results.classic_ensembles.is_empty() {
        lines.push("\nClassic ensembles".to_owned());
        lines.extend(results.classic_ensembles.iter().map(figures));
    }
    lines.push(String::new());
    lines.extend(sentences::guessers(results));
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
    lines.extend(results.sweep.iter().flat_map(sweep));
    lines.join("\n") + "\n"
}

fn row(name: &str, [accuracy, ece, mce, parameters]: &[String; 4]) -> String {
    format!("{name:12} {accuracy:>8} {ece:>7} {mce:>7} {parameters:>11}")
}

fn figures(figures: &Figures) -> String {
    let &Figures {
        accuracy,
        ece,
        mce,
        parameters,
        ..
    } = figures;
    row(
        &figures.method,
        &[
            percent(accuracy),
            percent(ece),
            percent(mce),
            millions(parameters),
        ],
    )
}

fn sweep(sweep: &Sweep) -> Vec<String> {
    let row = |[trained, run, rule, accuracy, gain, ece]: [String; 6]| {
        format!("{trained:12} {run:7} {rule:15} {accuracy:>8} {gain:>15} {ece:>7}")
    };
    let mut lines = vec![
        String::new(),
        row([
            "Trained at",
            "Run at",
            "Consensus",
            "Accuracy",
            "Gain, points",
            "ECE",
        ]
        .map(String::from)),
    ];
    for route in &sweep.routes {
        lines.push(row([
            joined(&route.training_thresholds, ", "),
            route.threshold.to_string(),
            route.consensus.to_string(),
            percent(route.figures.accuracy),
            route.accuracy_gain.to_string(),
            percent(route.figures.ece),
        ]));
    }
    lines.extend([String::new(), sentences::chosen_route(sweep)]);
    lines
}
