//! What a finished run writes.

mod report;
pub(crate) mod results;
pub(crate) mod table;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use candor_shared::evidence::Evidence;
use candor_shared::manifest::{Checksum, EVIDENCE_FILE, Example, MANIFEST_FILE, Manifest};
use candor_shared::probability::Answer;
use image::ImageFormat;

use crate::dataset::Dataset;
use crate::recipe::Recipe;
use crate::run_folder::{BUNDLE, Files};
use results::Results;

pub(crate) const REPORT: &str = "report.html";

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

    /// The first test image of each class, however the model does on it.
    pub(crate) fn add_examples(&mut self, dataset: &Dataset) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for (class, label) in dataset.classes.iter().enumerate() {
            let Some(first) = dataset.test.labels.iter().position(|&other| other == class) else {
                continue;
            };
            let mut png = Cursor::new(Vec::new());
            dataset.test.images[first].write_to(&mut png, ImageFormat::Png)?;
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
    for method in manifest.methods() {
        let answers = evidence.answers(method, &manifest.rules.cascade);
        let csv = predictions_csv(evidence.labels(), &answers)?;
        files.insert(format!("predictions/{method}.csv").into(), csv);
    }
    files.insert("results.json".into(), serde_json::to_vec_pretty(results)?);
    files.insert("recipe.toml".into(), toml::to_string(recipe)?.into());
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
