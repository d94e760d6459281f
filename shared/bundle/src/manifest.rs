//! A bundle's `manifest.json`, which describes the model and lists the other files.

mod checks;

use std::collections::BTreeMap;

use candor_calibration::probability::Fraction;
use candor_images::decode::Levels;
use candor_images::sheets::Sheets;
use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::format::{FORMAT_VERSION, VERSION_WITH_CLASS_TARGETS, VERSION_WITH_SHORTCUT};
use crate::integrity::{self, BundleError, Checksum};
use crate::method::Method;
use crate::outputs::Outputs;
use crate::postprocessing::{Acceptance, Calibration, DecisionRule, Postprocessor};
pub(crate) use checks::check_range;

/// A model in today's format. [`Manifest::from_json`] migrates an earlier format to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    format_version: u32,
    pub dataset: DatasetCredit,
    /// The classes' names, in the order of the logits.
    pub classes: Vec<String>,
    /// How the values of a 16-bit image are read.
    pub levels: Levels,
    #[serde(flatten)]
    pub architecture: Architecture,
    pub decision: DecisionRule,
    /// The method that answers unless the user asks for another.
    pub recommended_method: Method,
    /// How many parameters each method uses, the encoder's among them.
    pub parameters: BTreeMap<Method, usize>,
    /// Set if the networks learned from the test images too. The test answers then come from so many folds' networks.
    pub folds: Option<usize>,
    pub examples: Vec<Example>,
    pub sheets: Option<Sheets>,
    /// Every other file of the bundle.
    pub files: BTreeMap<String, Checksum>,
    pub seed: u64,
    /// The settings that trained this bundle, for the record.
    pub recipe: serde_json::Value,
    /// What the networks give for `Preprocessing::reference_input`.
    pub reference_output: Outputs,
}

/// The data set that a model was trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatasetCredit {
    pub name: String,
    /// Who made the data, where that is known.
    pub credit: Option<String>,
}

/// A test image that the page offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub file: String,
    pub label: String,
}

impl Manifest {
    /// A manifest that recommends the assessor, and lists no files yet.
    pub fn new(
        dataset: DatasetCredit,
        classes: Vec<String>,
        architecture: Architecture,
        decision: DecisionRule,
        reference_output: Outputs,
    ) -> Self {
        let shortcut = (architecture.metamodels.as_ref()).and_then(|part| part.shortcut);
        Self {
            format_version: match (shortcut, &decision.first.class_targets) {
                (Some(_), _) => VERSION_WITH_SHORTCUT,
                (None, Some(_)) => VERSION_WITH_CLASS_TARGETS,
                (None, None) => FORMAT_VERSION,
            },
            dataset,
            classes,
            levels: Levels::OwnRange,
            architecture,
            decision,
            recommended_method: Method::ASSESSOR,
            parameters: BTreeMap::new(),
            folds: None,
            examples: Vec::new(),
            sheets: None,
            files: BTreeMap::new(),
            seed: 0,
            recipe: serde_json::Value::Null,
            reference_output,
        }
    }

    /// The methods that it can answer by, in the order in which tables list them.
    pub fn methods(&self) -> Vec<Method> {
        self.architecture.methods()
    }

    /// What turns this model's outputs into answers and decisions.
    pub fn postprocessor(&self) -> Postprocessor<'_> {
        Postprocessor::new(&self.architecture.members, &self.decision)
    }

    /// What applies to the answers of the recommended method.
    pub fn acceptance(&self) -> &Acceptance {
        self.decision.of(self.recommended_method)
    }

    /// The highest error that its accepted answers may have, or that it was trained for.
    pub fn target_error(&self) -> Fraction {
        /// For a model that states no target of its own.
        const USUAL_TARGET: f64 = 0.05;
        let own = self.acceptance().abstention.map(|rule| rule.target_error);
        let of_recipe = self.recipe["target_error"].as_f64();
        own.unwrap_or(Fraction::clamped(of_recipe.unwrap_or(USUAL_TARGET)))
    }

    /// Whether validation labels have fitted any part of `method`, beyond stopping its training.
    pub fn fits_on_validation(&self, method: Method) -> bool {
        // Where there were no validation images, a shortcut stays at 1.
        let shortcut = (self.architecture.metamodels.as_ref()).and_then(|part| part.shortcut);
        let is_scaled =
            matches!(method, Method::Metamodel(_)) && shortcut.is_some_and(|share| share != 1.0);
        is_scaled || method.fits_on_validation() || self.decision.others.contains_key(&method)
    }

    /// What users must be told of an assessor from format 1 that can rank a doubtful answer above a clear one.
    pub fn assessor_warning(&self) -> Option<&'static str> {
        let mut calibrators = self.calibration().calibrators.iter();
        calibrators.any(|fitted| fitted.misranks(self.classes.len())).then_some(
            "This model's assessor was fitted by an earlier Candor. It can give a doubtful answer as high a confidence as a clear one, or higher, and accept it. Train the model again to mend that.",
        )
    }

    /// Whether it lists all of its weights. A bundle without them still shows its test answers.
    pub fn has_weights(&self) -> bool {
        let mut files = self.architecture.weight_files().into_iter();
        files.all(|file| self.files.contains_key(file))
    }

    /// Checks a file's contents against the size and hash that are recorded for it.
    pub fn verify(&self, file: &str, contents: &[u8]) -> Result<(), BundleError> {
        integrity::verify(self.files.get(file), file, contents)
    }

    pub(crate) fn calibration(&self) -> &Calibration {
        let calibration = self.architecture.members[0].calibration.as_ref();
        calibration.expect("a manifest's first member is calibrated")
    }
}
