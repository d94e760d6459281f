//! What a finished run writes.

pub(crate) mod figures;
pub(crate) mod findings;
pub(crate) mod html;
pub(crate) mod measures;
mod report;
pub(crate) mod results;
mod sentences;
pub(crate) mod table;
pub(crate) mod terminal;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use candor_shared::evidence::Evidence;
use candor_shared::manifest::{Checksum, EVIDENCE_FILE, Example, MANIFEST_FILE, Manifest};
use candor_shared::probability::Answer;
use image::ImageFormat;

use crate::data::Dataset;
use crate::recipe::Recipe;
use crate::run_folder::{BUNDLE, Files};
use results::Results;

pub(crate) const RECIPE: &str = "recipe.toml";
pub(crate) const REPORT: &str = "report.html";
pub(crate) const RESULTS: &str = "results.json";
const MAX_EXAMPLES: usize = 10;

/// A bundle's files by name, all but the manifest that lists them.
#[derive(Default)]
pub(crate) struct BundleFiles(BTreeMap<String, Vec<u8>>);

impl BundleFiles {
    pub(crate) fn add(&mut self, name: &str, contents: Vec<u8>) {
        self.0.insert(name.to_owned(), contents);
    }

    pub(crate) fn add_evidence(&mut self, evidence: &Evidence) -> Result<()> {
        self.add(EVIDENCE_FILE, serde_json::to_vec(evidence)?);
        Ok(())
    }

    /// The first test image of some evenly spaced classes, however the model does on it.
    pub(crate) fn add_examples(&mut self, dataset: &Dataset) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for (class, label) in dataset
            .classes
            .iter()
            .enumerate()
            .step_by(dataset.classes.len().div_ceil(MAX_EXAMPLES))
        {
            let Some(first) = dataset.test.labels.iter().position(|&other| other == class) else {
                continue;
            };
            let mut png = Cursor::new(Vec::new());
            dataset.test.pictures[first]
                .square(dataset.image_size)?
                .write_to(&mut png, ImageFormat::Png)?;
            let file = format!("example-{}.png", class + 1);
            self.add(&file, png.into_inner());
            examples.push(Example {
                file,
                label: label.clone(),
            });
        }
        Ok(examples)
    }

    pub(crate) fn checksums(&self) -> BTreeMap<String, Checksum> {
        self.0
            .iter()
            .map(|(name, contents)| (name.clone(), Checksum::of(contents)))
            .collect()
    }
}

pub(crate) fn run_files(
    mut bundle: BundleFiles,
    manifest: &Manifest,
    evidence: &Evidence,
    results: &Results,
    recipe: &Recipe,
) -> Result<Files> {
    bundle.add(MANIFEST_FILE, serde_json::to_vec_pretty(manifest)?);
    let in_bundle = |(name, contents)| (Path::new(BUNDLE).join(name), contents);
    let mut files: Files = bundle.0.into_iter().map(in_bundle).collect();
    for figures in results.all_figures() {
        let csv = predictions_csv(evidence.labels(), &figures.answers)?;
        files.insert(format!("predictions/{}.csv", figures.method).into(), csv);
    }
    files.insert(RESULTS.into(), serde_json::to_vec_pretty(results)?);
    files.insert(RECIPE.into(), toml::to_string(recipe)?.into());
    files.insert(REPORT.into(), report::render(results).into());
    Ok(files)
}

fn predictions_csv(labels: &[usize], answers: &[Answer]) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["true_label", "pred_label", "confidence"])?;
    for (label, answer) in labels.iter().zip(answers) {
        csv.serialize((label, answer.class, answer.confidence.get()))?;
    }
    Ok(csv.into_inner()?)
}
