//! One model's figures on labelled rows.

use candor_calibration::comparison::Difference;
use candor_calibration::files::{self, Matrix, ScoreKind};
use candor_calibration::metrics::{BinCount, Headline, Reliability, Scorecard};
use candor_calibration::prediction::Prediction;
use candor_report::chart::{Key, class_diagram, reliability_diagram, standalone};
use candor_report::classes;
use pyo3::prelude::*;
use serde_json::json;

use crate::rows::{Borrowed, Labels, Scores};
use crate::{refusal, to_json};

#[pyclass(frozen, module = "candor._native")]
pub(crate) struct Measured {
    pub(crate) figures: files::Measured,
    pub(crate) labels: Vec<usize>,
}

/// The figures of the answers' bins alone, if these are clean probabilities in f32, for which there is a quick way.
#[pyfunction]
pub(crate) fn headline(
    py: Python,
    scores: Scores,
    labels: Labels,
    bins: usize,
) -> PyResult<Option<String>> {
    let (scores, labels, bins) = (
        scores.borrowed()?,
        labels.as_slice()?,
        BinCount::try_from(bins).map_err(refusal)?,
    );
    let Borrowed::Single(Matrix {
        values,
        width: 2..,
        kind: ScoreKind::Probabilities,
    }) = scores
    else {
        return Ok(None);
    };
    py.detach(|| {
        Reliability::of_probabilities(values, labels, bins)
            .ok()
            .map(|bins| to_json(&Headline::from(bins)))
            .transpose()
    })
}

#[pymethods]
impl Measured {
    #[new]
    fn new(
        py: Python,
        scores: Scores,
        labels: Labels,
        classes: Vec<String>,
        positive: Option<usize>,
        bins: usize,
    ) -> PyResult<Self> {
        let (scores, labels, bins) = (
            scores.borrowed()?,
            labels.as_slice()?,
            BinCount::try_from(bins).map_err(refusal)?,
        );
        py.detach(|| {
            let figures = match scores {
                Borrowed::Single(matrix) => matrix.measure(labels, &classes, positive, bins),
                Borrowed::Double(matrix) => matrix.measure(labels, &classes, positive, bins),
            };
            Ok(Self {
                figures: figures.map_err(refusal)?,
                labels: labels.to_vec(),
            })
        })
    }

    /// A list of objects, which together have the figures that need no sorting.
    fn figures(&self) -> PyResult<String> {
        let files::Measured {
            headline,
            distribution,
            classes,
            ..
        } = &self.figures;
        to_json(&json!([headline, distribution, classes]))
    }

    /// The figures of the answers alone, with those that need sorting.
    fn scorecard(&self, py: Python) -> PyResult<String> {
        py.detach(|| {
            let rows = Vec::from_iter(self.figures.answers.iter().copied().map(Prediction::from));
            to_json(&Scorecard::new(&rows, &self.labels, self.bins()).map_err(refusal)?)
        })
    }

    fn sentences(&self) -> Vec<String> {
        let mut sentences = classes::verdict(&self.figures.headline, &self.figures.classes);
        sentences.extend(
            self.figures
                .classes
                .positive
                .as_ref()
                .map(classes::positive_verdict),
        );
        sentences
    }

    /// Each as an SVG file, with the meaning of its marks. That of one of two classes comes first.
    fn diagrams(&self) -> Vec<String> {
        let of_class = self
            .figures
            .classes
            .positive
            .as_ref()
            .map(|positive| (class_diagram(positive), Key::CLASS));
        let all = of_class.into_iter().chain([(
            reliability_diagram(&self.figures.headline, None),
            Key::RELIABILITY,
        )]);
        all.map(|(chart, key)| standalone(&key.under(&chart.0)))
            .collect()
    }

    fn difference(&self, py: Python, baseline: &Self) -> PyResult<String> {
        self.check_same_rows(baseline)?;
        py.detach(|| {
            to_json(
                &Difference::new(
                    &self.figures.answers,
                    &baseline.figures.answers,
                    &self.labels,
                    self.bins(),
                )
                .map_err(refusal)?,
            )
        })
    }
}

impl Measured {
    fn bins(&self) -> BinCount {
        self.figures.headline.reliability.bin_count()
    }

    pub(crate) fn check_same_rows(&self, other: &Self) -> PyResult<()> {
        let cause = match self
            .labels
            .iter()
            .zip(&other.labels)
            .position(|(ours, theirs)| ours != theirs)
        {
            _ if self.labels.len() != other.labels.len() => format!(
                "one has {} rows, and another has {}",
                self.labels.len(),
                other.labels.len()
            ),
            Some(row) => format!("row {row}, counting from 0, has different labels"),
            None => return Ok(()),
        };
        Err(refusal(format!(
            "the scores must be of the same rows in the same order, but {cause}"
        )))
    }
}
