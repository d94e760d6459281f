//! Each calibrator in ONNX's operators. A test runs these beside the calibrators themselves.

use candor_onnx::{Element, Operator, Value};

use super::assessor::{Assessor, Limits, ROOM_UNDER_CAP};
use super::ensemble_temperature::EnsembleTemperature;
use super::knots::Knots;
use super::logistic::{self, MARGIN};
use super::parameterised_temperature::{INPUT_UNIT, INPUTS, MOST_BEHIND, ParameterisedTemperature};
use super::platt::Platt;
use super::support::Support;
use super::{Fitted, temperature};
use crate::graph::{Predictions, logarithms};
use crate::probability::Fraction;

impl Fitted {
    /// The twin of [`Self::apply`], for a batch of logits of so many classes.
    #[doc(hidden)]
    pub fn graph(&self, logits: &Value, classes: usize) -> Predictions {
        let raw = &Predictions::of_logits(logits, classes);
        match self {
            Self::Temperature(temperature) => raw.rescaled(&(logits / temperature.get())),
            Self::EnsembleTemperature(mix) => mix.graph(raw),
            Self::ParameterisedTemperature(network) => network.graph(raw),
            Self::Platt(curve) => raw.with_confidence(curve.graph(raw)),
            Self::Histogram(bins) => raw.with_confidence(bins.0.step_graph(raw)),
            Self::Isotonic(curve) => raw.with_confidence(curve.0.line_graph(raw)),
            Self::Assessor(assessor) => assessor.graph(raw),
        }
    }
}

impl EnsembleTemperature {
    fn graph(&self, raw: &Predictions) -> Predictions {
        let [scaled_weight, raw_weight, uniform] = self.weights(raw.classes);
        let scaled = (&raw.logits / self.temperature.get()).softmax();
        raw.rescaled(&logarithms(
            &(scaled * scaled_weight + &raw.probabilities * raw_weight + uniform),
        ))
    }
}

impl ParameterisedTemperature {
    fn graph(&self, raw: &Predictions) -> Predictions {
        let (known, start) = (raw.classes.min(INPUTS), self.temperature.get());
        let [sorted, _] =
            Operator::new("TopK").all_of(&[&raw.logits, &Value::list(&[known as i64])]);
        let inputs = ((raw.logits.largest(1) - sorted) / start).min(MOST_BEHIND) / INPUT_UNIT;
        let first = layer(&inputs, known, &self.network.first).relu();
        let second = layer(&first, self.network.first.len(), &self.network.second).relu();
        let output = layer(&second, self.network.second.len(), &[self.network.last]);
        raw.rescaled(
            &(&raw.logits
                / (output.exp() * start).clamp(temperature::LOWEST, temperature::HIGHEST)),
        )
    }
}

/// Each unit ends with its bias. Inputs past `width` are 0.
fn layer<const N: usize>(inputs: &Value, width: usize, units: &[[f64; N]]) -> Value {
    let of_input = |input: usize| units.iter().map(move |unit| unit[input] as f32);
    let weights = Vec::from_iter((0..width).flat_map(of_input));
    inputs.matmul(Value::constant(&[width, units.len()], &weights))
        + Value::list(&Vec::from_iter(of_input(N - 1)))
}

impl Platt {
    fn graph(&self, given: &Predictions) -> Value {
        let fitted = predict(&self.weights, &[log_odds(given)]);
        match self.support {
            Some(support) => support.limit_graph(given, &fitted),
            None => fitted,
        }
    }
}

impl Assessor {
    fn graph(&self, raw: &Predictions) -> Predictions {
        let scaled = raw.rescaled(&(&raw.logits / self.temperature.get()));
        let (first, shares) = (&scaled.confidence, scaled.shares());
        // Format 1 read the runner-up and the entropy from the probabilities themselves.
        let (runner_up, parts) = match self.limits {
            Some(_) => (shares.largest(1), &shares),
            None => (shares.largest(1) * &scaled.doubt, &scaled.probabilities),
        };
        let entropy = (parts * logarithms(parts)).sum(1) * -1.0;
        let fitted = predict(
            &self.weights,
            &[
                log_odds(&scaled),
                first.clone(),
                first * first,
                runner_up,
                entropy,
            ],
        );
        scaled.with_confidence(match self.limits {
            Some(Limits { support, cap }) => {
                let confidence = support.fall_back_graph(&scaled, &fitted);
                confidence.min(
                    Value::from(cap.get())
                        - confidence.complement() * (ROOM_UNDER_CAP / (1.0 + ROOM_UNDER_CAP)),
                )
            }
            None => fitted,
        })
    }
}

impl Support {
    fn fall_back_graph(self, given: &Predictions, fitted: &Value) -> Value {
        let before = &given.confidence;
        let fitted = self
            .floor_graph(given, fitted)
            .min(before.max(self.highest_output.get()));
        let kept = (log_odds(given) - logistic::log_odds(self.familiar_from.get()))
            .exp()
            .min(1.0);
        fitted.min(before + kept * (&fitted - before))
    }

    fn limit_graph(self, given: &Predictions, fitted: &Value) -> Value {
        let fitted = self.floor_graph(given, fitted);
        let ceiling = (log_odds(given) * 2.0).sigmoid().max(&given.confidence);
        given
            .doubt
            .exceeds(1.0 - self.familiar_from.get())
            .select(fitted.min(ceiling), &fitted)
    }

    fn floor_graph(self, given: &Predictions, fitted: &Value) -> Value {
        fitted.max(given.confidence.min(self.lowest_output.get()))
    }
}

impl Knots {
    fn step_graph(&self, given: &Predictions) -> Value {
        self.at_next(given, |_, (_, accuracy)| accuracy.get())
    }

    fn line_graph(&self, given: &Predictions) -> Value {
        let short = given.doubt.clone() - self.at_next(given, |_, (end, _)| 1.0 - end.get());
        let slope = self.at_next(given, |(start, from), (end, to)| {
            (to.get() - from.get()) / (end.get() - start.get()).max(f64::EPSILON)
        });
        (self.step_graph(given) - short.relu() * slope)
            .max(self.at_next(given, |(_, from), _| from.get()))
    }

    /// For each image, what `entry` makes of the knot before the next one, and the next one. The first knot is its own predecessor.
    fn at_next(
        &self,
        given: &Predictions,
        entry: fn((Fraction, Fraction), (Fraction, Fraction)) -> f64,
    ) -> Value {
        let doubts = Vec::from_iter(self.0.iter().map(|(knot, _)| (1.0 - knot.get()) as f32));
        let below = Value::list(&doubts)
            .exceeds(&given.doubt)
            .select(1.0, 0.0)
            .sum(1);
        let next = below.min((doubts.len() - 1) as f64).cast(Element::I64);
        let entries = (0..doubts.len())
            .map(|knot| entry(self.0[knot.saturating_sub(1)], self.0[knot]) as f32);
        Value::list(&Vec::from_iter(entries)).gather(&next)
    }
}

fn log_odds(given: &Predictions) -> Value {
    given.confidence.max(MARGIN).ln() - given.doubt.max(MARGIN).ln()
}

/// The first weight is the intercept.
fn predict(weights: &[f64], features: &[Value]) -> Value {
    let terms = features.iter().zip(&weights[1..]);
    terms
        .fold(Value::from(weights[0]), |sum, (feature, &weight)| {
            sum + feature * weight
        })
        .sigmoid()
}
