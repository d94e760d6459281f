//! A bundle's `manifest.json`: what its files hold, and how to tell that they are whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::architecture::{Architecture, MAX_CLASSES};
use crate::method::Method;
use crate::outputs::Outputs;
use crate::rules::Rules;
use candor_calibration::calibrators::{Calibrator, Fitted};
use candor_images::decode::{Levels, Range};
use candor_images::preprocessing::Preprocessing;
use candor_images::sheets::Sheets;

/// What new bundles are written as. Every earlier version is read too.
pub const FORMAT_VERSION: u32 = 2;

pub const MAX_MANIFEST_BYTES: u64 = 50_000_000;

pub const MANIFEST_FILE: &str = "manifest.json";
pub const BACKBONE_FILE: &str = "backbone.safetensors";
pub const ENSEMBLE_FILE: &str = "ensemble.safetensors";
pub const TEST_ANSWERS_FILE: &str = "test-answers.json";
/// Only a model that was trained on 16-bit images has one.
pub const LEVELS_FILE: &str = "levels.json";
pub const LOGITS_FILE: &str = "test-logits.safetensors";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub dataset: DatasetCredit,
    pub classes: Vec<String>,
    pub preprocessing: Preprocessing,
    pub architecture: Architecture,
    pub rules: Rules,
    pub recommended_method: Method,
    /// How many each method uses, the backbone's among them.
    pub parameters: BTreeMap<Method, usize>,
    /// Set if the networks learned from every image. The test answers and the rules then come from so many folds' networks.
    #[serde(default)]
    pub folds: Option<usize>,
    pub examples: Vec<Example>,
    pub sheets: Option<Sheets>,
    pub files: BTreeMap<String, Checksum>,
    pub seed: u64,
    /// The settings that trained this bundle, for the record.
    pub recipe: serde_json::Value,
    /// What the networks give for `Preprocessing::reference_input`.
    pub reference_output: Outputs,
}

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    pub bytes: u64,
    pub sha256: String,
}

impl Checksum {
    pub fn of(contents: &[u8]) -> Self {
        let digest = Sha256::digest(contents);
        Self {
            bytes: contents.len() as u64,
            sha256: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    #[error("{file} is damaged: {cause}")]
    Damaged { file: String, cause: String },
    #[error(
        "{MANIFEST_FILE} has format version {0}, and this Candor reads versions 1 to {FORMAT_VERSION}; a later Candor opens every earlier format"
    )]
    Version(u32),
}

impl BundleError {
    pub fn damaged(file: &str, cause: impl Display) -> Self {
        let (file, cause) = (file.to_owned(), cause.to_string());
        Self::Damaged { file, cause }
    }
}

impl Manifest {
    pub fn from_json(bytes: &[u8]) -> Result<Self, BundleError> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let damaged = |cause| BundleError::damaged(MANIFEST_FILE, cause);
        // The version comes first, so that a newer layout is not reported as damage.
        let Versioned { format_version } = serde_json::from_slice(bytes).map_err(damaged)?;
        if !(1..=FORMAT_VERSION).contains(&format_version) {
            return Err(BundleError::Version(format_version));
        }
        let manifest: Self = serde_json::from_slice(bytes).map_err(damaged)?;
        match manifest.contradiction() {
            Some(cause) => Err(BundleError::damaged(MANIFEST_FILE, cause)),
            None => Ok(manifest),
        }
    }

    pub fn methods(&self) -> Vec<Method> {
        let mut methods = Method::all(self.architecture.heads);
        methods.retain(|&method| match method {
            Method::Calibrated(calibrator) => self.rules.has(calibrator),
            _ => true,
        });
        methods
    }

    /// What users must be told of an assessor from format 1 that can rank a doubtful answer above a clear one.
    pub fn assessor_warning(&self) -> Option<&'static str> {
        let misranks = |fitted: &Fitted| fitted.misranks(self.classes.len());
        self.rules.calibrators.iter().any(misranks).then_some(
            "This model's assessor was fitted by an earlier Candor. It can give a doubtful answer as high a confidence as a clear one, or higher, and accept it. Train the model again to mend that.",
        )
    }

    /// The scale of its 16-bit images, given the contents of its `LEVELS_FILE` if it has one.
    pub fn levels(&self, file: Option<&[u8]>) -> Result<Levels, BundleError> {
        match file.map(serde_json::from_slice) {
            Some(range) => range
                .map(Levels::Fixed)
                .map_err(|cause| BundleError::damaged(LEVELS_FILE, cause)),
            // Format 1 was trained and certified on the high byte.
            None if self.format_version == 1 => Ok(Levels::Fixed(Range::FULL)),
            None => Ok(Levels::OwnRange),
        }
    }

    /// A bundle without weights still shows its test answers.
    pub fn has_weights(&self) -> bool {
        let is_listed = |file| self.files.contains_key(file);
        is_listed(BACKBONE_FILE) && is_listed(ENSEMBLE_FILE)
    }

    /// Checks a file's contents against the size and hash recorded for it.
    pub fn verify(&self, file: &str, contents: &[u8]) -> Result<(), BundleError> {
        let found = Checksum::of(contents);
        let cause = match self.files.get(file) {
            Some(expected) if *expected == found => return Ok(()),
            Some(expected) if expected.bytes != found.bytes => {
                format!("it has {} bytes, not {}", found.bytes, expected.bytes)
            }
            Some(_) => "its SHA-256 is not the one in the manifest".to_owned(),
            None => "the manifest does not list it".to_owned(),
        };
        Err(BundleError::damaged(file, cause))
    }

    fn contradiction(&self) -> Option<&'static str> {
        let sheets = self.sheets.iter().flat_map(|sheets| &sheets.files);
        let examples = self.examples.iter().map(|example| &example.file);
        let pictures = sheets.chain(examples).map(String::as_str);
        let mut needed = pictures.chain([TEST_ANSWERS_FILE]);
        let calibrators = self.rules.calibrators.iter().map(Fitted::calibrator);
        Some(if self.classes.len() < 2 {
            "it has fewer than two classes"
        } else if self.classes.len() > MAX_CLASSES {
            "it has more classes than a model can have"
        } else if let Some(cause) = self.architecture.contradiction() {
            cause
        } else if self.rules.cascade.thresholds.len() != self.architecture.cascade_members {
            "its cascade does not have one threshold for each member"
        } else if BTreeSet::from_iter(calibrators).len() < self.rules.calibrators.len() {
            "it holds a calibrator twice"
        } else if !self.rules.has(Calibrator::Temperature) || !self.rules.has(Calibrator::Assessor)
        {
            "it lacks the temperature or the assessor"
        } else if !self.methods().contains(&self.recommended_method) {
            "it recommends a method that it does not hold"
        } else if !self
            .reference_output
            .fits(&self.architecture, self.classes.len())
        {
            "its reference output does not fit its networks and classes"
        } else if !self.preprocessing.is_valid() {
            "its preprocessing is out of range"
        } else if !self.sheets.iter().all(Sheets::is_valid) {
            "its sheets do not fit its number of pictures"
        } else if !self.files.keys().all(|file| is_plain_name(file)) {
            "it lists a file outside its own folder"
        } else if self.files.contains_key(MANIFEST_FILE) {
            "it lists itself"
        } else if !needed.all(|file| self.files.contains_key(file)) {
            "it does not list every file that it needs"
        } else {
            return None;
        })
    }
}

/// Whether a name means the same file, inside the bundle, as a path and as a URL.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain)
}
