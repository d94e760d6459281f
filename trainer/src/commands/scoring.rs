//! The flags that the commands for prediction files share: how to read them, and where the findings go.

use std::fmt::Display;
use std::fs;
use std::io::{Write, stdout};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use candor_shared::chart::standalone;
use candor_shared::files::{MAX_BYTES, PredictionFile, ScoreKind};
use candor_shared::metrics::BinCount;
use candor_shared::probability::Answer;
use clap::Args;
use serde::Serialize;

use crate::output::findings::Findings;
use crate::run_folder::write_whole;
use crate::user_file::read_bytes;

#[derive(Args)]
pub(super) struct Scoring {
    /// The numbers for each class are logits, though their names do not say so
    #[arg(long, conflicts_with = "probabilities")]
    logits: bool,
    /// They are probabilities
    #[arg(long)]
    probabilities: bool,
    /// How many bins divide the confidences
    #[arg(long, value_name = "N", default_value = "15", value_parser = bin_count)]
    pub(super) bins: BinCount,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write an HTML report to this file
    #[arg(long, value_name = "FILE", value_parser = html_path)]
    report: Option<PathBuf>,
    /// Write each diagram into this folder, as SVG
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
}

/// A file's predictions, with its name for messages.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) file: PredictionFile,
}

impl Input {
    pub(super) fn labels(&self) -> Result<&[usize]> {
        self.file.true_labels().context(self.name.clone())
    }

    pub(super) fn answers_beside(&self, first: &Self) -> Result<Vec<Answer>> {
        self.labels()?;
        let answers = self.file.answers_beside(&first.file);
        answers.with_context(|| format!("{} does not line up with {}", self.name, first.name))
    }
}

impl Scoring {
    pub(super) fn read(&self, path: &Path) -> Result<Input> {
        check_apart(self.report.as_deref(), path)?;
        let declared = [
            (self.logits, ScoreKind::Logits),
            (self.probabilities, ScoreKind::Probabilities),
        ];
        let declared = declared
            .into_iter()
            .find_map(|(is_set, kind)| is_set.then_some(kind));
        let name = path.display().to_string();
        let read = || {
            anyhow::Ok(PredictionFile::read(
                &read_bytes(path, MAX_BYTES)?,
                declared,
            )?)
        };
        let file = read().context(name.clone())?;
        for note in &file.notes {
            eprintln!("note: {name}: {note}");
        }
        for doubt in file.doubts() {
            eprintln!("warning: {name}: {doubt}");
        }
        Ok(Input { name, file })
    }

    pub(super) fn wants_charts(&self) -> bool {
        self.report.is_some() || self.svg.is_some()
    }

    pub(super) fn present(&self, findings: &Findings, json: &impl Serialize) -> Result<()> {
        let write = |path: &Path, text: String| {
            write_whole(path, |file| Ok(file.write_all(text.as_bytes())?))
        };
        if let Some(path) = &self.report {
            write(path, findings.to_html())?;
            eprintln!("The report is in {}", path.display());
        }
        if let Some(folder) = &self.svg {
            for chart in findings.charts() {
                write(
                    &folder.join(format!("{}.svg", chart.name)),
                    standalone(&chart.svg.0),
                )?;
            }
            eprintln!("The diagrams are in {}", folder.display());
        }
        self.print(&findings.to_text(), json)
    }

    pub(super) fn print(&self, text: &str, json: &impl Serialize) -> Result<()> {
        match self.json {
            true => writeln!(stdout(), "{}", serde_json::to_string(json)?)?,
            false => write!(stdout(), "{text}")?,
        }
        Ok(())
    }
}

/// Keeps an output from replacing an input.
pub(super) fn check_apart(output: Option<&Path>, input: &Path) -> Result<()> {
    let [output, real] = [output, Some(input)].map(|path| fs::canonicalize(path?).ok());
    ensure!(
        output.is_none() || output != real,
        "{} is an input, so it cannot be the output too; choose another name",
        input.display()
    );
    Ok(())
}

/// Refuses the name of another kind of file, which is more likely a slip than a wish to replace it.
pub(super) fn output_path(text: &str, format: &str, other_kinds: &[&str]) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    let extension = path.extension().unwrap_or_default();
    ensure!(
        text != "-"
            && !other_kinds
                .iter()
                .any(|kind| extension.eq_ignore_ascii_case(kind)),
        "this writes {format}, so give a file name that ends in .{}",
        format.to_lowercase()
    );
    // Where such a path leads cannot be checked against the inputs.
    let climbs = path.components().any(|part| part == Component::ParentDir);
    ensure!(
        !climbs || path.parent().is_some_and(Path::is_dir),
        "its folder does not exist"
    );
    Ok(path)
}

fn html_path(text: &str) -> Result<PathBuf> {
    output_path(text, "HTML", &["npz", "csv", "tsv", "txt"])
}

fn bin_count(text: &str) -> Result<BinCount> {
    let count: usize = text.parse().context("expected a whole number")?;
    Ok(count.try_into()?)
}

/// A flag's number, within its type's limits.
pub(super) fn number<T: TryFrom<f64, Error: Display>>(text: &str) -> Result<T> {
    let number: f64 = text.parse().context("expected a number such as 0.5")?;
    T::try_from(number).map_err(|cause| anyhow!("{cause}"))
}
