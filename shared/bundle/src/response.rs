//! What a model says of one image, as `predict --json` and the JavaScript module give it.

use candor_calibration::abstention::Basis;
use candor_calibration::conformal::SetRule;
use candor_calibration::probability::Fraction;
use serde::{Serialize, Serializer};

use crate::manifest::Manifest;
use crate::method::Method;
use crate::outputs::Outputs;

/// How a model is asked.
#[derive(Clone, Copy)]
pub struct Question {
    pub method: Method,
    /// Without a rule, a response has no conformal set.
    pub sets: Option<SetRule>,
    pub wants_probabilities: bool,
    /// The user's own threshold on the method's confidence, in place of the model's. It has no bound.
    pub threshold: Option<Fraction>,
}

/// One image's answer. Programs read these fields by name.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Response<'a> {
    pub file: &'a str,
    pub label: &'a str,
    /// The label's position among the classes.
    #[serde(skip)]
    pub class: usize,
    pub confidence: Fraction,
    pub decision: Decision,
    /// Set if the answer was accepted on a threshold that is only an estimate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    /// Set if the user's own threshold decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Fraction>,
    pub method: Method,
    pub set: Option<Vec<&'a str>>,
    pub none_of_these: bool,
    pub novelty: f32,
    /// Set if the method is the cascade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members_asked: Option<usize>,
    /// Each class with its probability, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub probabilities: Vec<(&'a str, f64)>,
}

/// Whether an answer may stand without a person's review.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Decision {
    Accepted,
    Review,
}

impl From<Decision> for &str {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Accepted => "accepted",
            Decision::Review => "review",
        }
    }
}

fn as_map<S: Serializer>(pairs: &[(&str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// A name that is none of a model's methods.
#[derive(Debug, thiserror::Error)]
#[error("this model has no method `{name}`; it has {known}")]
pub struct NoSuchMethod {
    name: String,
    known: String,
}

impl Manifest {
    /// The method of this name, or with no name the recommended one.
    pub fn method_named(&self, name: Option<&str>) -> Result<Method, NoSuchMethod> {
        let (Some(name), methods) = (name, self.methods()) else {
            return Ok(self.recommended_method);
        };
        let found = name.parse().ok().filter(|method| methods.contains(method));
        found.ok_or_else(|| NoSuchMethod {
            name: name.to_owned(),
            known: Vec::from_iter(methods.iter().map(Method::to_string)).join(", "),
        })
    }

    /// # Panics
    /// If `outputs` lack a part that the question's method needs.
    pub fn respond<'a>(
        &'a self,
        question: Question,
        file: &'a str,
        outputs: &Outputs,
    ) -> Response<'a> {
        let (postprocessor, method) = (self.postprocessor(), question.method);
        let name = |class: usize| self.classes[class].as_str();
        let (answer, none_of_these) = (
            postprocessor.answer(outputs, method),
            postprocessor.is_none_of_these(outputs, method),
        );
        let is_accepted = match question.threshold {
            Some(threshold) => answer.confidence >= threshold && !none_of_these,
            None => postprocessor.accepts(outputs, method),
        };
        let is_an_estimate = question.threshold.is_none()
            && self.decision.of(method).basis == Basis::CrossValidation;
        let mut probabilities = Vec::new();
        if question.wants_probabilities {
            let all = postprocessor.distribution(outputs, method);
            probabilities.extend(
                self.classes
                    .iter()
                    .map(String::as_str)
                    .zip(all.values().iter().copied()),
            );
        }
        let set = |rule: SetRule| rule.set(&postprocessor.scaled(outputs, method));
        Response {
            file,
            label: name(answer.class),
            class: answer.class,
            confidence: answer.confidence,
            decision: match is_accepted {
                true => Decision::Accepted,
                false => Decision::Review,
            },
            estimated: is_accepted && is_an_estimate,
            threshold: question.threshold,
            method,
            set: question
                .sets
                .map(|rule| set(rule).into_iter().map(name).collect()),
            none_of_these,
            novelty: postprocessor.novelty(outputs, method),
            members_asked: (method == Method::Cascade)
                .then(|| postprocessor.members_asked(outputs)),
            probabilities,
        }
    }
}
