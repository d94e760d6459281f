//! The test images that the page offers to try.

use anyhow::Result;
use candor_bundle::files::{BundleFiles, png};
use candor_bundle::manifest::Example;

use crate::data::Dataset;

const MAX_EXAMPLES: usize = 10;

/// Adds the first test image of some evenly spaced classes, however the model does on it.
///
/// Without a test split there are none, since the model's answer to a training image would flatter it.
pub(super) fn add(dataset: &Dataset, files: &mut BundleFiles) -> Result<Vec<Example>> {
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
