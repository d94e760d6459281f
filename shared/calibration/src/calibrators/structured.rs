//! Scaling with parameters for each class: structured matrix and vector scaling (Berta et al. 2026), and vector scaling (Guo et al. 2017).
//!
//! x is the logarithm of the temperature-scaled probabilities, and the result is softmax((I + diag(v) + M) x + b), with M zero on its diagonal.
//! For k classes and n rows, the fit minimises the mean log loss + (k / n)(‖b‖² + ‖v‖²) + (k (k − 1) / n) ‖M‖².
//! Only the matrix methods have an M. Plain vector scaling has 1 / 2n in place of k / n, which only keeps a class with no rows finite.

mod lbfgs;
mod objective;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::Temperature;
use super::kind::Training;
use super::parameterised_temperature::ParameterisedTemperature;
use crate::exponential::{exp_of_gap, fours};
use crate::parallel::in_parts;
use crate::probability::{Fraction, Logits, Probabilities};
use objective::Objective;

/// A kind of scaling with parameters for each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Structure {
    Vector,
    Svs,
    Sms,
    /// Structured matrix scaling, after a temperature for each row.
    PtsSms,
}

impl Structure {
    pub const ALL: [Self; 4] = [Self::Vector, Self::Svs, Self::Sms, Self::PtsSms];

    /// Its name in files and flags, and its name for people.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::Vector => ["vector", "Vector scaling"],
            Self::Svs => ["svs", "Structured vector scaling"],
            Self::Sms => ["sms", "Structured matrix scaling"],
            Self::PtsSms => ["pts-sms", "Parameterised temperature, then matrix scaling"],
        }
    }

    pub(super) fn has_matrix(self) -> bool {
        matches!(self, Self::Sms | Self::PtsSms)
    }
}

/// What scales the logits first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Start {
    Temperature(Temperature),
    Pts(ParameterisedTemperature),
}

/// A fitted scaling.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Structured {
    pub(super) structure: Structure,
    start: Start,
    /// The weight of the uniform distribution in the scaled probabilities, which keeps their logarithms small.
    uniform_weight: Fraction,
    /// b, v, and then any M, row by row.
    parameters: Vec<f32>,
}

impl Structured {
    pub(super) fn fit(structure: Structure, start: Start, training: &Training) -> Self {
        let (rows, classes) = (training.logits.len(), training.logits[0].0.values().len());
        let (n, k) = (rows as f64, classes as f64);
        let (uniform_weight, penalty) = match structure {
            Structure::Vector => (0.0, 0.5 / n),
            _ => (1.0 / (n + 1.0), k / n),
        };
        let mut fitted = Self {
            structure,
            start,
            uniform_weight: Fraction::clamped(uniform_weight),
            parameters: Vec::new(),
        };
        let inputs = in_parts(rows, classes, |part| {
            Vec::from_iter(
                training.logits[part]
                    .iter()
                    .map(|(logits, _)| fitted.inputs(logits)),
            )
            .concat()
        })
        .concat();
        let objective = Objective {
            inputs: ArrayView2::from_shape((rows, classes), &inputs)
                .expect("every row has as many classes"),
            labels: &Vec::from_iter(training.logits.iter().map(|&(_, label)| label)),
            penalty,
            matrix_penalty: structure.has_matrix().then_some(k * (k - 1.0) / n),
        };
        let best = lbfgs::minimise(
            |parameters| objective.value_and_gradient(parameters),
            &objective.curvature_at_zero(),
        );
        fitted.parameters = best.into_iter().map(|value| value as f32).collect();
        fitted
    }

    pub(super) fn is_for(&self, classes: usize) -> bool {
        self.parameters.len()
            == classes
                * (2 + if self.structure.has_matrix() {
                    classes
                } else {
                    0
                })
    }

    pub(super) fn temperature(&self) -> Option<Temperature> {
        match self.start {
            Start::Temperature(temperature) => Some(temperature),
            Start::Pts(_) => None,
        }
    }

    fn inputs(&self, logits: &Logits) -> Vec<f32> {
        let temperature = match &self.start {
            Start::Temperature(temperature) => *temperature,
            Start::Pts(network) => network.temperature_for(logits),
        };
        let (largest, inverse) = (logits.largest() as f32, temperature.get().recip() as f32);
        let weights = Vec::from_iter(
            fours(logits.values()).map(|four| exp_of_gap((four - largest) * inverse)),
        );
        let (uniform, classes) = (self.uniform_weight.get() as f32, logits.values().len());
        let scale = (1.0 - uniform) / weights.iter().sum::<f32x4>().reduce_add();
        let inputs = Vec::from_iter(
            weights
                .into_iter()
                .map(|four| (four * scale + uniform / classes as f32).ln().to_array()),
        );
        inputs.as_flattened()[..classes].to_vec()
    }

    /// It must be for so many classes. Only parameters that no fit gives can overflow, and leave nothing.
    pub(super) fn apply(&self, logits: &Logits) -> Option<Probabilities> {
        let inputs = self.inputs(logits);
        let (biases, rest) = self.parameters.split_at(inputs.len());
        let (diagonal, matrix) = rest.split_at(inputs.len());
        let mut outputs = Vec::from_iter(
            (0..inputs.len()).map(|class| biases[class] + (1.0 + diagonal[class]) * inputs[class]),
        );
        for (output, weights) in outputs.iter_mut().zip(matrix.chunks(inputs.len())) {
            *output += ndarray::aview1(weights).dot(&ndarray::aview1(&inputs));
        }
        Some(Logits::try_from(outputs).ok()?.softmax())
    }
}
