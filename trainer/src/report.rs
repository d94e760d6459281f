//! Words and lays out what a command found: for the terminal, as JSON and as HTML.

pub(crate) mod abstention;
pub(crate) mod answered_classes;
pub(crate) mod audit;
mod cascade;
pub(crate) mod caveats;
pub(crate) mod classes;
pub(crate) mod comparison;
pub(crate) mod findings;
pub(crate) mod html;
pub(crate) mod measures;
pub(crate) mod results;
mod review;
mod run_page;
mod sentences;
mod summary;
pub(crate) mod terminal;

use std::path::Path;

use anyhow::Result;
use candor_calibration::probability::Answer;
use candor_training::TrainedModel;

use crate::data::{self, Dataset};
use crate::recipe::Recipe;
use crate::run::folder::{
    BUNDLE, Files, RECIPE, REPORT, RESULTS, SEEN_FILE, SPLITS_FILE, predictions_file,
};
use crate::run::{seen_images, splits_file};
use results::Results;

/// Every file of a run's folder. The model's own files must have been sealed.
pub(crate) fn run_files(
    model: TrainedModel,
    results: &Results,
    recipe: &Recipe,
    dataset: &Dataset,
) -> Result<Files> {
    let in_bundle = |(name, contents)| (Path::new(BUNDLE).join(name), contents);
    let mut files: Files = model.files.0.into_iter().map(in_bundle).collect();
    for figures in results.all_figures() {
        let csv = predictions_csv(model.test_predictions.labels(), &figures.answers)?;
        files.insert(predictions_file(&figures.method), csv);
    }
    files.insert(RESULTS.into(), serde_json::to_vec_pretty(results)?);
    files.insert(RECIPE.into(), toml::to_string(recipe)?.into());
    if data::is_own(&dataset.credit) {
        files.insert(SPLITS_FILE.into(), splits_file::write(dataset)?);
        files.insert(SEEN_FILE.into(), seen_images::write(dataset));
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
