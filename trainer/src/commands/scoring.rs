//! The flags that the commands for prediction files share: how to read and bin them.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use candor_shared::files::{MAX_BYTES, PredictionFile, ScoreKind};
use candor_shared::metrics::BinCount;
use candor_shared::probability::Answer;
use clap::Args;

use super::presentation::Presentation;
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
        check_apart(self.presentation.report.as_deref(), path)?;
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

fn bin_count(text: &str) -> Result<BinCount> {
    let count: usize = text.parse().context("expected a whole number")?;
    Ok(count.try_into()?)
}

/// A flag's number, within its type's limits.
pub(super) fn number<T: TryFrom<f64, Error: Display>>(text: &str) -> Result<T> {
    let number: f64 = text.parse().context("expected a number such as 0.5")?;
    T::try_from(number).map_err(|cause| anyhow!("{cause}"))
}
