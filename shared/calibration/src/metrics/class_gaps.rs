//! Finds the classes whose probability is off by more than chance explains.
//!
//! If n rows give a class the mean probability m and are calibrated, a share s or a rarer one has a chance of at most
//! exp(−n KL(s ‖ m)) on its side of m (Hoeffding 1963). Each class is tested in each bin and over all rows, and the tests share one level.

use serde::Serialize;

use super::distribution::{Cell, Distributions};
use crate::probability::finite_log;

/// A calibrated model has any class named at most this often.
const LEVEL: f64 = 0.05;

/// The rows in which a class's probability is most clearly wrong: one bin's, or all of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassGap {
    pub class: String,
    pub rows: u32,
    pub mean_probability: f64,
    /// The share of those rows that are of the class.
    pub share: f64,
}

impl Distributions {
    /// The clearest comes first.
    pub(crate) fn class_gaps(&self, names: &[String]) -> Vec<ClassGap> {
        let (mut worst, mut tests) = (Vec::new(), 0);
        for (cells, name) in self.by_class().zip(names) {
            let whole = cells.clone().fold(Cell::default(), Cell::plus);
            let tried = cells
                .chain([whole])
                .filter(|cell| cell.rows > 0)
                .inspect(|_| tests += 2);
            worst.extend(
                tried
                    .max_by(|a, b| evidence(*a).total_cmp(&evidence(*b)))
                    .map(|cell| (cell, name)),
            );
        }
        worst.retain(|&(cell, _)| evidence(cell) > (f64::from(tests) / LEVEL).ln());
        worst.sort_by(|a, b| evidence(b.0).total_cmp(&evidence(a.0)));
        let gap = |(cell, name): (Cell, &String)| ClassGap {
            class: name.clone(),
            rows: cell.rows,
            mean_probability: cell.expected / f64::from(cell.rows),
            share: f64::from(cell.found) / f64::from(cell.rows),
        };
        worst.into_iter().map(gap).collect()
    }
}

/// n KL(s ‖ m).
fn evidence(
    Cell {
        rows,
        found,
        expected,
    }: Cell,
) -> f64 {
    let term = |found: f64, expected: f64| found * (finite_log(found) - finite_log(expected));
    term(found.into(), expected) + term((rows - found).into(), f64::from(rows) - expected)
}
