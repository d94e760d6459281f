//! Several methods' answers to the same labelled images, from a bundle or from a visitor's files.

mod files;

use candor_bundle::architecture::Architecture;
use candor_bundle::format::LOGITS_FILE;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::cascade::{Cascade, Members, Opinion, Score};
use candor_calibration::metrics::{BinCount, FEW_TO_JUDGE};
use candor_calibration::probability::Answer;
use candor_report::chart::ARITHMETIC;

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
    /// That one too, unless it needs a costly later member. It is for running many images.
    pub quick: usize,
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
    pub members: Members,
    /// Set if they are independent, and their costs were counted. These answers have no confidence for strange images.
    pub routed: Option<Members>,
    pub rules: Cascade,
    /// Whether those rules were chosen on these very answers, as in cross-validation.
    pub is_flattered: bool,
    /// Whether they are a visitor's files, which can be asked in any order.
    pub is_of_files: bool,
}

impl Chain {
    fn of_bundle(
        Manifest {
            architecture,
            decision,
            folds,
            ..
        }: &Manifest,
        test_answers: &TestPredictions,
    ) -> Self {
        let members = |answers| Members {
            answers,
            labels: test_answers.labels().to_vec(),
            costs: architecture.costs(),
        };
        let routed = || {
            test_answers
                .opinions()
                .iter()
                .map(|image| Opinion::for_routing(image))
                .collect()
        };
        Self {
            names: (0..architecture.members.len())
                .map(|member| architecture.member_name(member))
                .collect(),
            description: Self::in_words(architecture).to_owned(),
            members: members(test_answers.member_answers()),
            routed: architecture
                .has_independent_members()
                .then(|| members(routed())),
            rules: decision.cascade.clone(),
            is_of_files: false,
            is_flattered: folds.is_some() && architecture.has_independent_members(),
        }
    }

    fn in_words(architecture: &Architecture) -> &'static str {
        match architecture.members.len() {
            1 => "This model has only one member.",
            _ if architecture.has_independent_members() => {
                "Each member is a network of its own. It passes on what it doubts, or finds strange."
            }
            _ => "The later members were trained on the images that the earlier ones found hard.",
        }
    }

    /// The answers that decide each image's way under this score. The paper's would take no confidence for no doubt.
    pub(crate) fn for_routing(&self, score: Score) -> &Members {
        let routed = self.routed.as_ref().filter(|_| score == Score::OneMinusP);
        routed.unwrap_or(&self.members)
    }

    /// What its costs count.
    pub fn cost_title(&self) -> &'static str {
        self.routed
            .as_ref()
            .map_or("Members asked for each image", |_| ARITHMETIC)
    }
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
            let labels = match manifest.fits_on_validation(method) {
                true => " The correction was learned from other images.",
                false => "",
            };
            let title = match method {
                Method::Member(number) => format!(
                    "{} alone",
                    manifest.architecture.member_name(number.get() - 1)
                ),
                _ => method.title(),
            };
            Recorded {
                id: method.to_string(),
                title,
                description: format!("{}{labels}", method.description()),
                parameters: manifest.parameters.get(&method).copied(),
                answers: test_answers.answers_of(method, rules),
            }
        };
        let has_logits = manifest.files.contains_key(LOGITS_FILE);
        let position = |wanted| {
            methods
                .iter()
                .position(|&method| method == wanted)
                .unwrap_or(0)
        };
        let is_costly = manifest
            .postprocessor()
            .has_own_judge(manifest.recommended_method);
        Self {
            dataset: manifest.dataset.name.clone(),
            classes: manifest.classes.clone(),
            labels: test_answers.labels().to_vec(),
            methods: methods.iter().map(recorded).collect(),
            recommended: position(manifest.recommended_method),
            quick: position(if is_costly {
                Method::ASSESSOR
            } else {
                manifest.recommended_method
            }),
            chain: Some(Chain::of_bundle(manifest, test_answers)),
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

    /// The method to set beside the first. It reads the same network, so the two differ only in calibration.
    pub(crate) fn rival(&self) -> usize {
        self.quick.max(1).min(self.methods.len() - 1)
    }
}
