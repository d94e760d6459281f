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
use candor_calibration::cascade::{Cascade, Opinion};
use candor_calibration::metrics::RowError;
use candor_calibration::probability::{Answer, Fraction};
pub use logits::{LogitTable, ProbabilityTable, TestLogits};

/// An answer as a pair, which halves the file.
type Stored = (usize, Fraction);

/// Each method's class and confidence for each test image, and the images' true classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestPredictions {
    labels: Vec<usize>,
    /// For each method, its answer for each image. A cascade is left out where its members' answers give its own.
    methods: BTreeMap<Method, Vec<Stored>>,
    /// For each image, each member's answer, so that the cascade can be rerouted.
    members: Vec<Vec<Stored>>,
    /// For each image, the members that pass it on as strange. It is empty unless they are independent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    strange_to: Vec<Vec<usize>>,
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
        let is_calibrated = postprocessor.has_own_judge(Method::Cascade);
        let fixed = methods
            .iter()
            .filter(|&&method| method != Method::Cascade || is_calibrated);
        let opinions = Vec::from_iter(outputs().map(|image| postprocessor.opinions(image)));
        let members =
            |image: &Vec<Opinion>| image.iter().map(|member| store(member.answer)).collect();
        let strange_to = |image: &Vec<Opinion>| {
            (0..image.len())
                .filter(|&member| image[member].is_strange)
                .collect()
        };
        Ok(Self {
            labels: labels.to_vec(),
            methods: fixed.map(|&method| (method, answers(method))).collect(),
            members: opinions.iter().map(members).collect(),
            strange_to: opinions
                .iter()
                .filter(|_| is_calibrated)
                .map(strange_to)
                .collect(),
        })
    }

    /// Reads a bundle's test answers, and checks that they fit its manifest.
    pub fn from_file(bytes: &[u8], manifest: &Manifest) -> Result<Self, BundleError> {
        let stored: Self = serde_json::from_slice(bytes)
            .map_err(|cause| BundleError::damaged(TEST_ANSWERS_FILE, cause))?;
        let images = stored.labels.len();
        let is_stored =
            |method: &Method| *method == Method::Cascade || stored.methods.contains_key(method);
        let members = manifest.architecture.members.len();
        let answers = stored.methods.values().chain(&stored.members).flatten();
        let mut classes = answers.map(|(class, _)| class).chain(&stored.labels);
        let fits = images > 0
            && classes.all(|&class| class < manifest.classes.len())
            && manifest.sheets.iter().all(|all| all.pictures <= images)
            && manifest.methods().iter().all(is_stored)
            && stored
                .methods
                .values()
                .all(|answers| answers.len() == images)
            && stored.members.len() == images
            && [0, images].contains(&stored.strange_to.len())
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
        self.strange_to.append(&mut other.strange_to);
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
            order
                .iter()
                .filter_map(|&row| rows.get(row).cloned())
                .collect()
        }
        let methods = self.methods.iter();
        Self {
            labels: pick(&self.labels, order),
            methods: methods
                .map(|(&method, rows)| (method, pick(rows, order)))
                .collect(),
            members: pick(&self.members, order),
            strange_to: pick(&self.strange_to, order),
        }
    }

    /// Each image's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The answers of `method`, which must be one of this run's. `cascade` routes those of a cascade that stores none.
    pub fn answers_of(&self, method: Method, cascade: &Cascade) -> Vec<Answer> {
        match self.methods.get(&method) {
            None if method == Method::Cascade => self.rerouted(cascade),
            stored => restore(stored.expect("the run has this method")),
        }
    }

    /// For each image, the answer of the member that these rules choose.
    pub(crate) fn rerouted(&self, cascade: &Cascade) -> Vec<Answer> {
        let answer = |members: Vec<Opinion>| {
            members[cascade.route(&Opinion::for_routing(&members)).member()].answer
        };
        self.opinions().into_iter().map(answer).collect()
    }

    /// For each image, what each of the cascade's members makes of it.
    pub fn opinions(&self) -> Vec<Vec<Opinion>> {
        let of_image = |(image, answers): (usize, Vec<Answer>)| {
            let strange_to = self.strange_to.get(image).map_or(&[][..], Vec::as_slice);
            let opinion = |(member, answer)| Opinion {
                answer,
                is_strange: strange_to.contains(&member),
            };
            answers.into_iter().enumerate().map(opinion).collect()
        };
        self.member_answers()
            .into_iter()
            .enumerate()
            .map(of_image)
            .collect()
    }

    /// For each image, the answer of each of the cascade's members.
    pub fn member_answers(&self) -> Vec<Vec<Answer>> {
        self.members.iter().map(|row| restore(row)).collect()
    }
}
