//! Lets the fuzz targets reach our parsers. It is no part of the public interface.

use std::path::Path;

use anyhow::Result;

use crate::data;
use crate::data::EarlierRun;
use crate::recipe::Draft;
use crate::study::Grid;

/// Reads a file as a study and as a recipe, and gives the recipe as a run would save it.
pub fn recipe(file: &Path) -> Result<String> {
    Grid::read(file, |_| Ok(())).ok();
    let recipe = Draft::open(&file.to_string_lossy(), Path::new(""))?.finish()?;
    recipe.changes()?;
    Ok(toml::to_string(&recipe)?)
}

/// Reads, splits and audits a folder, and gives its number of classes and every label.
pub fn data_set(folder: &Path) -> Result<(usize, Vec<usize>)> {
    let mut draft = Draft::open("photos", Path::new(""))?;
    draft.set("data.source", folder.to_string_lossy().as_ref().into())?;
    let dataset = data::load(&draft.finish()?, &EarlierRun::default())?;
    let labels = dataset.splits().map(|split| split.labels.clone()).concat();
    Ok((dataset.classes.len(), labels))
}
