//! A fitted calibrator, with its sets and its threshold.

use candor_calibration::calibration::{self, Purpose};
use candor_calibration::calibrators::{AnyCalibrator, Labelled};
use candor_calibration::conformal::Coverage;
use candor_calibration::files::Columns;
use candor_calibration::metrics::Outcome;
use candor_calibration::prediction::Prediction;
use candor_calibration::probability::Fraction;
use candor_calibration::recommend;
use candor_report::{abstention, classes};
use numpy::PyArray1;
use pyo3::prelude::*;
use serde_json::json;

use crate::rows::{Labels, Scores};
use crate::{named, refusal, to_json};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

const NO_SETS: &str = "it has no conformal sets; call certify_sets first";

/// It never changes, so that threads can share it. Certifying gives a new one.
#[pyclass(frozen, module = "candor._native")]
pub(crate) struct Calibration {
    inner: calibration::Calibration,
    /// The outcomes on the rows that it was fitted on. A saved file does not have them.
    fitting: Option<Vec<Option<Outcome>>>,
}

fn labelled<'a>(rows: &'a [Prediction], labels: &[usize]) -> Vec<Labelled<'a>> {
    rows.iter().zip(labels.iter().copied()).collect()
}

#[pymethods]
impl Calibration {
    /// Gives any warning too. With no `method`, it takes the recommended one.
    #[staticmethod]
    fn fit(
        py: Python,
        scores: Scores,
        labels: Labels,
        classes: Vec<String>,
        positive: Option<String>,
        method: Option<&str>,
    ) -> PyResult<(Self, Option<String>)> {
        let (scores, labels) = (scores.borrowed()?, labels.as_slice()?);
        let is_lone = scores.width() == 1;
        let method = method
            .map(str::parse::<AnyCalibrator>)
            .transpose()
            .map_err(refusal)?;
        py.detach(|| {
            let rows = scores.predictions()?;
            let rows = &labelled(&rows, labels);
            let method = match method {
                Some(method) if classes.len() == 2 => method.for_two_classes(),
                Some(method) => method,
                None => recommend::for_every_class(rows).map_err(refusal)?,
            };
            method.check_labels(rows).map_err(refusal)?;
            let mut fits = AnyCalibrator::fit_all(&[method], rows).map_err(refusal)?;
            let inner = calibration::Calibration {
                classes,
                columns: if is_lone {
                    Columns::One
                } else {
                    Columns::EveryClass
                },
                positive,
                purpose: Purpose::EveryClass,
                calibrator: fits.fitted.remove(0),
                sets: None,
                threshold: None,
            };
            let fitting = Some(inner.outcomes(rows).map_err(refusal)?);
            Ok((
                Self { inner, fitting },
                fits.warning.map(|warning| warning.to_string()),
            ))
        })
    }

    #[staticmethod]
    fn from_json(py: Python, contents: &[u8]) -> PyResult<Self> {
        let inner = py
            .detach(|| calibration::Calibration::from_json(contents))
            .map_err(refusal)?;
        Ok(Self {
            inner,
            fitting: None,
        })
    }

    fn to_json(&self, py: Python) -> String {
        py.detach(|| self.inner.to_json())
    }

    fn about(&self) -> PyResult<String> {
        let calibration::Calibration {
            classes,
            columns,
            positive,
            calibrator,
            threshold,
            ..
        } = &self.inner;
        to_json(&json!({
            "method": calibrator.calibrator().to_string(),
            "may_change_the_answer": calibrator.calibrator().may_change_the_answer(),
            "temperature": calibrator.temperature(),
            "classes": classes,
            "columns": columns,
            "positive": positive,
            "threshold": threshold,
            "promise": threshold.map(abstention::of_predictions),
            "always_included": self.inner.sets.as_ref().map(|sets| sets.always_included()),
        }))
    }

    /// One row after another.
    fn probabilities<'py>(&self, py: Python<'py>, scores: Scores) -> PyResult<Array<'py, f64>> {
        let scores = scores.borrowed()?;
        let values = py.detach(|| {
            let rows = self
                .inner
                .distributions(&scores.predictions()?)
                .map_err(refusal)?;
            let mut values = Vec::with_capacity(rows.len() * self.inner.classes.len());
            rows.into_iter()
                .flat_map(|row| row.scores)
                .for_each(|scores| values.extend_from_slice(scores.probabilities().values()));
            PyResult::Ok(values)
        })?;
        Ok(PyArray1::from_vec(py, values))
    }

    /// Each row's class, and whether its answer is accepted.
    fn answers<'py>(
        &self,
        py: Python<'py>,
        scores: Scores,
    ) -> PyResult<(Array<'py, usize>, Array<'py, bool>)> {
        let scores = scores.borrowed()?;
        let (classes, accepted) = py.detach(|| {
            let rows = self.inner.apply(&scores.predictions()?).map_err(refusal)?;
            PyResult::Ok(
                rows.iter()
                    .map(|row| (row.answer.class, self.inner.accepts(row)))
                    .unzip(),
            )
        })?;
        Ok((
            PyArray1::from_vec(py, classes),
            PyArray1::from_vec(py, accepted),
        ))
    }

    fn with_threshold(
        &self,
        py: Python,
        scores: Scores,
        labels: Labels,
        target_error: f64,
    ) -> PyResult<Self> {
        let (scores, labels, target) = (
            scores.borrowed()?,
            labels.as_slice()?,
            Fraction::try_from(target_error).map_err(refusal)?,
        );
        py.detach(|| {
            let (mut inner, rows) = (self.inner.clone(), scores.predictions()?);
            let rows = labelled(&rows, labels);
            if self.fitting == Some(inner.outcomes(&rows).map_err(refusal)?) {
                return Err(refusal("these are the rows that it was fitted on, so they cannot certify it; keep other rows for that"));
            }
            inner.certify_threshold(self.fitting.as_deref(), &rows, target).map_err(refusal)?;
            Ok(Self { inner, fitting: self.fitting.clone() })
        })
    }

    fn with_sets(
        &self,
        py: Python,
        scores: Scores,
        labels: Labels,
        kind: &str,
        coverage: f64,
    ) -> PyResult<Self> {
        let (scores, labels, kind, coverage) = (
            scores.borrowed()?,
            labels.as_slice()?,
            named(kind)?,
            Coverage::try_from(coverage).map_err(refusal)?,
        );
        py.detach(|| {
            let mut inner = self.inner.clone();
            inner
                .certify_sets(&scores.predictions()?, labels, kind, coverage)
                .map_err(refusal)?;
            Ok(Self {
                inner,
                fitting: self.fitting.clone(),
            })
        })
    }

    /// For each row and each class, whether the class is in the row's set.
    fn sets<'py>(&self, py: Python<'py>, scores: Scores) -> PyResult<Array<'py, bool>> {
        let scores = scores.borrowed()?;
        let marks = py.detach(|| {
            let (sets, classes) = (
                self.sets_of(&scores.predictions()?)?,
                self.inner.classes.len(),
            );
            let mut marks = vec![false; sets.len() * classes];
            for (row, set) in marks.chunks_mut(classes).zip(sets) {
                set.into_iter().for_each(|class| row[class] = true);
            }
            PyResult::Ok(marks)
        })?;
        Ok(PyArray1::from_vec(py, marks))
    }

    /// The sets' figures, and sentences about them.
    fn score_sets(
        &self,
        py: Python,
        scores: Scores,
        labels: Labels,
    ) -> PyResult<(String, Vec<String>)> {
        let (scores, labels) = (scores.borrowed()?, labels.as_slice()?);
        py.detach(|| {
            let rule = self.inner.sets.as_ref().ok_or_else(|| refusal(NO_SETS))?;
            let report = rule.score(
                &self.sets_of(&scores.predictions()?)?,
                labels,
                &self.inner.classes,
            );
            let mut words = vec![classes::coverage_table(&report).to_text("")];
            words.extend(classes::sets(&report));
            Ok((to_json(&report)?, words))
        })
    }
}

impl Calibration {
    fn sets_of(&self, rows: &[Prediction]) -> PyResult<Vec<Vec<usize>>> {
        self.inner
            .sets_of(rows)
            .map_err(refusal)?
            .ok_or_else(|| refusal(NO_SETS))
    }
}
