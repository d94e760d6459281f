//! A review as a CSV file. `docs/formats.md` describes it.

use candor_calibration::files::{Column, class_named, plain, read_columns, spreadsheet_text};
use candor_calibration::text::some_of;
use serde::{Deserialize, Serialize};

/// The largest file that is read. The page's largest review is a tenth of this.
pub const MAX_BYTES: u64 = 50_000_000;

const FILE: &str = "file";
const FINGERPRINT: &str = "fingerprint";
const LABEL: &str = "label";
const REASON: &str = "reason";
const ANSWER: &str = "model_answer";
const DECISION: &str = "model_decision";
const MODEL: &str = "model";
const NONE_OF_THESE: &str = "(none of these)";
const SKIPPED: &str = "(skipped)";
const FINGERPRINT_DIGITS: usize = 64;

/// What a person said of a photo. Browsers store this, so its names must stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Label {
    Class(usize),
    NoneOfThese,
    Skipped,
}

/// Why a photo was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// The model did not accept its own answer, and the person saw its guesses.
    Doubtful,
    /// It was drawn at random, and the person saw no guess.
    SpotCheck,
}

/// What the reviewed model made of a photo. With this, a spot check can judge that model after the photo is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    /// As [`model_name`](crate::sorted::model_name) gives it.
    pub model: String,
    pub answer: usize,
    pub is_accepted: bool,
}

/// One photo of a review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its path, which starts with the folder that was reviewed.
    pub file: String,
    /// The SHA-256 of the file's contents, in lower case.
    pub fingerprint: String,
    pub label: Label,
    pub reason: Reason,
    pub recorded: Option<Recorded>,
}

/// The cause, and the row where there is one. The caller names the file.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ReviewError(String);

impl Label {
    /// As a review file has it. A label that is no class gets more brackets if a class has its name.
    pub fn name(self, classes: &[String]) -> String {
        let mut name = match self {
            Self::Class(class) => return classes[class].clone(),
            Self::NoneOfThese => NONE_OF_THESE.to_owned(),
            Self::Skipped => SKIPPED.to_owned(),
        };
        while class_named(&name, classes).is_some() {
            name = format!("({name})");
        }
        name
    }

    /// Its class, or a position past the last class, which no answer can match.
    pub fn position(self, classes: usize) -> usize {
        match self {
            Self::Class(class) => class,
            Self::NoneOfThese => classes,
            Self::Skipped => classes + 1,
        }
    }

    /// The inverse of [`Self::position`].
    pub fn at(position: usize, classes: usize) -> Self {
        match position.checked_sub(classes) {
            None => Self::Class(position),
            Some(0) => Self::NoneOfThese,
            Some(_) => Self::Skipped,
        }
    }

    fn read(cell: &str, classes: &[String]) -> Result<Self, String> {
        match (class_named(cell, classes), plain(cell).as_str()) {
            (Some(class), _) => Ok(Self::Class(class)),
            (_, "noneofthese") => Ok(Self::NoneOfThese),
            (_, "skipped" | "skip") => Ok(Self::Skipped),
            _ if cell.is_empty() => Ok(Self::Skipped),
            _ => Err(format!(
                "the label “{cell}” is none of the classes ({}); correct it, or write {NONE_OF_THESE} or {SKIPPED}",
                some_of(classes)
            )),
        }
    }
}

/// The file starts with a byte order mark, without which Excel misreads names that are not ASCII.
pub fn write(rows: &[Row], classes: &[String]) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
    let mut add =
        |cells: [&str; 7]| csv.write_record(cells.map(|cell| spreadsheet_text(cell).into_owned()));
    let written = add([FILE, FINGERPRINT, LABEL, REASON, ANSWER, DECISION, MODEL]).and_then(|()| {
        rows.iter().try_for_each(|row| {
            let reason = match row.reason {
                Reason::Doubtful => "doubtful",
                Reason::SpotCheck => "spot check",
            };
            let [answer, decision, model] = row.recorded.as_ref().map_or([""; 3], |own| {
                [
                    &classes[own.answer],
                    if own.is_accepted {
                        "accepted"
                    } else {
                        "review"
                    },
                    &own.model,
                ]
            });
            add([
                &row.file,
                &row.fingerprint,
                &row.label.name(classes),
                reason,
                answer,
                decision,
                model,
            ])
        })
    });
    written.expect("every row is as long as the headings");
    csv.into_inner().expect("writing to memory does not fail")
}

/// Reads a review of photos of these classes, as the page wrote it or as a spreadsheet saved it.
pub fn read(bytes: &[u8], classes: &[String]) -> Result<Vec<Row>, ReviewError> {
    let (columns, _) = read_columns(bytes).map_err(|cause| ReviewError(cause.to_string()))?;
    let required = |heading| {
        column(&columns, heading)?.ok_or_else(|| {
            ReviewError(format!(
                "it has no column “{heading}”; a review has the columns {FILE}, {FINGERPRINT}, {LABEL} and {REASON}, as the page's Review saves them"
            ))
        })
    };
    let [files, fingerprints, labels, reasons] = [
        required(FILE)?,
        required(FINGERPRINT)?,
        required(LABEL)?,
        required(REASON)?,
    ];
    let [answers, decisions, models] = [
        column(&columns, ANSWER)?,
        column(&columns, DECISION)?,
        column(&columns, MODEL)?,
    ];
    if files.is_empty() {
        return Err(ReviewError("it lists no photos".to_owned()));
    }
    // What cannot be understood here is left out, since the photo itself can be asked again.
    let recorded = |row: usize| {
        let is_accepted = match plain(&decisions?[row]).as_str() {
            "accepted" => true,
            "review" => false,
            _ => return None,
        };
        Some(Recorded {
            model: Some(models?[row].to_lowercase()).filter(|model| !model.is_empty())?,
            answer: class_named(&answers?[row], classes)?,
            is_accepted,
        })
    };
    let read_row = |row: usize| {
        let read = || -> Result<Row, String> {
            Ok(Row {
                file: files[row].clone(),
                fingerprint: fingerprint(&fingerprints[row])?,
                label: Label::read(&labels[row], classes)?,
                reason: reason(&reasons[row])?,
                recorded: recorded(row),
            })
        };
        read().map_err(|cause| ReviewError(format!("the row of “{}”: {cause}", files[row])))
    };
    (0..files.len()).map(read_row).collect()
}

fn column<'a>(columns: &'a [Column], heading: &str) -> Result<Option<&'a [String]>, ReviewError> {
    let mut found = columns
        .iter()
        .filter(|column| plain(&column.heading) == plain(heading));
    match (found.next(), found.next()) {
        (_, Some(_)) => Err(ReviewError(format!(
            "it has two columns “{heading}”; remove or rename one"
        ))),
        (first, None) => Ok(first.map(|column| &column.cells[..])),
    }
}

fn fingerprint(cell: &str) -> Result<String, String> {
    match cell.len() == FINGERPRINT_DIGITS && cell.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        true => Ok(cell.to_lowercase()),
        false => Err(format!(
            "the fingerprint “{cell}” is not the {FINGERPRINT_DIGITS} digits of a file's SHA-256; save the review again from the page"
        )),
    }
}

fn reason(cell: &str) -> Result<Reason, String> {
    match plain(cell).as_str() {
        "doubtful" => Ok(Reason::Doubtful),
        "spotcheck" => Ok(Reason::SpotCheck),
        _ => Err(format!(
            "the reason is “{cell}”, but must be “spot check” for a photo that was drawn at random, or else “doubtful”"
        )),
    }
}
