//! The flags that the commands for prediction files share: how to read and bin them.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use candor_calibration::calibrators::Labelled;
use candor_calibration::files::{
    Columns, MAX_BYTES, PredictionFile, ReadOptions, Reading, ScoreKind,
};
use candor_calibration::metrics::{BinCount, ClassFigures};
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::Answer;
use clap::Args;
use serde::de::DeserializeOwned;

use super::presentation::Presentation;
use crate::io::user_file::read_bytes;
use crate::run::figures::{Figures, Scorer};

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
    /// A column for each class, from class 0 up if the labels are numbers; or one column for two classes; or one npz array
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    score_columns: Vec<String>,
    /// The one of two classes whose probability matters. A lone column of scores is for it
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true)]
    positive: Option<String>,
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
    /// The class whose probability is judged, where rows have scores for two.
    pub(super) positive: Option<String>,
    /// Whether that is what the user is after: they have named it, or the file gives it alone.
    pub(super) is_about_positive: bool,
    pub(super) columns: Columns,
}

impl Input {
    pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let name = path.display().to_string();
        let read = || anyhow::Ok(Reading::new(&read_bytes(path, MAX_BYTES)?, options)?);
        let Reading {
            file,
            positive,
            columns,
        } = read().context(name.clone())?;
        for note in &file.notes {
            eprintln!("note: {name}: {note}");
        }
        for doubt in file.doubts() {
            eprintln!("warning: {name}: {doubt}");
        }
        Ok(Self {
            name,
            positive: positive.map(|class| file.classes[class].clone()),
            columns,
            is_about_positive: columns == Columns::One || options.positive.is_some(),
            file,
        })
    }

    /// The rows that have a true label, where only some do.
    pub(super) fn labelled_rows(&self) -> Option<Self> {
        Some(Self {
            file: self.file.labelled_rows()?,
            name: self.name.clone(),
            positive: self.positive.clone(),
            ..*self
        })
    }

    pub(super) fn labelled(&self) -> Result<Vec<Labelled<'_>>> {
        Ok(self
            .file
            .rows
            .iter()
            .zip(self.labels()?.iter().copied())
            .collect())
    }

    /// Scores a method's predictions for this file's rows, with the figures of its classes.
    pub(super) fn figures(
        &self,
        scorer: Scorer,
        [method, title]: [&str; 2],
        rows: &[Prediction],
    ) -> Result<Figures> {
        let names = &self.file.classes;
        let positive = names
            .iter()
            .position(|class| Some(class) == self.positive.as_ref());
        let (figures, classes) = rayon::join(
            || scorer.figures(method, title, rows),
            || ClassFigures::new(rows, scorer.labels, names, positive, scorer.bins),
        );
        Ok(Figures {
            classes: classes?,
            ..figures?
        })
    }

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
        Input::read(path, &self.options())
    }

    pub(super) fn options(&self) -> ReadOptions {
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
        options.positive = self.positive.clone();
        options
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

/// Reads a value by its name in a recipe, with `_` allowed for `-`.
pub(super) fn named<T: DeserializeOwned>(name: &str) -> Result<T> {
    Ok(serde_json::from_value(
        name.to_lowercase().replace('_', "-").into(),
    )?)
}
