//! Reads a visitor's prediction files, and calibrates the first. The worker does this, so that the page stays small and never stands still.

use candor_bundle::architecture::MAX_CASCADE_MEMBERS;
use candor_bundle::method::Method;
use candor_calibration::calibrators::{Calibrator, Curve, Labelled};
use candor_calibration::files::{PredictionFile, ReadOptions, Reading, without_flags};
use candor_calibration::metrics::{BinCount, ClassFigures, PositiveClass};
use candor_calibration::order::shuffled;
use candor_calibration::prediction::Prediction;
use candor_calibration::text::count;
use candor_protocol::predictions::{Answers, ClassChart, Logits, Positive, ReadFiles, Refusal};
use candor_report::chart::class_diagram;
use candor_report::classes;

/// Rows times classes, or rows alone, above which fitting would keep a visitor waiting too long.
const MAX_FITTED_SCORES: usize = 10_000_000;
const MAX_FITTED_ROWS: usize = 500_000;
const CALIBRATORS: [Calibrator; 3] = [
    Calibrator::Temperature,
    Calibrator::Platt,
    Calibrator::Isotonic,
];

/// Each file is a name and its contents, and is one model's answers to the same rows. An error names its file.
///
/// `positive` is the class that a lone column is for, if the visitor has said so.
pub fn read(
    files: &[(String, impl AsRef<[u8]>)],
    positive: Option<String>,
) -> Result<ReadFiles, Refusal> {
    if !(1..=MAX_CASCADE_MEMBERS).contains(&files.len()) {
        return Err(format!(
            "Choose from 1 to {MAX_CASCADE_MEMBERS} files of predictions, not {}",
            files.len()
        )
        .into());
    }
    let (mut options, mut tables) = (ReadOptions::default(), Vec::new());
    options.positive = positive;
    for (name, bytes) in files {
        let reading = Reading::new(bytes.as_ref(), &options);
        let labelled =
            reading.and_then(|reading| reading.file.true_labels().map(drop).map(|()| reading));
        let Reading { file, positive, .. } = labelled.map_err(|cause| Refusal {
            cause: about(name, &cause.to_string()),
            choices: cause.choices().to_vec(),
        })?;
        tables.push((name, file, positive));
    }
    // The weaker model is nearly always the cheaper, so it is asked first, unless the files are numbered.
    let are_numbered = tables.iter().all(|(name, ..)| number_of(name).is_some());
    tables.sort_by_cached_key(|&(name, ref table, _)| {
        (
            number_of(name).filter(|_| are_numbered),
            right_answers(table),
            name,
        )
    });

    let (first_name, first, positive) = &tables[0];
    let labels = first.labels.as_deref().unwrap_or_default();
    let order = shuffled(labels.len(), 0);
    let rows = Vec::from_iter(order.iter().map(|&row| (&first.rows[row], labels[row])));
    let (mut files, mut notes) = (Vec::new(), Vec::new());
    for (name, table, _) in &tables {
        let answers = table.answers_beside(first);
        let answers = answers
            .map_err(|cause| format!("{name} does not line up with {first_name}: {cause}"))?;
        let remarks = table.doubts().into_iter().chain(table.notes.clone());
        notes.extend(remarks.map(|note| about(name, &note)));
        files.push((
            (*name).clone(),
            order.iter().map(|&row| answers[row]).collect(),
        ));
    }
    let (positive, gaps) = class_findings(first, *positive, &rows);
    notes.extend(gaps.map(|gaps| format!("{first_name}: {}", gaps.trim_end_matches('.'))));
    let mut calibrated = Vec::new();
    for calibrator in CALIBRATORS
        .into_iter()
        .filter(|own| !own.needs_scores() || first.scored_classes().is_some())
    {
        match cross_validated(calibrator, &rows, first.scored_classes()) {
            Ok(answers) => calibrated.push((Method::Calibrated(calibrator), answers)),
            Err(why) => notes.push(format!(
                "{first_name}: {} is left out, because {why}",
                calibrator.title()
            )),
        }
    }
    Ok(ReadFiles {
        classes: first.classes.clone(),
        labels: rows.iter().map(|&(_, label)| label).collect(),
        files,
        calibrated,
        logits: first.scored_classes().map(|classes| logits(&rows, classes)),
        positive,
        notes,
    })
}

/// The charts of one of two classes' probability, or else the classes whose probability is off.
fn class_findings(
    file: &PredictionFile,
    positive: Option<usize>,
    rows: &[Labelled],
) -> (Option<Positive>, Option<String>) {
    let figures = |rows: &[Prediction], labels: &[usize]| {
        ClassFigures::new(rows, labels, &file.classes, positive, BinCount::default())
            .unwrap_or_default()
    };
    let given = figures(&file.rows, file.labels.as_deref().unwrap_or_default());
    let Some(given) = given.positive else {
        return (
            None,
            given
                .miscalibrated_classes
                .as_deref()
                .and_then(classes::gaps),
        );
    };
    let labels = Vec::from_iter(rows.iter().map(|&(_, label)| label));
    let corrected = (rows.len() <= MAX_FITTED_ROWS)
        .then(|| figures(&Curve::Beta.cross_validate(rows), &labels).positive);
    let chart = |method: &str, own: &PositiveClass| ClassChart {
        method: method.to_owned(),
        svg: class_diagram(own).into_string(),
        verdict: classes::positive_verdict(own),
    };
    let mut charts = vec![chart("Your file, as it is", &given)];
    charts.extend(corrected.flatten().map(|own| {
        chart(
            "Corrected by beta calibration, learned from the other rows",
            &own,
        )
    }));
    (
        Some(Positive {
            title: format!("The probability of “{}”", given.class),
            charts,
        }),
        None,
    )
}

/// A message of the command line's, with the page's quotation marks in place of its backticks.
fn about(file: &str, message: &str) -> String {
    let parts = without_flags(message).split('`').enumerate();
    let quoted = parts.map(|(at, part)| match at % 2 {
        0 => part.to_owned(),
        _ => format!("“{part}”"),
    });
    format!("{file}: {}", String::from_iter(quoted))
}

/// The number that a name starts with, as in `1-small.csv`.
fn number_of(name: &str) -> Option<u64> {
    name.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

fn right_answers(table: &PredictionFile) -> usize {
    let rows = table.rows.iter().zip(table.labels.iter().flatten());
    rows.filter(|(row, label)| row.answer.class == **label)
        .count()
}

/// These are the only labelled rows that there are, so each is calibrated by a fit on the others.
fn cross_validated(
    calibrator: Calibrator,
    rows: &[Labelled],
    classes: Option<usize>,
) -> Result<Answers, String> {
    let (size, most, things) = match classes.filter(|_| calibrator.needs_scores()) {
        Some(classes) => (rows.len() * classes, MAX_FITTED_SCORES, "scores"),
        None => (rows.len(), MAX_FITTED_ROWS, "rows"),
    };
    if size > most {
        return Err(format!(
            "the file has {} {things}, and this page fits it on up to {}. Candor's trainer has no such limit",
            count(size),
            count(most)
        ));
    }
    let calibrated = calibrator
        .cross_validate(rows)
        .map_err(|cause| cause.to_string())?;
    Ok(calibrated.iter().map(|row| row.answer).collect())
}

fn logits(rows: &[Labelled], classes: usize) -> Logits {
    let mut values = Vec::with_capacity(size_of::<f32>() * rows.len() * classes);
    for scores in rows.iter().filter_map(|(row, _)| row.scores.as_ref()) {
        values.extend(
            scores
                .logits()
                .values()
                .iter()
                .flat_map(|value| value.to_le_bytes()),
        );
    }
    Logits { classes, values }
}
