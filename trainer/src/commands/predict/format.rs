//! One answer as a line of a table, of CSV or of JSON.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::Result;
use candor_bundle::response::{Question, Response};
use candor_calibration::files::spreadsheet_text;
use candor_calibration::probability::Fraction;
use candor_calibration::text;
use candor_report::terminal::{padding, printable};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::io::wording::joined;

const UNREADABLE: &str = "unreadable";

#[derive(Serialize)]
pub(super) struct Line<'a> {
    #[serde(flatten)]
    pub(super) response: Response<'a>,
    /// Where `--sort` has put the photo's copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) copy: Option<String>,
    /// Where `--heat` has put its heat map.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) heat: Option<String>,
}

pub(super) enum Format {
    Table { label_width: usize },
    Csv { optional_columns: Vec<String> },
    Json,
}

impl Format {
    pub(super) fn table(classes: &[String]) -> Self {
        let widths = classes.iter().map(|class| printable(class).width());
        Self::Table {
            label_width: widths.fold("Label".len(), usize::max),
        }
    }

    pub(super) fn csv(classes: &[String], question: Question) -> Self {
        let set = question.sets.map(|_| "set".to_owned());
        let scored = classes.iter().filter(|_| question.wants_probabilities);
        Self::Csv {
            optional_columns: set
                .into_iter()
                .chain(scored.map(|class| format!("prob_{class}")))
                .collect(),
        }
    }

    pub(super) fn print_header(&self) -> Result<()> {
        match self {
            Self::Table { label_width } => {
                table_row(*label_width, ["Label", "Confidence", "Decision", "File"])
            }
            Self::Csv { optional_columns } => csv_row((
                ["file", "label", "confidence", "decision", "none_of_these"],
                optional_columns,
            )),
            Self::Json => Ok(()),
        }
    }

    pub(super) fn print_unreadable(&self, file: &Path, cause: &anyhow::Error) -> Result<()> {
        let file = file.to_string_lossy();
        match self {
            Self::Table { label_width } => table_row(*label_width, ["", "", UNREADABLE, &file]),
            Self::Csv { optional_columns } => csv_row((
                spreadsheet_text(&file),
                ["", "", UNREADABLE, ""],
                vec![""; optional_columns.len()],
            )),
            Self::Json => json_row(
                &serde_json::json!({ "file": file, "decision": UNREADABLE, "error": format!("{cause:#}") }),
            ),
        }
    }

    pub(super) fn print(&self, line: &Line) -> Result<()> {
        let response = &line.response;
        match self {
            Self::Table { label_width } => {
                let confidence = text::confidence(response.confidence);
                table_row(
                    *label_width,
                    [
                        response.label,
                        &confidence,
                        response.decision.into(),
                        &last_cell(response),
                    ],
                )
            }
            Self::Csv { .. } => {
                let set = response
                    .set
                    .as_ref()
                    .map(|set| spreadsheet_text(&set.join("|")).into_owned());
                csv_row((
                    [response.file, response.label].map(spreadsheet_text),
                    response.confidence.get(),
                    response.decision,
                    response.none_of_these,
                    set.as_slice(),
                    Vec::from_iter(
                        response
                            .probabilities
                            .iter()
                            .map(|&(_, probability)| probability),
                    ),
                ))
            }
            Self::Json => json_row(line),
        }
    }
}

/// The file, and whatever else the table says of it.
fn last_cell(response: &Response) -> String {
    let mut cell = response.file.to_owned();
    cell.extend(
        response
            .set
            .iter()
            .map(|set| format!("  {{{}}}", joined(set, ", "))),
    );
    cell.extend(response.none_of_these.then_some("  (none of these?)"));
    cell.extend(response.estimated.then_some("  (on an estimate)"));
    let mut classes = response.probabilities.clone();
    classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let each = classes.iter().map(|&(class, probability)| {
        format!(
            "{class} {}",
            text::confidence(Fraction::clamped(probability))
        )
    });
    cell.extend((!classes.is_empty()).then(|| format!("  {}", joined(each, ", "))));
    cell
}

fn table_row(label_width: usize, [label, confidence, decision, file]: [&str; 4]) -> Result<()> {
    let [label, file] = [label, file].map(printable);
    // An unreadable file has no confidence, so its longer decision takes some of that room.
    let room = 18 - decision.len().max(8);
    Ok(writeln!(
        stdout(),
        "{label}{}  {confidence:>room$}  {decision:8}  {file}",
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

fn json_row(fields: &impl Serialize) -> Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string(fields)?)?)
}
