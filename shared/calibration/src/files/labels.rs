//! A file's true labels, some of which may be missing.

use std::collections::{BTreeMap, HashSet};

use super::cells::quoted;
use super::classes::{Classes, marks_no_label, number};
use super::write::unguarded;
use super::{Column, PredictionFile, Result, fault};
use crate::prediction::Prediction;
use crate::text::count;

/// The heading under which labels are carried along when some rows have none.
const HEADING: &str = "true_label";

#[derive(Default)]
pub(super) struct Labels {
    allows_missing: bool,
    all: Vec<Option<usize>>,
    /// The rows of each negative label. Only the whole file shows whether it is a class or marks no label.
    negative: BTreeMap<i64, Vec<usize>>,
}

impl Labels {
    pub(super) fn new(allows_missing: bool) -> Self {
        Self {
            allows_missing,
            ..Self::default()
        }
    }

    pub(super) fn push(&mut self, label: &str, classes: &mut Classes) -> Result<()> {
        let label = unguarded(label);
        let negative = || number(label).filter(|number| *number < 0.0 && number.fract() == 0.0);
        let position = if let Some(position) = classes.seen(label) {
            Some(position)
        } else if let Some(number) = negative() {
            self.negative
                .entry(number as i64)
                .or_default()
                .push(self.all.len());
            None
        } else if self.allows_missing && marks_no_label(label) && classes.find(label).is_none() {
            None
        } else {
            Some(classes.position(label, "true label")?)
        };
        self.all.push(position);
        Ok(())
    }

    /// One for each row, or none at all if the file has no such column.
    pub(super) fn finish(mut self, classes: &mut Classes) -> Result<Vec<Option<usize>>> {
        let one = classes.find("1");
        let has_only_ones =
            self.all.contains(&one) && self.all.iter().flatten().all(|&class| Some(class) == one);
        for (number, rows) in self.negative {
            let label = number.to_string();
            let position = match classes.find(&label) {
                None if number == -1 && has_only_ones => classes.opposite_of_one(),
                found => found,
            };
            if position.is_none() && !self.allows_missing {
                return Err(fault(format!(
                    "row {}: the true label {} is no class of the model's, so it seems to mark a missing value; take out the rows that have no label",
                    rows[0] + 1,
                    quoted(&label)
                )));
            }
            rows.into_iter().for_each(|row| self.all[row] = position);
        }
        Ok(self.all)
    }
}

/// Labels that some rows lack become a column that is only carried along.
pub(super) fn attach(labels: Vec<Option<usize>>, file: &mut PredictionFile) {
    let missing = labels.iter().filter(|label| label.is_none()).count();
    if (1..labels.len()).contains(&missing) {
        file.notes.push(format!(
            "rows with no true label are not scored: {}",
            count(missing)
        ));
        let name = |label: &Option<usize>| {
            label.map_or(String::new(), |class| file.classes[class].clone())
        };
        file.ids.push(Column {
            heading: HEADING.to_owned(),
            cells: labels.iter().map(name).collect(),
        });
    }
    file.labels = labels
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .filter(|labels| !labels.is_empty());
}

/// Whether the labels fit the columns far better in another order. Each pair is a row's label and its answer.
pub fn fits_another_order(pairs: impl Iterator<Item = (usize, usize)>, classes: usize) -> bool {
    let mut counts = BTreeMap::<usize, BTreeMap<usize, usize>>::new();
    for (label, answer) in pairs {
        *counts.entry(label).or_default().entry(answer).or_default() += 1;
    }
    let (mut right, mut at_best, mut favourites) = (0, 0, HashSet::new());
    for (label, answers) in &counts {
        right += answers.get(label).unwrap_or(&0);
        if let Some((class, count)) = answers
            .iter()
            .max_by_key(|&(class, count)| (count, class == label))
        {
            at_best += count;
            favourites.insert(class);
        }
    }
    // With two classes the only other order is the reverse, even if one answer is the favourite of both.
    let is_binary = classes == 2;
    if is_binary {
        at_best = right.max(counts.values().flat_map(BTreeMap::values).sum::<usize>() - right);
    }
    let is_clear = right == 0 || (at_best - right) as f64 > 2.0 * ((at_best + right) as f64).sqrt();
    counts.len() > 1 && (is_binary || favourites.len() == counts.len()) && is_clear
}

impl PredictionFile {
    /// Labels that are only carried along get the new names too.
    pub(super) fn rename_classes(&mut self, names: &[String]) {
        let new = BTreeMap::from_iter(self.classes.iter().zip(names));
        for cell in self
            .ids
            .iter_mut()
            .filter(|column| column.heading == HEADING)
            .flat_map(|column| &mut column.cells)
        {
            *cell = new.get(cell).map_or(String::new(), |&name| name.clone());
        }
        self.classes = names.to_vec();
    }

    /// The rows that have a true label, where only some do.
    pub fn labelled_rows(&self) -> Option<Self> {
        let column = self.ids.iter().find(|column| column.heading == HEADING)?;
        let classes = BTreeMap::from_iter(self.classes.iter().zip(0..));
        let labelled =
            |(row, name): (&Prediction, &String)| Some((row.clone(), *classes.get(name)?));
        let (rows, labels): (Vec<_>, _) = self
            .rows
            .iter()
            .zip(&column.cells)
            .filter_map(labelled)
            .unzip();
        (!rows.is_empty()).then(|| Self {
            classes: self.classes.clone(),
            rows,
            labels: Some(labels),
            ids: Vec::new(),
            notes: Vec::new(),
        })
    }
}
