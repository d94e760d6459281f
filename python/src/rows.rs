//! Borrows NumPy's arrays.

use candor_calibration::files::{Matrix, ScoreKind};
use candor_calibration::prediction::Prediction;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::refusal;

pub(crate) type Labels<'py> = PyReadonlyArray1<'py, usize>;

/// It is read from `candor._arrays.Scores`.
#[derive(FromPyObject)]
pub(crate) struct Scores<'py> {
    values: Values<'py>,
    are_logits: bool,
}

#[derive(FromPyObject)]
enum Values<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

/// Scores that can be read without the GIL.
#[derive(Clone, Copy)]
pub(crate) enum Borrowed<'a> {
    Single(Matrix<'a, f32>),
    Double(Matrix<'a, f64>),
}

impl Scores<'_> {
    pub(crate) fn borrowed(&self) -> PyResult<Borrowed<'_>> {
        Ok(match &self.values {
            Values::Single(array) => Borrowed::Single(self.matrix(array)?),
            Values::Double(array) => Borrowed::Double(self.matrix(array)?),
        })
    }

    fn matrix<'a, T: Element>(&self, array: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
        let kind = if self.are_logits {
            ScoreKind::Logits
        } else {
            ScoreKind::Probabilities
        };
        Ok(Matrix {
            values: array.as_slice()?,
            width: array.shape()[1],
            kind,
        })
    }
}

impl Borrowed<'_> {
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Single(matrix) => matrix.width,
            Self::Double(matrix) => matrix.width,
        }
    }

    pub(crate) fn predictions(self) -> PyResult<Vec<Prediction>> {
        match self {
            Self::Single(matrix) => matrix.predictions(),
            Self::Double(matrix) => matrix.predictions(),
        }
        .map_err(refusal)
    }
}
