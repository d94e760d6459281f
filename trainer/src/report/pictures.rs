//! The test images that a bundle shows.

use anyhow::Result;
use candor_bundle::files::{BundleFiles, png};
use candor_bundle::manifest::Example;
use candor_images::sheets::Sheets;

use crate::data::Dataset;
use crate::stages::Run;

const MAX_EXAMPLES: usize = 10;

/// `order` lists the test images as the bundle holds them.
pub(crate) fn add(
    Run {
        recipe, dataset, ..
    }: &Run,
    order: &[usize],
    files: &mut BundleFiles,
) -> Result<(Vec<Example>, Option<Sheets>)> {
    if !recipe.bundle.pictures {
        return Ok((Vec::new(), None));
    }
    let side = dataset.image_size;
    let sheets = files.add_sheets(order, side, |image| {
        dataset.test.pictures[image].square(side)
    })?;
    Ok((add_examples(dataset, files)?, Some(sheets)))
}

/// The first test image of some evenly spaced classes, however the model does on it.
fn add_examples(dataset: &Dataset, files: &mut BundleFiles) -> Result<Vec<Example>> {
    let (mut examples, classes) = (Vec::new(), dataset.classes.iter().enumerate());
    for (class, label) in classes.step_by(dataset.classes.len().div_ceil(MAX_EXAMPLES)) {
        let Some(first) = dataset.test.labels.iter().position(|&other| other == class) else {
            continue;
        };
        let file = format!("example-{}.png", class + 1);
        let square = dataset.test.pictures[first].square(dataset.image_size)?;
        files.add(&file, png(&square)?);
        examples.push(Example {
            file,
            label: label.clone(),
        });
    }
    Ok(examples)
}
