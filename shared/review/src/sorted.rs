//! What a model made of one new photo, and the folder that the photo then belongs in.

use std::collections::HashSet;

use candor_bundle::integrity::Checksum;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_calibration::drift::Observation;
use candor_calibration::files::folded;
use candor_calibration::order::sort;
use serde::{Deserialize, Serialize};

/// How many classes a reviewer is offered first.
const GUESSES: usize = 3;
const REVIEW_FOLDER: &str = "review";
/// With a number after it, the name of a folder stays within the 255 bytes that systems allow.
const MAX_FOLDER_CHARACTERS: usize = 60;

/// The answer of the assessor whose bound it is. Browsers store this, so its fields must stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sorted {
    pub observation: Observation,
    pub is_accepted: bool,
    /// The likeliest classes with their calibrated probabilities. The answer is first.
    pub guesses: Vec<(usize, f32)>,
    /// Every class's probability after temperature scaling.
    pub scaled: Vec<f32>,
}

impl Sorted {
    /// The method that photos are sorted by.
    pub fn method(manifest: &Manifest) -> Method {
        manifest.decision.decider(manifest.recommended_method)
    }

    /// `outputs` must hold all that [`Self::method`] needs.
    pub fn new(manifest: &Manifest, outputs: &Outputs) -> Self {
        let (postprocessor, method) = (manifest.postprocessor(), Self::method(manifest));
        let (answer, all) = (
            postprocessor.answer(outputs, method),
            postprocessor.distribution(outputs, method),
        );
        let mut guesses =
            Vec::from_iter(all.values().iter().map(|&value| value as f32).enumerate());
        let rank = |&(class, probability): &(usize, f32)| {
            if class == answer.class {
                2.0
            } else {
                probability
            }
        };
        sort(&mut guesses, |a, b| rank(b).total_cmp(&rank(a)));
        Self {
            observation: Observation {
                answer: answer.class,
                confidence: answer.confidence.get() as f32,
                novelty: postprocessor.novelty(outputs, method),
                is_none_of_these: postprocessor.is_none_of_these(outputs, method),
            },
            is_accepted: postprocessor.accepts(outputs, method),
            guesses: guesses.iter().copied().take(GUESSES).collect(),
            scaled: postprocessor
                .scaled(outputs, method)
                .values()
                .iter()
                .map(|&value| value as f32)
                .collect(),
        }
    }
}

/// A short name that changes whenever the model's answers or decisions could. A spreadsheet cannot take it for a number.
pub fn model_name(manifest: &Manifest) -> String {
    let weights = Vec::from_iter(
        manifest
            .architecture
            .weight_files()
            .into_iter()
            .map(|file| manifest.files.get(file)),
    );
    let all = serde_json::to_vec(&(
        weights,
        &manifest.architecture,
        &manifest.decision,
        manifest.recommended_method,
    ));
    format!(
        "model-{}",
        &Checksum::of(&all.expect("a manifest's keys are text")).sha256[..12]
    )
}

/// The names of the folders that sorted photos go into. Two never share one, even where a disk ignores letter case.
#[derive(Debug, PartialEq)]
pub struct FolderNames {
    pub classes: Vec<String>,
    /// For the photos that nobody has settled.
    pub review: String,
    /// For those that a person has put in no class.
    pub none_of_these: String,
}

impl FolderNames {
    /// For a model of these classes.
    pub fn new(classes: &[String]) -> Self {
        let mut taken = HashSet::new();
        let mut folder = |class: &str| {
            let plain = folder_name(class);
            let mut names = [plain.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{plain} ({number})")));
            names
                .find(|name| taken.insert(folded(name)))
                .unwrap_or_default()
        };
        Self {
            review: folder(REVIEW_FOLDER),
            classes: classes.iter().map(|class| folder(class)).collect(),
            none_of_these: folder("none of these"),
        }
    }
}

/// A name that is safe for a file on any system.
pub fn file_name(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|word| word.trim_matches('.'));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

/// The class's own name, unless some system would read it as a path or hide it.
fn folder_name(class: &str) -> String {
    let is_odd = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    let name = match class.contains(is_odd) || class.trim_matches(['.', ' ']) != class {
        true => file_name(class),
        false => class.to_owned(),
    };
    match name.is_empty() {
        true => "class".to_owned(),
        false => name.chars().take(MAX_FOLDER_CHARACTERS).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_gets_a_folder_of_its_own_inside_the_root() {
        let classes =
            ["crème brûlée", "Review", "../up", "up", "..", "cat", "CAT"].map(str::to_owned);
        let folders = FolderNames::new(&classes);
        let expected = [
            "crème brûlée",
            "Review (2)",
            "up",
            "up (2)",
            "class",
            "cat",
            "CAT (2)",
        ];
        assert_eq!(folders.classes, expected);
        assert_eq!(folders.review, "review");
    }
}
