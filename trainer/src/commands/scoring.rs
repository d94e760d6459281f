//! The flags that the commands for prediction files share: how to read and bin them.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use candor_calibration::files::{MAX_BYTES, PredictionFile, ReadOptions, ScoreKind};
use candor_calibration::metrics::BinCount;
use candor_calibration::probability::Answer;
use clap::Args;

use super::presentation::Presentation;
use crate::io::user_file::read_bytes;

#[derive(Args)]
pub(super) struct Scoring {
    /// The numbers for each class are logits, though their names do not say so
    #[arg(long, conflicts_with = "probabilities")]
    logits: bool,
    /// They are probabilities
    #[arg(long)]
    probabilities: bool,
    /// The column, or npz array, of true labels
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The column of predicted labels
    #[arg(long, value_name = "NAME")]
    prediction_column: Option<String>,
    /// The column with the probability that is claimed for the predicted label
    #[arg(long, value_name = "NAME")]
    confidence_column: Option<String>,
    /// A column for each class, from class 0 up if the labels are numbers; or one npz array
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    score_columns: Vec<String>,
    /// How many bins divide the confidences
    #[arg(long, value_name = "N", default_value = "15", value_parser = bin_count)]
    pub(super) bins: BinCount,
    #[command(flatten)]
    pub(super) presentation: Presentation,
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
        self.read_with(path, &self.options())
    }

    /// Reads a file in which some rows, or all, may have no true label.
    pub(super) fn read_unlabelled(&self, path: &Path) -> Result<Input> {
        let mut options = self.options();
        options.allows_missing_labels = true;
        self.read_with(path, &options)
    }

    fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.kind = match (self.logits, self.probabilities) {
            (true, _) => Some(ScoreKind::Logits),
            (_, true) => Some(ScoreKind::Probabilities),
            _ => None,
        };
        options.label_column = self.label_column.clone();
        options.prediction_column = self.prediction_column.clone();
        options.confidence_column = self.confidence_column.clone();
        options.score_columns = self.score_columns.clone();
        options
    }

    fn read_with(&self, path: &Path, options: &ReadOptions) -> Result<Input> {
        let name = path.display().to_string();
        let read = || {
            anyhow::Ok(PredictionFile::read_with(
                &read_bytes(path, MAX_BYTES)?,
                options,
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
