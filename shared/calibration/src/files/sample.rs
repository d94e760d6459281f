//! A first look at a table's values, to tell which columns hold scores.

use std::collections::{BTreeSet, HashSet};

use csv::StringRecord;

use super::MAX_CLASSES;
use super::cells::Numbers;
use super::columns::Roles;
use super::write::unguarded;
use crate::probability::SUM_TOLERANCE;

const MAX_ROWS: usize = 200;
/// A very wide table gives fewer rows.
const MAX_CELLS: usize = 2_000_000;

pub(super) struct Sample {
    /// For each column, its values in the first rows. What is not a number is NaN.
    columns: Vec<Vec<f64>>,
    /// Every true or predicted label in the whole table.
    pub(super) labels: BTreeSet<String>,
}

impl Sample {
    pub(super) fn new(width: usize) -> Self {
        Self {
            columns: vec![Vec::new(); width],
            labels: BTreeSet::new(),
        }
    }

    pub(super) fn add(&mut self, record: &StringRecord, headings: &[&str], roles: &Roles) {
        let cell = |column: usize| record.get(column).unwrap_or_default().trim();
        for column in [roles.truth, roles.predicted].into_iter().flatten() {
            let label = unguarded(cell(column));
            if self.labels.len() <= MAX_CLASSES && !self.labels.contains(label) {
                self.labels.insert(label.to_owned());
            }
        }
        if self.rows() < MAX_ROWS && self.rows() * self.columns.len() < MAX_CELLS {
            for (column, values) in self.columns.iter_mut().enumerate() {
                let value = Numbers::default().read(cell(column), headings[column]);
                values.push(value.unwrap_or(f64::NAN));
            }
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    pub(super) fn values(&self, column: usize) -> &[f64] {
        &self.columns[column]
    }

    /// Half of the values are enough, so that a bad cell is reported by its row and does not hide its column.
    pub(super) fn is_mostly(&self, column: usize, is_so: impl Fn(f64) -> bool) -> bool {
        2 * self
            .values(column)
            .iter()
            .filter(|&&value| is_so(value))
            .count()
            >= self.rows()
    }

    pub(super) fn is_whole(&self, column: usize) -> bool {
        let mut values = self.values(column).iter();
        values.all(|value| value.is_nan() || value.fract() == 0.0)
    }

    /// Whether no number in it occurs twice.
    pub(super) fn is_unique(&self, column: usize) -> bool {
        let mut seen = HashSet::new();
        let mut values = self.values(column).iter();
        values.all(|value| value.is_nan() || seen.insert(value.to_bits()))
    }

    /// How far these columns' sum is from 1 in the median row, and in how many rows it is too far.
    pub(super) fn distance_from_one(&self, columns: &[usize]) -> (f64, usize) {
        let sum = |row: usize| columns.iter().map(|&at| self.columns[at][row]).sum::<f64>();
        let mut distances = Vec::from_iter((0..self.rows()).map(|row| (sum(row) - 1.0).abs()));
        distances.sort_by(f64::total_cmp);
        let misses = self.rows() - distances.partition_point(|&distance| distance <= SUM_TOLERANCE);
        (
            distances.get(self.rows() / 2).copied().unwrap_or(0.0),
            misses,
        )
    }
}
