//! Every method's answers on the test images: all that live figures need.

mod logits;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::format::TEST_ANSWERS_FILE;
use crate::integrity::BundleError;
use crate::manifest::Manifest;
use crate::method::Method;
use crate::outputs::Outputs;
use crate::postprocessing::Postprocessor;
use candor_calibration::cascade::Cascade;
use candor_calibration::metrics::RowError;
use candor_calibration::probability::{Answer, Fraction};
pub use logits::{LogitTable, ProbabilityTable, TestLogits};

/// An answer as a pair, which halves the file.
type Stored = (usize, Fraction);

/// Each method's class and confidence for each test image, and the images' true classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestPredictions {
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

impl TestPredictions {
    /// The answers of `methods` to some images. `labels` holds each image's true class.
    pub fn of_outputs(
        images: &[Outputs],
        labels: &[usize],
        methods: &[Method],
        postprocessor: Postprocessor,
    ) -> Result<Self, RowError> {
        RowError::check_shape(images.len(), labels.len())?;
        let outputs = || images.iter();
        let answers = |method| {
            outputs()
                .map(|o| store(postprocessor.answer(o, method)))
                .collect()
        };
        let members = |o: &Outputs| o.member_answers().into_iter().map(store).collect();
        let fixed = methods.iter().filter(|&&method| method != Method::Cascade);
        Ok(Self {
            labels: labels.to_vec(),
            methods: fixed.map(|&method| (method, answers(method))).collect(),
            members: outputs().map(members).collect(),
        })
    }

    /// Reads a bundle's test answers, and checks that they fit its manifest.
    pub fn from_file(bytes: &[u8], manifest: &Manifest) -> Result<Self, BundleError> {
        let stored: Self = serde_json::from_slice(bytes)
            .map_err(|cause| BundleError::damaged(TEST_ANSWERS_FILE, cause))?;
        let images = stored.labels.len();
        let is_complete = |method: &Method| match method {
            Method::Cascade => stored.members.len() == images,
            _ => stored.methods.get(method).map(Vec::len) == Some(images),
        };
        let members = manifest.architecture.members.len();
        let answers = stored.methods.values().chain(&stored.members).flatten();
        let mut classes = answers.map(|(class, _)| class).chain(&stored.labels);
        let fits = images > 0
            && classes.all(|&class| class < manifest.classes.len())
            && manifest.sheets.iter().all(|all| all.pictures <= images)
            && manifest.methods().iter().all(is_complete)
            && stored.members.iter().all(|row| row.len() == members);
        fits.then_some(stored)
            .ok_or_else(|| Self::mismatch(TEST_ANSWERS_FILE))
    }

    /// Confidences keep six decimals. All of them would double what a visitor waits for.
    pub(crate) fn into_json(mut self) -> Vec<u8> {
        let all = self.methods.values_mut().chain(&mut self.members);
        for (_, confidence) in all.flatten() {
            // Rounded up to 1, it would pass a threshold that allows no doubt.
            let most = if confidence.get() < 1.0 {
                0.999999
            } else {
                1.0
            };
            *confidence = Fraction::clamped(((confidence.get() * 1e6).round() / 1e6).min(most));
        }
        serde_json::to_vec(&self).expect("its keys are text")
    }

    /// Adds other images, which the same methods answered.
    pub fn append(&mut self, mut other: Self) {
        self.labels.append(&mut other.labels);
        self.members.append(&mut other.members);
        for (method, answers) in other.methods {
            self.methods.entry(method).or_default().extend(answers);
        }
    }

    fn mismatch(file: &str) -> BundleError {
        BundleError::damaged(file, "it does not match the manifest")
    }

    /// A copy that holds the images at these positions, in this order.
    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        fn pick<T: Clone>(rows: &[T], order: &[usize]) -> Vec<T> {
            order.iter().map(|&row| rows[row].clone()).collect()
        }
        let methods = self.methods.iter();
        Self {
            labels: pick(&self.labels, order),
            methods: methods
                .map(|(&method, rows)| (method, pick(rows, order)))
                .collect(),
            members: pick(&self.members, order),
        }
    }

    /// Each image's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The answers of `method`, which must be one of this run's.
    pub fn answers(&self, method: Method, cascade: &Cascade) -> Vec<Answer> {
        let route = |members: &Vec<Stored>| cascade.answer(&restore(members));
        match method {
            Method::Cascade => self.members.iter().map(route).collect(),
            _ => restore(&self.methods[&method]),
        }
    }

    /// For each image, the answer of each of the cascade's members.
    pub fn member_answers(&self) -> Vec<Vec<Answer>> {
        self.members.iter().map(|row| restore(row)).collect()
    }
}
