//! Chooses a cascade of several models, and routes rows by it.

use candor_calibration::cascade::{Cascade, Consensus, Members, Plan, Score};
use candor_calibration::comparison::accuracy_gain;
use candor_calibration::probability::{Answer, Fraction};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use serde_json::json;

use crate::score::Measured;
use crate::{named, refusal, to_json};

fn rules(threshold: f64, consensus: Consensus, members: usize) -> PyResult<Cascade> {
    let threshold =
        Fraction::try_from(threshold).map_err(|cause| refusal(format!("the threshold {cause}")))?;
    Ok(Cascade {
        score: Score::OneMinusP,
        consensus,
        thresholds: vec![threshold; members],
    })
}

/// Without a threshold, one is chosen on half of the rows, and the figures are of the other half.
#[pyfunction]
pub(crate) fn choose_cascade(
    py: Python,
    models: Vec<Bound<Measured>>,
    costs: Vec<f64>,
    threshold: Option<f64>,
    seed: u64,
) -> PyResult<String> {
    let models = Vec::from_iter(models.iter().map(Bound::get));
    py.detach(|| {
        models
            .iter()
            .try_for_each(|model| models[0].check_same_rows(model))?;
        let labels = models[0].labels.clone();
        if threshold.is_none() && labels.len() < 2 {
            return Err(refusal(
                "choosing a threshold takes at least two rows, one for each half",
            ));
        }
        let answers = (0..labels.len()).map(|row| {
            models
                .iter()
                .map(|model| model.figures.answers[row])
                .collect()
        });
        let members = Members {
            answers: answers.collect(),
            labels,
            costs,
        };
        let ([best, plan], scored) = match threshold {
            Some(threshold) => (
                [
                    Plan::Alone(members.best()),
                    Plan::Cascade(rules(threshold, Consensus::MostConfident, models.len())?),
                ],
                members,
            ),
            None => {
                let [first, held_out] = members.halves(seed);
                (
                    first.recommend(
                        Score::OneMinusP,
                        &[Consensus::MostConfident, Consensus::Last],
                    ),
                    held_out,
                )
            }
        };
        to_json(&json!({
            "rows": scored.labels.len(),
            "asked": scored.asked(&plan),
            "gain": accuracy_gain(&scored.answers(&plan), &scored.answers(&best), &scored.labels),
            "best": scored.measure(best),
            "chosen": scored.measure(plan),
        }))
    })
}

/// For each row of the models' confidences, the model whose answer stands.
#[pyfunction]
pub(crate) fn route<'py>(
    py: Python<'py>,
    confidences: PyReadonlyArray2<f64>,
    threshold: f64,
    consensus: &str,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let confidences = confidences.as_array();
    let rules = rules(threshold, named(consensus)?, confidences.ncols())?;
    let route = |(row, own): (usize, numpy::ndarray::ArrayView1<f64>)| {
        let answers = own.iter().map(|&confidence| {
            Fraction::try_from(confidence).map(|confidence| Answer {
                class: 0,
                confidence,
            })
        });
        let answers = answers.collect::<Result<Vec<_>, _>>().map_err(|cause| {
            refusal(format!(
                "row {row}, counting from 0: the confidence {cause}"
            ))
        })?;
        Ok(rules.route(&answers).member())
    };
    let members = py.detach(|| {
        confidences
            .outer_iter()
            .enumerate()
            .map(route)
            .collect::<PyResult<_>>()
    })?;
    Ok(PyArray1::from_vec(py, members))
}
