//! Predictions as NumPy arrays in a zip archive.

mod archive;

use std::collections::{BTreeSet, HashSet};

use super::builder::{Builder, Row};
use super::classes::{key, marks_no_label, number};
use super::columns::{Roles, is_among, kind_of};
use super::lone_column::LoneColumn;
use super::options::position_of;
use super::spelling::plain;
use super::{ReadOptions, Reading, Result, ScoreKind, check_size, fault};
use crate::text::some_of;
use archive::{Archive, Entry, LabelArray};

/// The array that names the matrix's columns, as scikit-learn's `classes_` does.
const CLASS_NAMES: &str = "classes classnames labelnames targetnames categories";

/// Where the columns' classes come from.
enum Names {
    /// The names come from the array at this position.
    Given(usize, Vec<String>),
    /// The labels in alphabetical order, as scikit-learn and torchvision have them.
    Sorted(Vec<String>),
    Positions,
}

pub(super) fn read(bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let mut archive = Archive::new(bytes)?;
    let entries = archive.entries();
    let (roles, matrix) = assign(&entries, options)?;
    let mut used = Vec::from_iter(
        [roles.truth, roles.predicted, roles.confidence, matrix]
            .into_iter()
            .flatten(),
    );
    let columns = matrix.map_or(0, |at| entries[at].columns);
    check_size(matrix.map_or(0, |at| entries[at].rows), columns)?;
    let rows = common_rows(used.iter().map(|&at| &entries[at]))?;
    let [truth, predicted] = [roles.truth, roles.predicted]
        .map(|at| at.map(|at| archive.labels(&entries[at])).transpose());
    let (truth, predicted) = (truth?, predicted?);
    let [confidences, scores] =
        [roles.confidence, matrix].map(|at| at.map(|at| archive.numbers(&entries[at])).transpose());
    let (confidences, scores) = (confidences?, scores?);

    let labels = [&truth, &predicted]
        .into_iter()
        .flatten()
        .flat_map(|all| &all.names);
    let labels = BTreeSet::from_iter(labels.filter(|label| !marks_no_label(label)));
    let is_one_hot = roles.truth.is_some_and(|at| entries[at].columns > 1);
    let are_text = [roles.truth, roles.predicted]
        .into_iter()
        .flatten()
        .any(|at| entries[at].is_text);
    let names = match columns < 2 || is_one_hot {
        true => Names::Positions,
        false => Names::find(&mut archive, &entries, &labels, are_text, columns)?,
    };
    let classes = match &names {
        Names::Given(_, names) | Names::Sorted(names) => names.clone(),
        Names::Positions => (0..columns).map(|class| class.to_string()).collect(),
    };
    let mut builder = match matrix.map(|at| entries[at].name.as_str()) {
        Some(name) if columns == 1 => Builder::of_lone_column(name, options)?,
        name => Builder::new(classes, name.and_then(kind_of), options)?,
    };
    for row in 0..rows {
        let pushed = builder.push(Row {
            truth: truth.as_ref().map(|labels| labels.row(row)),
            predicted: predicted.as_ref().map(|labels| labels.row(row)),
            confidence: confidences.as_ref().map(|array| array.row(row)[0]),
            scores: scores
                .as_ref()
                .map_or(Vec::new(), |array| array.row(row).to_vec()),
        });
        pushed.map_err(|cause| fault(format!("row {}: {cause}", row + 1)))?;
    }
    let mut notes = Vec::new();
    match names {
        Names::Given(at, names) => {
            // Numbered classes leave it open whether a label is a class or its position.
            if !are_text
                && names
                    .iter()
                    .zip(0..)
                    .any(|(name, at)| *name != format!("{at}"))
            {
                builder.doubt_order();
            }
            used.push(at);
        }
        Names::Sorted(names) => {
            builder.doubt_order();
            notes.push(format!(
                "the columns are read as the labels in alphabetical order: {}",
                some_of(&names)
            ));
        }
        Names::Positions => {}
    }
    let unused = (0..entries.len()).filter(|at| !used.contains(at));
    let unused = Vec::from_iter(unused.map(|at| &entries[at].name));
    if !unused.is_empty() {
        notes.push(format!("these arrays are not used: {}", some_of(&unused)));
    }
    let confidence = roles
        .confidence
        .map(|at| (entries[at].name.as_str(), roles.is_vague));
    let mut reading = builder.finish(confidence, options)?;
    reading.file.notes.extend(notes);
    Ok(reading)
}

fn common_rows<'a>(used: impl Iterator<Item = &'a Entry>) -> Result<usize> {
    let mut first = None;
    for entry @ Entry { name, rows, .. } in used {
        let first = first.get_or_insert(entry);
        if entry.columns == 0 {
            return Err(fault(format!(
                "the array {name} must hold numbers or text in rows, and is: {}; convert it with astype(str) or astype(float)",
                entry.shape
            )));
        } else if *rows != first.rows {
            return Err(fault(format!(
                "{name} has {rows} rows, and {} has {}",
                first.name, first.rows
            )));
        }
    }
    Ok(first.map_or(0, |first| first.rows))
}

impl Names {
    fn find(
        archive: &mut Archive,
        entries: &[Entry],
        labels: &BTreeSet<&String>,
        are_text: bool,
        columns: usize,
    ) -> Result<Self> {
        let are_numbers = labels.iter().all(|label| number(&key(label)).is_some());
        let names_columns = |entry: &Entry| {
            is_among(CLASS_NAMES, &entry.name) && (entry.rows, entry.columns) == (columns, 1)
        };
        if let Some(at) = entries.iter().position(names_columns) {
            let given: LabelArray = archive.labels(&entries[at])?;
            let names = Vec::from_iter((0..columns).map(|column| given.row(column).to_owned()));
            let keys = HashSet::<_>::from_iter(names.iter().map(|name| key(name)));
            let is_known = |label: &&String| keys.contains(&key(label)) || label.starts_with('-');
            // torchvision's `classes` are text, even for numbered folders, and its labels are positions in them.
            let is_position =
                |label: &&String| number(label).is_some_and(|number| number < columns as f64);
            let are_positions = entries[at].is_text
                && !are_text
                && !labels.is_empty()
                && labels.iter().all(is_position);
            if !are_numbers || (labels.iter().all(is_known) && !are_positions) {
                return Ok(Self::Given(at, names));
            }
        }
        match (are_numbers, labels.len() == columns) {
            (true, _) => Ok(Self::Positions),
            (false, true) => Ok(Self::Sorted(labels.iter().copied().cloned().collect())),
            (false, false) => Err(fault(format!(
                "its labels name {} classes and its scores have {columns} columns, so nothing says which is which; add an array named classes, with a name for each column",
                labels.len()
            ))),
        }
    }
}

/// Which arrays have a role, and which one holds the scores.
fn assign(entries: &[Entry], options: &ReadOptions) -> Result<(Roles, Option<usize>)> {
    let names = Vec::from_iter(entries.iter().map(|entry| entry.name.as_str()));
    let named = match &options.score_columns[..] {
        [] => None,
        [name] => Some(position_of(name, &names)?),
        _ => {
            return Err(fault(
                "in an npz file, --score-columns names one array of rows × classes",
            ));
        }
    };
    let mut roles = Roles::of(&names, named.as_slice(), &options.for_headings(&names))?;
    let is_vector = |&at: &usize| entries[at].columns == 1;
    (roles.predicted, roles.confidence) = (
        roles.predicted.filter(is_vector),
        roles.confidence.filter(is_vector),
    );
    // `numpy.savez(file, scores, labels)` gives its arrays no names of their own.
    if entries.len() == 2 && names.iter().all(|name| name.starts_with("arr_")) {
        roles.truth = roles
            .truth
            .or((0..2).find(|at| is_vector(at) && !entries[*at].is_float));
    }
    let matrices = (0..entries.len()).filter(|at| entries[*at].columns > 1 && !roles.has(*at));
    let matrices = matrices.filter(|&at| named.is_none_or(|named| named == at));
    let is_scores = |name| kind_of(name).is_some() || plain(name).contains("score");
    // Beside answers and confidences, a matrix with another name may well be features.
    let has_answers = roles.has_answers() && named.is_none();
    let matrices =
        matrices.filter(|&at| !has_answers || options.kind.is_some() || is_scores(names[at]));
    let of_kind = |kind| Vec::from_iter(matrices.clone().filter(|&at| kind_of(names[at]) == kind));
    let candidates = [
        Some(ScoreKind::Logits),
        Some(ScoreKind::Probabilities),
        None,
    ]
    .map(of_kind);
    match candidates
        .iter()
        .find(|found| !found.is_empty())
        .map(Vec::as_slice)
    {
        Some(&[matrix]) => {
            roles.forget_vague_confidence();
            Ok((roles, Some(matrix)))
        }
        Some(several) => Err(fault(format!(
            "more than one array could hold the scores: {}; save one set of predictions in a file, or on the command line name one with --score-columns",
            some_of(&Vec::from_iter(several.iter().map(|&at| names[at])))
        ))),
        None if has_answers => Ok((roles, None)),
        None if !options.needs_a_matrix
            && let Some(lone) = named.map_or_else(
                || lone_vector(entries, &names, &roles, options),
                |at| Ok(Some(at)),
            )? =>
        {
            roles.give_way_to(lone);
            Ok((roles, Some(lone)))
        }
        None if entries.is_empty() => Err(fault(
            "it holds no NumPy arrays; save a spreadsheet as CSV, and tensors with numpy.savez",
        )),
        None => Err(fault(format!(
            "it needs an array of rows × classes named logits or probabilities, or for two classes a vector such as y_prob, and has: {}",
            some_of(&Vec::from_iter(
                entries
                    .iter()
                    .map(|entry| format!("{} ({})", entry.name, entry.shape))
            ))
        ))),
    }
}

/// The one vector of scores, for one of two classes.
fn lone_vector(
    entries: &[Entry],
    names: &[&str],
    roles: &Roles,
    options: &ReadOptions,
) -> Result<Option<usize>> {
    let is_floats =
        |&at: &usize| entries[at].columns == 1 && entries[at].is_float && roles.truth != Some(at);
    let floats = Vec::from_iter((0..entries.len()).filter(is_floats));
    // Beside nothing but labels, it needs no name.
    let only = floats
        .first()
        .copied()
        .filter(|_| entries.len() == 2 && roles.truth.is_some());
    Ok(LoneColumn::find(names, &floats, None, options)?.or(only))
}
