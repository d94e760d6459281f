//! `candor score`: every figure for one file of predictions.

use std::path::PathBuf;

use anyhow::Result;
use candor_shared::abstention::ErrorBound;
use candor_shared::metrics::Outcome;
use candor_shared::probability::Fraction;
use candor_shared::sentences;
use candor_shared::text::count;
use clap::Args;
use serde::Serialize;

use super::scoring::{Scoring, number};
use crate::figures::{Figures, Scorer};
use crate::output::findings::{Chart, Findings, Section};
use crate::output::measures::{binnings, listed};

#[derive(Args)]
pub(crate) struct Score {
    /// A CSV or npz file with true labels, and a confidence or a score for each class
    file: PathBuf,
    /// Give the difference from this file's answers to the same rows
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Bound the error of the answers with this confidence or more. Fix it before you see the file
    #[arg(long, value_name = "CONFIDENCE", requires = "target_error", value_parser = number::<Fraction>)]
    accept: Option<Fraction>,
    /// The error that the accepted answers should stay under
    #[arg(long, value_name = "SHARE", requires = "accept", value_parser = number::<Fraction>)]
    target_error: Option<Fraction>,
    #[command(flatten)]
    scoring: Scoring,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_bound: Option<ErrorBound>,
}

impl Score {
    pub(crate) fn run(&self) -> Result<()> {
        let input = self.scoring.read(&self.file)?;
        let labels = input.labels()?;
        let other = self
            .against
            .as_ref()
            .map(|path| self.scoring.read(path))
            .transpose()?;
        let baseline = other
            .as_ref()
            .map(|other| other.answers_beside(&input))
            .transpose()?;
        let scorer = Scorer {
            labels,
            bins: self.scoring.bins,
            baseline: baseline.as_deref(),
        };
        let figures = &scorer.figures(&input.name, &input.name, &input.file.rows)?;
        let error_bound = self
            .accept
            .zip(self.target_error)
            .map(|(threshold, target)| {
                ErrorBound::new(
                    &Outcome::of_answers(&figures.answers, labels),
                    threshold,
                    target,
                )
            });

        let mut sections = vec![
            Section::new(
                "Can its confidence be trusted?",
                listed(figures),
                &[sentences::verdict(figures.headline())],
            )
            .with_chart(Chart::reliability("reliability".to_owned(), figures)),
            Section::new("Other ways to bin", binnings(figures), &[]),
            Section::risk_coverage(figures),
        ];
        sections.extend(other.map(|other| Section::differences(&other.name, "File", &[figures])));
        sections.extend(error_bound.map(|bound| {
            let heading = format!("Answers with a confidence of {} or more", bound.threshold);
            Section::of_words(&heading, &[bound.to_string()])
        }));
        let findings = Findings {
            title: "Candor score",
            basis: format!(
                "{} rows of {}, {} bins. Ranges are 95% intervals.",
                count(labels.len()),
                input.name,
                scorer.bins.get()
            ),
            sections,
            figures: vec![figures],
        };
        self.scoring.presentation.present(
            &findings,
            &Json {
                figures,
                error_bound,
            },
        )
    }
}
