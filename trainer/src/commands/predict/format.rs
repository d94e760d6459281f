//! One answer as a line of a table, of CSV or of JSON.

use std::io::{Write, stdout};

use anyhow::Result;
use candor_bundle::method::Method;
use candor_calibration::files::spreadsheet_text;
use candor_calibration::probability::Fraction;
use candor_calibration::text;
use candor_report::terminal::{padding, printable};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::io::wording::joined;

#[derive(Serialize)]
pub(super) struct Line<'a> {
    pub(super) file: &'a str,
    pub(super) label: &'a str,
    pub(super) confidence: Fraction,
    pub(super) decision: Decision,
    /// Set if the answer was accepted on a threshold that is only an estimate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) estimated: bool,
    pub(super) method: Method,
    pub(super) set: Option<Vec<&'a str>>,
    pub(super) none_of_these: bool,
    pub(super) novelty: f32,
    /// Set if the method is the cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) members_asked: Option<usize>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(into = "&str")]
pub(super) enum Decision {
    Accepted,
    Review,
}

impl From<Decision> for &str {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Accepted => "accepted",
            Decision::Review => "review",
        }
    }
}

pub(super) enum Format {
    Table { label_width: usize },
    Csv { has_sets: bool },
    Json,
}

impl Format {
    pub(super) fn table(classes: &[String]) -> Self {
        let widths = classes.iter().map(|class| printable(class).width());
        Self::Table {
            label_width: widths.fold("Label".len(), usize::max),
        }
    }

    pub(super) fn print_header(&self) -> Result<()> {
        match *self {
            Self::Table { label_width } => {
                table_row(label_width, ["Label", "Confidence", "Decision", "File"])
            }
            Self::Csv { has_sets } => {
                let names = ["file", "label", "confidence", "decision", "none_of_these"];
                csv_row((names, has_sets.then_some("set").as_slice()))
            }
            Self::Json => Ok(()),
        }
    }

    /// Whoever works through a spreadsheet sees no standard error.
    pub(super) fn print_unreadable(&self, file: &str) -> Result<()> {
        match *self {
            Self::Csv { has_sets } => csv_row((
                spreadsheet_text(file),
                ["", "", "unreadable", ""],
                has_sets.then_some("").as_slice(),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn print(&self, line: &Line) -> Result<()> {
        match *self {
            Self::Table { label_width } => {
                let mut last = line.file.to_owned();
                last.extend(
                    line.set
                        .iter()
                        .map(|set| format!("  {{{}}}", joined(set, ", "))),
                );
                last.extend(line.none_of_these.then_some("  (none of these?)"));
                last.extend(line.estimated.then_some("  (on an estimate)"));
                let confidence = text::confidence(line.confidence);
                table_row(
                    label_width,
                    [line.label, &confidence, line.decision.into(), &last],
                )
            }
            Self::Csv { .. } => {
                let set = line
                    .set
                    .as_ref()
                    .map(|set| spreadsheet_text(&set.join("|")).into_owned());
                let texts = [line.file, line.label].map(spreadsheet_text);
                csv_row((
                    texts,
                    line.confidence.get(),
                    line.decision,
                    line.none_of_these,
                    set.as_slice(),
                ))
            }
            Self::Json => Ok(writeln!(stdout(), "{}", serde_json::to_string(line)?)?),
        }
    }
}

fn table_row(label_width: usize, [label, confidence, decision, file]: [&str; 4]) -> Result<()> {
    let [label, file] = [label, file].map(printable);
    Ok(writeln!(
        stdout(),
        "{label}{}  {confidence:>10}  {decision:8}  {file}",
        padding(&label, label_width)
    )?)
}

fn csv_row(cells: impl Serialize) -> Result<()> {
    let mut csv = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(Vec::new());
    csv.serialize(cells)?;
    Ok(stdout().write_all(&csv.into_inner()?)?)
}
