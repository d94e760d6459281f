//! Any model's predictions, from a CSV or an npz file. `docs/predictions.md` describes both.

mod builder;
mod cells;
mod class_columns;
mod classes;
mod columns;
mod input_warnings;
mod labels;
mod layout;
mod lone_column;
mod matching;
#[cfg(feature = "any-model")]
mod matrix;
mod npz;
mod options;
mod other_formats;
mod sample;
mod scores;
mod spelling;
mod table;
mod two_classes;
mod write;

use std::borrow::Cow;
use std::fmt::{self, Display};

use crate::prediction::{Prediction, Scores};
use crate::text::count;
pub use classes::marks_no_label;
pub use labels::fits_another_order;
pub use lone_column::class_in;
#[cfg(feature = "any-model")]
pub use matrix::{Matrix, MatrixError, Measured};
pub use options::ReadOptions;
pub use scores::BadScores;
pub use spelling::{class_named, folded, plain};
pub use two_classes::usual_positive;
pub use write::spreadsheet_text;

/// The largest prediction file that is read.
pub const MAX_BYTES: u64 = 2_000_000_000;
const MAX_ROWS: usize = 20_000_000;
/// ImageNet-21k has a fifth of this.
const MAX_CLASSES: usize = 100_000;
/// Rows times classes. ImageNet's validation logits are a quarter of this, and all that a browser's tab has room for.
const MAX_SCORES: usize = if usize::BITS < 64 {
    50_000_000
} else {
    200_000_000
};

/// There is at least one row, and either all rows have scores or none has.
#[derive(Clone, Debug, PartialEq)]
pub struct PredictionFile {
    /// Labels and answers are positions here. Without scores, these are the classes that occur.
    pub classes: Vec<String>,
    pub rows: Vec<Prediction>,
    /// Each row's true class, if the file gives them.
    pub labels: Option<Vec<usize>>,
    /// Columns that are only carried along, such as the images' names.
    pub ids: Vec<Column>,
    /// How the file was understood, where it left room for doubt.
    pub notes: Vec<String>,
}

/// A file's predictions, and what it says of two classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub file: PredictionFile,
    /// Where rows have scores for two classes: the one that was named, or else the one that is usually meant, or else the second.
    pub positive: Option<usize>,
    pub columns: Columns,
}

/// What a model gives for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Columns {
    /// An answer and its confidence.
    Confidence,
    /// The probability or the log odds of one of two classes.
    One,
    EveryClass,
}

/// A column of text from a prediction file.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub heading: String,
    pub cells: Vec<String>,
}

/// What the numbers for each class are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoreKind {
    Logits,
    Probabilities,
}

impl Display for ScoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Logits => "logits",
            Self::Probabilities => "probabilities",
        })
    }
}

/// The cause, and the row where there is one. The caller names the file.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct FileError {
    cause: String,
    choices: Vec<String>,
}

impl FileError {
    /// The two classes, if naming one of them as positive would settle it.
    pub fn choices(&self) -> &[String] {
        &self.choices
    }
}

type Result<T> = std::result::Result<T, FileError>;

fn fault(cause: impl Display) -> FileError {
    FileError {
        cause: cause.to_string(),
        choices: Vec::new(),
    }
}

fn check_size(rows: usize, classes: usize) -> Result<()> {
    let past = |limit: usize, things| {
        Err(fault(format!(
            "it has more than the limit of {} {things}",
            count(limit)
        )))
    };
    match rows {
        _ if rows > MAX_ROWS => past(MAX_ROWS, "rows"),
        _ if classes > MAX_CLASSES => past(MAX_CLASSES, "classes"),
        _ if rows.saturating_mul(classes) > MAX_SCORES => past(MAX_SCORES, "scores"),
        _ => Ok(()),
    }
}

impl Reading {
    /// Reads a CSV or npz file, with what the user has said of its columns.
    pub fn new(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let refuse = |cause: Option<&str>| cause.map_or(Ok(()), |cause| Err(fault(cause)));
        if let [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] = bytes {
            return npz::read(bytes, options);
        }
        refuse(other_formats::of_bytes(bytes))?;
        let text = decode_text(bytes)?;
        refuse(other_formats::of_text(&text))?;
        table::read(&text, options)
    }
}

impl PredictionFile {
    /// `declared` is for files whose own names do not say what their scores are.
    pub fn read(bytes: &[u8], declared: Option<ScoreKind>) -> Result<Self> {
        let options = ReadOptions {
            kind: declared,
            needs_a_matrix: true,
            ..ReadOptions::default()
        };
        Self::read_with(bytes, &options)
    }

    /// Reads a CSV or npz file, with what the user has said of its columns.
    pub fn read_with(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        Ok(Reading::new(bytes, options)?.file)
    }

    /// Each row's true class, or an error if the file gives none.
    pub fn true_labels(&self) -> Result<&[usize]> {
        let labels = self.labels.as_deref();
        labels.ok_or(fault("it has no true labels; name them true_label, or on the command line pass --label-column"))
    }

    /// How many classes each row has a score for, if rows have scores.
    pub fn scored_classes(&self) -> Option<usize> {
        self.rows.first()?.scores.as_ref().map(Scores::classes)
    }
}

/// The columns of any table with a header, such as a list of images, and which of them holds true labels.
pub fn read_columns(bytes: &[u8]) -> Result<(Vec<Column>, Option<usize>)> {
    let columns = table::read_columns(&decode_text(bytes)?)?;
    let headings = Vec::from_iter(columns.iter().map(|column| column.heading.as_str()));
    let labels = columns::find_truth(&headings);
    Ok((columns, labels?))
}

/// UTF-8, or what a byte order mark names.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, is_malformed) if is_malformed || text.contains('\0') => {
            Err(fault("this is not UTF-8 text; save it as UTF-8"))
        }
        (text, ..) if text.trim().is_empty() => Err(fault("the file is empty")),
        (text, ..) => Ok(text),
    }
}

/// A message or note about a file, without its advice for the command line. That advice always comes last.
pub fn without_flags(message: &str) -> &str {
    message
        .rsplit_once(", or on the command line")
        .map_or(message, |(rest, _)| rest)
}
