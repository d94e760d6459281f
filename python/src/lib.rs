//! The compiled part of the Python package. The modules in `candor/` turn a user's arguments into plain arrays, and call this.
//!
//! Figures cross as JSON, so that they have the command line's names. Every call that reads rows releases the GIL.

mod calibration;
mod cascade;
mod rows;
mod score;

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        calibration::Calibration, cascade::choose_cascade, cascade::route, class_in,
        fits_another_order, methods, score::Measured, score::headline, usual_positive,
    };

    #[pymodule_export]
    const MAX_SAVED_BYTES: u64 = candor_calibration::calibration::MAX_SAVED_BYTES;
}

#[pyfunction]
fn methods() -> Vec<String> {
    candor_calibration::calibrators::AnyCalibrator::all()
        .map(|method| method.to_string())
        .collect()
}

#[pyfunction]
fn usual_positive(classes: Vec<String>) -> Option<usize> {
    candor_calibration::files::usual_positive(&classes)
}

#[pyfunction]
fn class_in(heading: &str) -> String {
    candor_calibration::files::class_in(heading)
}

#[pyfunction]
fn fits_another_order(
    labels: rows::Labels,
    answers: rows::Labels,
    classes: usize,
) -> PyResult<bool> {
    let pairs = labels
        .as_slice()?
        .iter()
        .copied()
        .zip(answers.as_slice()?.iter().copied());
    Ok(candor_calibration::files::fits_another_order(
        pairs, classes,
    ))
}

fn refusal(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(refusal)
}

/// Reads a value by its name in files and flags, with `_` allowed for `-`.
fn named<T: serde::de::DeserializeOwned>(name: &str) -> PyResult<T> {
    serde_json::from_value(name.replace('_', "-").into()).map_err(refusal)
}
