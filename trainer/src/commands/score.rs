//! `candor score`: every figure for one file of predictions.

use std::path::PathBuf;

use anyhow::Result;
use candor_calibration::abstention::ErrorBound;
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_calibration::text::count;
use candor_report::classes;
use candor_report::section::Section;
use clap::Args;
use serde::Serialize;

use super::scoring::{Scoring, number};
use crate::report::findings::{self, Findings};
use crate::report::measures::{binnings, listed};
use crate::run::figures::{Figures, Scorer};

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
    error_bound: Option<Bound>,
}

/// What the columns that name the images say of the rows.
struct Copies<'a> {
    headings: Vec<&'a str>,
    firsts: Vec<bool>,
}

impl Copies<'_> {
    fn count(&self) -> usize {
        self.firsts.iter().filter(|&&is_first| !is_first).count()
    }
}

#[derive(Serialize)]
struct Bound {
    #[serde(flatten)]
    bound: ErrorBound,
    /// The rows that the bound leaves out, because they repeat an image. It is unknown if no column names the images.
    repeated_rows: Option<usize>,
    /// What was done about copies, in words.
    #[serde(skip)]
    copies: String,
}

impl Bound {
    fn new(
        copies: Option<&Copies>,
        mut outcomes: Vec<Outcome>,
        [threshold, target]: [Fraction; 2],
    ) -> Self {
        let repeated_rows = copies.map(Copies::count);
        let copies = match copies {
            Some(copies) => {
                let mut is_first = copies.firsts.iter();
                outcomes.retain(|_| is_first.next() == Some(&true));
                format!(
                    "Rows that repeat an earlier row's {}, and are left out: {}.",
                    copies.headings.join(" and "),
                    count(copies.count())
                )
            }
            None => "No column such as file or id names the images, so Candor cannot tell whether some rows are copies.".to_owned(),
        };
        let bound = ErrorBound::new(&outcomes, threshold, target);
        Self {
            bound,
            repeated_rows,
            copies,
        }
    }

    fn section(&self) -> Section {
        let conditions = "A bound holds only if each row is a different image, on which the model was neither trained nor calibrated.";
        let heading = format!(
            "Answers with a confidence of {} or more",
            self.bound.threshold
        );
        Section::of_words(
            &heading,
            &[
                self.bound.to_string(),
                conditions.to_owned(),
                self.copies.clone(),
            ],
        )
    }
}

impl Score {
    pub(crate) fn run(&self) -> Result<()> {
        let inputs = Vec::from_iter(
            [&self.file]
                .into_iter()
                .chain(&self.against)
                .map(PathBuf::as_path),
        );
        self.scoring.presentation.check(&[], &inputs)?;
        let input = self.scoring.read(&self.file)?;
        let labels = input.labels()?;
        let copies = input
            .file
            .firsts()
            .map(|(headings, firsts)| Copies { headings, firsts });
        if let Some(repeats @ 1..) = copies.as_ref().map(Copies::count) {
            eprintln!(
                "warning: {}: {} of its rows repeat an earlier row's image. The intervals are too narrow, and an error bound leaves these copies out",
                input.name,
                count(repeats)
            );
        }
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
        let figures = &input.figures(scorer, [input.name.as_str(); 2], &input.file.rows)?;
        let error_bound = self
            .accept
            .zip(self.target_error)
            .map(|(threshold, target)| {
                Bound::new(
                    copies.as_ref(),
                    Outcome::of_answers(&figures.answers, labels),
                    [threshold, target],
                )
            });

        let mut sections = vec![
            Section::new(
                "Can its confidence be trusted?",
                listed(figures),
                &classes::verdict(figures.headline(), &figures.classes),
            )
            .with_chart(findings::reliability_chart(
                "reliability".to_owned(),
                figures,
            )),
            Section::new("Other ways to bin", binnings(figures), &[]),
            findings::risk_coverage(figures),
        ];
        if let Some(positive) = findings::positive_class(&[figures], figures, None) {
            sections.insert(usize::from(!input.is_about_positive), positive);
        }
        sections.extend(other.map(|other| findings::differences(&other.name, "File", &[figures])));
        sections.extend(error_bound.as_ref().map(Bound::section));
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
