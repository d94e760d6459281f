//! Several methods' answers to the same labelled images, from a bundle or from a visitor's files.

mod files;

use candor_bundle::format::LOGITS_FILE;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::cascade::{Cascade, Members};
use candor_calibration::metrics::{BinCount, FEW_TO_JUDGE};
use candor_calibration::probability::Answer;

pub use files::Opened;

/// The images are in a random order, so any first few are a fair sample. There is at least one, and one method.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub dataset: String,
    pub classes: Vec<String>,
    pub labels: Vec<usize>,
    /// The first is the model as it is.
    pub methods: Vec<Recorded>,
    pub recommended: usize,
    pub chain: Option<Chain>,
    /// Whether the first method's logits can be had.
    pub has_logits: bool,
    /// How many heads' logits can be had.
    pub heads: usize,
    /// How many of the first images have a picture.
    pub pictures: usize,
    pub examples: usize,
    /// What its diagrams start with.
    pub bins: BinCount,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recorded {
    /// Its name in an address.
    pub id: String,
    pub title: String,
    pub description: String,
    pub parameters: Option<usize>,
    pub answers: Vec<Answer>,
}

/// The members of a cascade, and the rules that it starts with.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub names: Vec<String>,
    pub description: String,
    /// Each costs 1 to ask.
    pub members: Members,
    pub rules: Cascade,
}

/// A few dozen answers would leave most of the usual bins nearly empty.
pub fn taught_bins(answers: usize) -> BinCount {
    let few = BinCount::try_from(5)
        .ok()
        .filter(|_| answers < FEW_TO_JUDGE);
    few.unwrap_or_default()
}

impl Record {
    /// Its methods are the manifest's, in the same order.
    pub fn of_bundle(manifest: &Manifest, test_answers: &TestPredictions) -> Self {
        let (methods, rules) = (manifest.methods(), &manifest.decision.cascade);
        let recorded = |&method: &Method| {
            let labels = match method.fits_on_validation() {
                true => " It is fitted on validation labels.",
                false => "",
            };
            Recorded {
                id: method.to_string(),
                title: method.title(),
                description: format!("{}{labels}", method.description()),
                parameters: manifest.parameters.get(&method).copied(),
                answers: test_answers.answers(method, rules),
            }
        };
        let members = rules.thresholds.len();
        let has_logits = manifest.files.contains_key(LOGITS_FILE);
        let recommended = methods
            .iter()
            .position(|&method| method == manifest.recommended_method);
        Self {
            dataset: manifest.dataset.name.clone(),
            classes: manifest.classes.clone(),
            labels: test_answers.labels().to_vec(),
            methods: methods.iter().map(recorded).collect(),
            recommended: recommended.unwrap_or(0),
            chain: Some(Chain {
                names: (1..=members)
                    .map(|number| format!("Member {number}"))
                    .collect(),
                description: manifest.architecture.describe_members(),
                members: Members {
                    answers: test_answers.member_answers(),
                    labels: test_answers.labels().to_vec(),
                    costs: vec![1.0; members],
                },
                rules: rules.clone(),
            }),
            has_logits,
            heads: if has_logits {
                manifest.architecture.head_count()
            } else {
                0
            },
            pictures: manifest.sheets.as_ref().map_or(0, |sheets| sheets.pictures),
            examples: manifest.examples.len(),
            bins: match manifest.folds {
                Some(_) => taught_bins(test_answers.labels().len()),
                None => BinCount::default(),
            },
        }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.methods.iter().position(|method| method.id == id)
    }

    /// The method to set beside the first.
    pub(crate) fn rival(&self) -> usize {
        self.recommended.max(1).min(self.methods.len() - 1)
    }
}
