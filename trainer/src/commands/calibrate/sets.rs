//! Conformal sets for a file's rows.

use anyhow::{Context, Result, ensure};
use candor_calibration::calibrators::{Calibrator, Labelled};
use candor_calibration::conformal::{Certified, Coverage, SetFigures, SetRule};
use candor_calibration::files::Column;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::Probabilities;

use super::check_pair;
use crate::commands::scoring::Input;
use crate::io::wording::joined;

pub(super) struct Sets {
    rule: SetRule,
    /// The applied file's, after temperature scaling.
    rows: Vec<Probabilities>,
}

impl Sets {
    /// `rows` are those of `fit`.
    pub(super) fn new(
        [fit, certify, apply]: [&Input; 3],
        rows: &[Labelled],
        coverage: Coverage,
    ) -> Result<Self> {
        for input in [fit, certify, apply] {
            ensure!(
                input.file.scored_classes().is_some(),
                "{}: conformal sets need a logit or a probability for every class",
                input.name
            );
        }
        check_pair(fit, certify)?;
        check_pair(certify, apply)?;
        let (scaling, _) = Calibrator::Temperature.fit(rows)?;
        let scale = |row: &Prediction| {
            let scores = scaling
                .apply(row)?
                .scores
                .context("scaling keeps the scores")?;
            Ok(scores.probabilities().into_owned())
        };
        let scaled = |input: &Input| {
            input
                .file
                .rows
                .iter()
                .map(scale)
                .collect::<Result<Vec<_>>>()
        };
        let certified = Certified::new(&scaled(certify)?, certify.labels()?);
        Ok(Self {
            rule: certified.at(coverage).context(certify.name.clone())?,
            rows: scaled(apply)?,
        })
    }

    pub(super) fn score(&self, labels: &[usize]) -> SetFigures {
        self.rule.score(&self.rows, labels)
    }

    pub(super) fn column(&self, classes: &[String]) -> Column {
        let names = |row| {
            joined(
                self.rule.set(row).into_iter().map(|class| &classes[class]),
                " | ",
            )
        };
        Column {
            heading: "conformal_set".to_owned(),
            cells: self.rows.iter().map(names).collect(),
        }
    }
}
