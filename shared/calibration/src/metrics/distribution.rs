//! The figures that need a probability for every class.
//!
//! For the true class y, the NLL is the mean of −ln p(y), and the Brier score (Brier 1950) is the mean of Σₖ (p(k) − [k = y])².

use serde::Serialize;

use super::{BinCount, RowError};
use crate::interval::{Interval, Moments};
use crate::prediction::Scores;
use crate::probability::Probabilities;

/// Measures of the probabilities of all classes, and not only of the answer's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DistributionErrors {
    /// Negative log likelihood, in nats.
    pub nll: f64,
    pub nll_interval: Interval,
    pub brier: f64,
    pub brier_interval: Interval,
    /// The ECE of each class's own probability, averaged over the classes.
    pub class_wise_ece: f64,
}

/// Sums over labelled rows of probabilities.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Distributions {
    classes: usize,
    /// Each bin's lower edge, and then 1.
    edges: Vec<f64>,
    /// For each bin, a cell for each class.
    cells: Vec<Cell>,
    losses: Moments,
    briers: Moments,
}

/// Some rows, by one class's probability.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Cell {
    pub(super) rows: u32,
    /// How many of the rows are of that class, and how many its probabilities foretell.
    pub(super) found: u32,
    pub(super) expected: f64,
}

impl Cell {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            found: self.found + other.found,
            expected: self.expected + other.expected,
        }
    }
}

impl Distributions {
    pub(crate) fn new(classes: usize, bins: BinCount) -> Self {
        Self {
            classes,
            edges: (0..=bins.get()).map(|bin| bins.edge(bin)).collect(),
            cells: vec![Cell::default(); classes * bins.get()],
            losses: Moments::default(),
            briers: Moments::default(),
        }
    }

    /// There must be at least one row.
    pub(super) fn of(rows: &[&Scores], labels: &[usize], bins: BinCount) -> Result<Self, RowError> {
        let mut sums = Self::new(
            rows.iter().map(|row| row.classes()).max().unwrap_or(0),
            bins,
        );
        for (row, (scores, &label)) in (1..).zip(rows.iter().zip(labels)) {
            RowError::check_label(row, label, scores.classes())?;
            let probabilities = scores.probabilities();
            sums.add(
                probabilities.values(),
                label,
                scores.log_loss(&probabilities, label),
            );
        }
        Ok(sums)
    }

    pub(crate) fn add<T: Copy + Into<f64>>(
        &mut self,
        probabilities: &[T],
        label: usize,
        log_loss: f64,
    ) {
        let (bins, mut brier) = ((self.edges.len() - 1) as f64, 0.0);
        for (class, &probability) in probabilities.iter().enumerate() {
            let (probability, is_true) = (probability.into(), class == label);
            // This is `BinCount::index_of`, without its division.
            let edge = (probability * bins) as u32 as usize;
            let bin = edge.saturating_sub(usize::from(probability <= self.edges[edge]));
            let cell = &mut self.cells[bin * self.classes + class];
            *cell = cell.plus(Cell {
                rows: 1,
                found: is_true.into(),
                expected: probability,
            });
            brier += (probability - f64::from(is_true)).powi(2);
        }
        self.losses.add(log_loss);
        self.briers.add(brier);
    }

    #[cfg(feature = "any-model")]
    pub(crate) fn merge(&mut self, other: &Self) {
        self.cells
            .iter_mut()
            .zip(&other.cells)
            .for_each(|(cell, &other)| *cell = cell.plus(other));
        self.losses.merge(other.losses);
        self.briers.merge(other.briers);
    }

    /// Each class's cells, from its lowest probabilities up.
    pub(super) fn by_class(
        &self,
    ) -> impl ExactSizeIterator<Item = impl Iterator<Item = Cell> + Clone> {
        (0..self.classes).map(|class| self.cells[class..].iter().step_by(self.classes).copied())
    }

    pub(crate) fn errors(&self) -> DistributionErrors {
        let ((nll, nll_interval), (brier, brier_interval)) =
            (self.losses.mean(), self.briers.mean());
        let gaps = self
            .cells
            .iter()
            .map(|cell| (cell.expected - f64::from(cell.found)).abs());
        DistributionErrors {
            nll,
            nll_interval: nll_interval.within(0.0, f64::INFINITY),
            brier,
            brier_interval: brier_interval.within(0.0, 2.0),
            class_wise_ece: gaps.sum::<f64>() / self.losses.count / self.classes as f64,
        }
    }
}

/// One image's Brier score: the squared distance from the truth, summed over classes.
pub fn brier(probabilities: &Probabilities, true_class: usize) -> f64 {
    let error = |(class, probability): (usize, &f64)| probability - f64::from(class == true_class);
    let errors = probabilities.values().iter().enumerate().map(error);
    errors.map(|error| error * error).sum()
}
