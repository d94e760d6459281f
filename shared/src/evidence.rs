//! Every method's answers on the test images: all that live figures need.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cascade::Cascade;
use crate::manifest::{BundleError, EVIDENCE_FILE, Manifest};
use crate::method::Method;
use crate::metrics::{BinCount, Reliability, RowError};
use crate::outputs::{Outputs, Rules};
use crate::probability::{Answer, Fraction};

/// An answer as a pair, which halves the file.
type Stored = (usize, Fraction);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    labels: Vec<usize>,
    /// For each method but the cascade, its answer for each image.
    methods: BTreeMap<Method, Vec<Stored>>,
    /// For each image, each member's answer, so that the cascade can be rerouted.
    members: Vec<Vec<Stored>>,
}

fn store(answer: Answer) -> Stored {
    (answer.class, answer.confidence)
}

fn restore(stored: &[Stored]) -> Vec<Answer> {
    let answer = |&(class, confidence)| Answer { class, confidence };
    stored.iter().map(answer).collect()
}

impl Evidence {
    /// `labels` holds each image's true class.
    pub fn new(
        images: &[Outputs],
        labels: &[usize],
        methods: &[Method],
        rules: &Rules,
    ) -> Result<Self, RowError> {
        RowError::check_shape(images.len(), labels.len())?;
        let outputs = || images.iter();
        let answers = |method| outputs().map(|o| store(o.answer(method, rules))).collect();
        let members = |o: &Outputs| o.member_answers().into_iter().map(store).collect();
        let fixed = methods.iter().filter(|&&method| method != Method::Cascade);
        Ok(Self {
            labels: labels.to_vec(),
            methods: fixed.map(|&method| (method, answers(method))).collect(),
            members: outputs().map(members).collect(),
        })
    }

    /// Reads a bundle's test answers, and checks that they fit its manifest.
    pub fn from_json(bytes: &[u8], manifest: &Manifest) -> Result<Self, BundleError> {
        let evidence: Self = serde_json::from_slice(bytes)
            .map_err(|cause| BundleError::damaged(EVIDENCE_FILE, cause))?;
        let images = evidence.labels.len();
        let is_complete = |method: &Method| match method {
            Method::Cascade => evidence.members.len() == images,
            _ => evidence.methods.get(method).map(Vec::len) == Some(images),
        };
        let members = manifest.architecture.cascade_members;
        let fits = images > 0
            && manifest.methods().iter().all(is_complete)
            && evidence.members.iter().all(|row| row.len() == members);
        fits.then_some(evidence)
            .ok_or_else(|| BundleError::damaged(EVIDENCE_FILE, "it does not match the manifest"))
    }

    /// Each image's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// `method` must be one of this run's.
    pub fn answers(&self, method: Method, cascade: &Cascade) -> Vec<Answer> {
        let route = |members: &Vec<Stored>| cascade.answer(&restore(members));
        match method {
            Method::Cascade => self.members.iter().map(route).collect(),
            _ => restore(&self.methods[&method]),
        }
    }

    pub fn reliability(&self, method: Method, cascade: &Cascade, bins: BinCount) -> Reliability {
        Reliability::of_answers(&self.answers(method, cascade), &self.labels, bins)
            .expect("evidence holds at least one image")
    }

    /// How many images each member of the cascade answers.
    pub fn answered_by_member(&self, cascade: &Cascade) -> Vec<usize> {
        cascade.answered_by_member(&Vec::from_iter(self.members.iter().map(|row| restore(row))))
    }
}
