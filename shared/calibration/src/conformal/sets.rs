//! Conformal sets of three kinds, and their coverage class by class.
//!
//! Sets by class (Vovk 2012) have a threshold for each class, from that class's certify rows alone.
//! Adaptive sets (Romano, Sesia and Candès 2020) judge a class by the probability of all less likely ones, plus a random part of its own.

use serde::{Deserialize, Serialize};

use super::{Certified, ConformalError, Coverage, SetRule};
use crate::interval::{Interval, Z};
use crate::probability::{Fraction, Probabilities, finite_log};

/// What a set's coverage holds for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SetKind {
    /// All rows together. These sets are the smallest.
    #[default]
    Plain,
    /// The rows of each true class.
    ByClass,
    /// All rows together, and more nearly for hard rows as for easy ones.
    Adaptive,
}

/// Says which classes belong in a row's set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sets {
    pub kind: SetKind,
    pub coverage: Coverage,
    certify_rows: usize,
    /// One for each class, or one for all. A class has none if it had too few certify rows, and is then in every set.
    rules: Vec<Option<SetRule>>,
}

/// How sets did on labelled rows. It has the fields of `SetFigures`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SetReport {
    pub kind: SetKind,
    pub coverage: Coverage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub least_probability: Option<Fraction>,
    pub certify_rows: usize,
    pub covered: f64,
    pub expected: Interval,
    pub mean_size: f64,
    pub empty: f64,
    /// The classes that occur, from the least covered.
    pub by_class: Vec<ClassCoverage>,
}

/// How sets did on the rows of one true class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassCoverage {
    pub class: String,
    pub rows: u64,
    pub covered: f64,
    pub covered_interval: Interval,
    pub mean_size: f64,
}

impl Sets {
    /// The guarantee holds only if nothing was fitted or chosen on these rows. There must be at least one.
    pub fn certify(
        kind: SetKind,
        coverage: Coverage,
        rows: &[Probabilities],
        labels: &[usize],
    ) -> Result<Self, ConformalError> {
        let of_truth = |(row, &label): (&Probabilities, &usize)| {
            Fraction::clamped(conformities(kind, row)[label])
        };
        let all = Certified(rows.iter().zip(labels).map(of_truth).collect());
        let mut rules = vec![Some(all.at(coverage)?)];
        if kind == SetKind::ByClass {
            let mut classes = vec![Certified::default(); rows[0].values().len()];
            all.0
                .iter()
                .zip(labels)
                .for_each(|(&own, &label)| classes[label].0.push(own));
            rules = classes
                .iter()
                .map(|class| class.at(coverage).ok())
                .collect();
        }
        Ok(Self {
            kind,
            coverage,
            certify_rows: rows.len(),
            rules,
        })
    }

    /// The classes that had too few certify rows for a threshold of their own.
    pub fn always_included(&self) -> Vec<usize> {
        (0..self.rules.len())
            .filter(|&class| self.rules[class].is_none())
            .collect()
    }

    fn rule(&self, class: usize) -> Option<SetRule> {
        *self.rules.get(if self.kind == SetKind::ByClass {
            class
        } else {
            0
        })?
    }

    /// The likeliest class first. The set is empty where no class is likely enough.
    pub fn set(&self, probabilities: &Probabilities) -> Vec<usize> {
        let (own, values) = (
            conformities(self.kind, probabilities),
            probabilities.values(),
        );
        let is_in = |&class: &usize| {
            self.rule(class)
                .is_none_or(|rule| own[class] >= rule.least_probability.get())
        };
        let mut classes = Vec::from_iter((0..values.len()).filter(is_in));
        classes.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        classes
    }

    /// There must be at least one set, and a label for each.
    pub fn score(&self, sets: &[Vec<usize>], labels: &[usize], classes: &[String]) -> SetReport {
        // For each class: its rows, those that are covered, and their sets' sizes.
        let mut counts = vec![[0_u64; 3]; classes.len()];
        for (set, &label) in sets.iter().zip(labels) {
            let [rows, covered, sizes] = counts[label];
            counts[label] = [
                rows + 1,
                covered + u64::from(set.contains(&label)),
                sizes + set.len() as u64,
            ];
        }
        let of_class = |(&[rows, covered, sizes], class): (&[u64; 3], &String)| {
            (rows > 0).then(|| ClassCoverage {
                class: class.clone(),
                rows,
                covered: covered as f64 / rows as f64,
                covered_interval: Interval::of_share(covered, rows),
                mean_size: sizes as f64 / rows as f64,
            })
        };
        let mut by_class = Vec::from_iter(counts.iter().zip(classes).filter_map(of_class));
        by_class.sort_by(|a, b| a.covered.total_cmp(&b.covered));
        let mean =
            |of: usize| counts.iter().map(|own| own[of]).sum::<u64>() as f64 / sets.len() as f64;
        let groups = match self.kind {
            SetKind::ByClass => counts.iter().map(|own| own[0] as usize).collect(),
            _ => vec![sets.len()],
        };
        SetReport {
            kind: self.kind,
            coverage: self.coverage,
            least_probability: self
                .rule(0)
                .filter(|_| self.kind == SetKind::Plain)
                .map(|rule| rule.least_probability),
            certify_rows: self.certify_rows,
            covered: mean(1),
            expected: self.expected(&groups),
            mean_size: mean(2),
            empty: sets.iter().filter(|set| set.is_empty()).count() as f64 / sets.len() as f64,
            by_class,
        }
    }

    /// The coverage that chance allows, given how many rows each rule has.
    fn expected(&self, groups: &[usize]) -> Interval {
        let (all, mut mean, mut variance) = (groups.iter().sum::<usize>() as f64, 0.0, 0.0);
        for (class, &rows) in groups.iter().enumerate().filter(|(_, rows)| **rows > 0) {
            let (own_mean, own_variance) = self
                .rule(class)
                .map_or((1.0, 0.0), |rule| rule.coverage_moments(rows));
            mean += rows as f64 / all * own_mean;
            variance += (rows as f64 / all).powi(2) * own_variance;
        }
        Interval::around(mean, Z * variance.sqrt()).within(0.0, 1.0)
    }
}

/// For each class, how well it suits the row, from 0 to 1.
fn conformities(kind: SetKind, probabilities: &Probabilities) -> Vec<f64> {
    let mut values = probabilities.values().to_vec();
    if kind == SetKind::Adaptive {
        let mut rising = Vec::from_iter((0..values.len()).rev());
        rising.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        // The margin's later digits stand in for a random number, so that a row always gets the same set.
        let mut likeliest = rising.iter().rev().map(|&class| finite_log(values[class]));
        let random = (997.0 * (likeliest.next().unwrap_or(0.0) - likeliest.next().unwrap_or(0.0)))
            .rem_euclid(1.0);
        let mut below = 0.0;
        for class in rising {
            (values[class], below) = (
                (below + random * values[class]).min(1.0),
                below + values[class],
            );
        }
    }
    values
}
