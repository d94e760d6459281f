//! A visitor's prediction files, as the worker has read them.

use candor_bundle::method::Method;
use candor_calibration::probability::{Answer, Fraction};
use serde::{Deserialize, Serialize};

/// Several models' answers to the same rows, which are in a random order.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadFiles {
    pub classes: Vec<String>,
    pub labels: Vec<usize>,
    /// Each file's name and answers, in the order in which a cascade first asks them. There is at least one.
    pub files: Vec<(String, Answers)>,
    /// The first file's answers after each calibrator.
    pub calibrated: Vec<(Method, Answers)>,
    pub logits: Option<Logits>,
    pub positive: Option<Positive>,
    /// What may be mixed up in the files, and how they were understood.
    pub notes: Vec<String>,
}

/// The first file's probability of one of two classes. The worker draws it, so that the page stays small.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Positive {
    pub title: String,
    /// As it is, and then corrected, unless the file is too long for that.
    pub charts: Vec<ClassChart>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassChart {
    pub method: String,
    pub svg: String,
    pub verdict: String,
}

/// Why files cannot be shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub cause: String,
    /// The two classes, if the visitor can settle it by saying which one a column is for.
    pub choices: Vec<String>,
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self {
            cause,
            choices: Vec::new(),
        }
    }
}

/// As two columns, since a browser is slow to pass on an object for each row.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answers(Vec<usize>, Vec<Fraction>);

/// The first file's, row after row.
#[derive(Debug, Serialize, Deserialize)]
pub struct Logits {
    pub classes: usize,
    /// In little-endian f32.
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
}

impl FromIterator<Answer> for Answers {
    fn from_iter<T: IntoIterator<Item = Answer>>(answers: T) -> Self {
        let (classes, confidences) = answers
            .into_iter()
            .map(|answer| (answer.class, answer.confidence))
            .unzip();
        Self(classes, confidences)
    }
}

impl From<Answers> for Vec<Answer> {
    fn from(Answers(classes, confidences): Answers) -> Self {
        let answer = |(class, confidence)| Answer { class, confidence };
        classes.into_iter().zip(confidences).map(answer).collect()
    }
}
