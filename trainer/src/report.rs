//! What a finished run writes.

pub(crate) mod abstention;
pub(crate) mod audit;
pub(crate) mod caveats;
pub(crate) mod classes;
pub(crate) mod findings;
pub(crate) mod html;
pub(crate) mod measures;
pub(crate) mod pictures;
pub(crate) mod results;
mod run_page;
mod sentences;
pub(crate) mod terminal;

use std::path::Path;

use anyhow::Result;
use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::probability::Answer;

use crate::data;
use crate::run::folder::{
    BUNDLE, Files, RECIPE, REPORT, RESULTS, SEEN_FILE, SPLITS_FILE, predictions_file,
};
use crate::run::seen_images;
use crate::run::splits_file;
use crate::stages::Run;
use results::Results;

pub(crate) fn run_files(
    mut bundle: BundleFiles,
    manifest: &Manifest,
    evidence: &TestPredictions,
    results: &Results,
    run: &Run,
) -> Result<Files> {
    bundle.add_manifest(manifest);
    let in_bundle = |(name, contents)| (Path::new(BUNDLE).join(name), contents);
    let mut files: Files = bundle.0.into_iter().map(in_bundle).collect();
    for figures in results.all_figures() {
        let csv = predictions_csv(evidence.labels(), &figures.answers)?;
        files.insert(predictions_file(&figures.method), csv);
    }
    files.insert(RESULTS.into(), serde_json::to_vec_pretty(results)?);
    files.insert(RECIPE.into(), toml::to_string(run.recipe)?.into());
    if data::is_own(&run.dataset.credit) {
        files.insert(SPLITS_FILE.into(), splits_file::write(&run.dataset)?);
        files.insert(SEEN_FILE.into(), seen_images::write(&run.dataset));
    }
    files.insert(REPORT.into(), run_page::render(results)?.into());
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
