//! Whether two files speak of the same rows.

use std::collections::{HashMap, HashSet};

use super::cells::quoted;
use super::classes::{is_positive_first, key, number, numbers_in};
use super::columns::{IMAGE_IDS, is_among};
use super::spelling::plain;
use super::two_classes::usual_positive;
use super::{Column, Columns, PredictionFile, Result, fault};
use crate::probability::Answer;
use crate::text::{count, some_of};

impl PredictionFile {
    /// This file's answers, with the classes numbered as in `first`. Both must have the same rows in the same order.
    pub fn answers_beside(&self, first: &Self) -> Result<Vec<Answer>> {
        let [rows, expected] = [self, first].map(|file| count(file.rows.len()));
        if rows != expected {
            return Err(fault(format!("it has {rows} rows, not {expected}")));
        }
        let differs = |row: usize, what: &str, [ours, theirs]: [&str; 2]| {
            let (row, ours, theirs) = (row + 1, quoted(ours), quoted(theirs));
            Err(fault(format!(
                "row {row} has the {what} {ours}, not {theirs}"
            )))
        };
        // Columns of one heading are paired in order.
        let mut unpaired = Vec::from_iter(&first.ids);
        for ours in &self.ids {
            let twin = unpaired
                .iter()
                .position(|theirs| plain(&theirs.heading) == plain(&ours.heading));
            let Some(twin) = twin else { continue };
            let theirs = unpaired.remove(twin);
            let mut cells = ours.cells.iter().zip(&theirs.cells);
            if let Some(row) = cells.position(|(a, b)| a != b) {
                let what = if ours.heading.is_empty() {
                    "index"
                } else {
                    &ours.heading
                };
                return differs(row, what, [&ours.cells[row], &theirs.cells[row]]);
            }
        }
        let renumbered = self.classes_as_in(first);
        for (row, (&ours, &theirs)) in self
            .true_labels()?
            .iter()
            .zip(first.true_labels()?)
            .enumerate()
        {
            if renumbered[ours] != theirs {
                return differs(
                    row,
                    "true label",
                    [&self.classes[ours], &first.classes[theirs]],
                );
            }
        }
        let answer = |answer: Answer| Answer {
            class: renumbered[answer.class],
            ..answer
        };
        Ok(self.rows.iter().map(|row| answer(row.answer)).collect())
    }

    /// Whether the files hold the same answers in any order, or one holds most of the other's.
    pub fn shares_rows_with(&self, other: &Self) -> bool {
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for (side, file) in [self, other].into_iter().enumerate() {
            let renumbered = file.classes_as_in(self);
            for row in &file.rows {
                let Answer { class, confidence } = row.answer;
                let answer = (renumbered[class], (confidence.get() as f32).to_bits());
                counts.entry(answer).or_default()[side] += 1;
            }
        }
        // Rounded confidences repeat by chance, so only answers that occur once in each file count.
        let shared = counts.values().filter(|&&count| count == [1, 1]).count();
        counts.values().all(|[ours, theirs]| ours == theirs)
            || 2 * shared > self.rows.len().min(other.rows.len())
    }

    /// The headings of the columns that name the images, if any do, and whether each row is the first of its image.
    pub fn firsts(&self) -> Option<(Vec<&str>, Vec<bool>)> {
        let named = |names| {
            Vec::from_iter(
                self.ids
                    .iter()
                    .filter(|column| is_among(names, &column.heading)),
            )
        };
        let [files, ids, row_numbers] = IMAGE_IDS.map(named);
        // In R's resampled predictions, `id` is the fold. An image's id goes with one label.
        let has_one_label = |column: &&Column| {
            let mut labels = HashMap::new();
            let mut rows = column.cells.iter().zip(self.labels.iter().flatten());
            rows.all(|(id, label)| id.is_empty() || *labels.entry(id).or_insert(label) == label)
        };
        let id = || ids.into_iter().chain(row_numbers).find(has_one_label);
        let columns = if files.is_empty() { vec![id()?] } else { files };
        let mut seen = HashSet::new();
        let is_first = |row: usize| {
            let name = Vec::from_iter(columns.iter().map(|column| column.cells[row].as_str()));
            // Each class's folder may have its own `0001.png`.
            let label = self.labels.as_ref().map(|labels| labels[row]);
            name.iter().all(|part| part.is_empty()) || seen.insert((name, label))
        };
        let firsts = (0..self.rows.len()).map(is_first).collect();
        Some((
            columns
                .iter()
                .map(|column| column.heading.as_str())
                .collect(),
            firsts,
        ))
    }

    /// Those of this file's classes that are the true class of no row in `other`.
    pub fn classes_without_rows_in(&self, other: &Self) -> Vec<&str> {
        let present = HashSet::<&usize>::from_iter(other.labels.iter().flatten());
        let classes = self.classes.iter().zip(self.classes_as_in(other));
        let absent = classes.filter(|(_, class)| !present.contains(class));
        absent.map(|(name, _)| name.as_str()).collect()
    }

    /// Puts its scores in the order of a calibrator's `classes`, or says how the classes differ.
    ///
    /// Columns that have only numbers take those classes' names. Without scores on either side, only the classes that occurred are known, so some may be missing.
    pub fn align_to(&mut self, classes: &[String], columns: Columns) -> Result<()> {
        let have_scores = columns != Columns::Confidence;
        let takes_names =
            self.scored_classes().is_some() && are_numbers(&self.classes) && !are_numbers(classes);
        if takes_names && columns == Columns::One && usual_positive(classes).is_none() {
            return Err(fault(format!(
                "nothing says which of its classes is which of {}, since the calibrator was fitted on one column; name its columns or its labels after them",
                some_of(classes)
            )));
        }
        let places = self.classes_among(classes, have_scores);
        let own = self.classes.iter().zip(&places);
        let foreign = Vec::from_iter(
            own.filter(|(_, place)| **place >= classes.len())
                .map(|(name, _)| name),
        );
        let is_whole = have_scores && self.scored_classes().is_some();
        if is_whole && self.classes.len() != classes.len() {
            return Err(fault(format!(
                "it has {} classes, not {}",
                count(self.classes.len()),
                count(classes.len())
            )));
        } else if !foreign.is_empty() && (have_scores || foreign.len() == places.len()) {
            return Err(fault(format!(
                "it has the class {}, which is not among {}",
                some_of(&foreign),
                some_of(classes)
            )));
        }
        if is_whole && !places.is_sorted() {
            let mut order = Vec::from_iter(0..places.len());
            order.sort_by_key(|&class| places[class]);
            for row in &mut self.rows {
                row.scores = row.scores.as_ref().map(|scores| scores.in_order(&order));
                row.answer.class = places[row.answer.class];
            }
            self.labels
                .iter_mut()
                .flatten()
                .for_each(|label| *label = places[*label]);
            self.classes = order
                .iter()
                .map(|&class| self.classes[class].clone())
                .collect();
        }
        if is_whole && takes_names {
            self.rename_classes(classes);
        }
        Ok(())
    }

    fn classes_as_in(&self, first: &Self) -> Vec<usize> {
        self.classes_among(&first.classes, first.scored_classes().is_some())
    }

    /// Each class's position among `others`, by name. Those that they lack come after all of theirs.
    fn classes_among(&self, others: &[String], have_scores: bool) -> Vec<usize> {
        let keys = |names: &[String], are_columns: bool, others: &[String]| match are_columns
            && are_numbers(others)
            && !are_numbers(names)
        {
            true => column_numbers(names),
            false => names.iter().map(|name| key(name)).collect(),
        };
        let known: HashMap<_, _> = keys(others, have_scores, &self.classes)
            .into_iter()
            .zip(0..)
            .collect();
        let position = |(key, spare)| known.get(&key).copied().unwrap_or(spare);
        let own = keys(&self.classes, self.scored_classes().is_some(), others);
        own.into_iter().zip(others.len()..).map(position).collect()
    }
}

/// The numbers by which labels may refer to columns that have names.
fn column_numbers(names: &[String]) -> Vec<String> {
    let mut positions = Vec::from_iter((0..names.len()).map(|position| position.to_string()));
    if is_positive_first(names) {
        positions.reverse();
    }
    numbers_in(names).unwrap_or(positions)
}

fn are_numbers(names: &[String]) -> bool {
    names.iter().all(|name| number(&key(name)).is_some())
}
