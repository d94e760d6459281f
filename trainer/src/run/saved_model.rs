//! Opens a bundle from disk, and classifies with it.

pub(crate) mod files;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::{BACKBONE_FILE, ENSEMBLE_FILE, LEVELS_FILE, MANIFEST_FILE, Manifest};
use candor_bundle::outputs::Outputs;
use candor_images::decode::Levels;
use candor_nets::{Device, Model, Rows};
use futures::executor::block_on;
use rayon::prelude::*;

use crate::data::Picture;
use crate::run::folder::{CELLS, bundle_of};
use crate::run::installation::program;

pub(crate) struct SavedModel {
    pub(crate) manifest: Manifest,
    pub(crate) levels: Levels,
    model: Model,
}

impl SavedModel {
    /// Each picture's outputs, or why it cannot be read.
    pub(crate) fn classify(&self, pictures: &[Picture]) -> Result<Vec<Result<Outputs>>> {
        let preprocessing = self.manifest.preprocessing;
        let input = |pixels: &_| preprocessing.input(&preprocessing.view(pixels));
        let read: Vec<_> = pictures
            .par_iter()
            .map(|picture| picture.with(input))
            .collect();
        let mut outputs = match read.iter().any(Result::is_ok) {
            true => block_on(self.model.outputs(Rows::from_iter(read.iter().flatten())))?,
            false => Vec::new(),
        }
        .into_iter();
        let mut next = |_| outputs.next().expect("each input has its outputs");
        Ok(read.into_iter().map(|input| input.map(&mut next)).collect())
    }

    /// The bundle's folder, given a run's folder or that folder itself. A file is taken for an archive of one.
    pub(crate) fn locate(run: &Path) -> Result<PathBuf> {
        if run.is_file() {
            ensure!(
                !run.ends_with(MANIFEST_FILE),
                "{} is only part of a model; name its folder",
                run.display()
            );
            return Ok(run.to_owned());
        }
        let folder = if run.join(MANIFEST_FILE).exists() {
            run.to_owned()
        } else {
            bundle_of(run)
        };
        ensure!(
            folder.is_dir() || !run.join(CELLS).is_dir(),
            "{} is a study; name one of the runs in its folder {CELLS}",
            run.display()
        );
        ensure!(
            folder.is_dir(),
            "{} holds no trained model; make one with `{} train`, or name another folder",
            run.display(),
            program()
        );
        Ok(folder)
    }

    /// Checks every file, and then that the networks give the reference output.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (manifest, files) = files::read_checked(path)?;
        let bundle = Self::load(manifest, files).with_context(|| path.display().to_string())?;
        if let Some(warning) = bundle.manifest.assessor_warning() {
            eprintln!("warning: {}: {warning}", path.display());
        }
        Ok(bundle)
    }

    fn load(manifest: Manifest, mut files: BundleFiles) -> Result<Self> {
        ensure!(manifest.has_weights(), "{MANIFEST_FILE} lists no weights");
        let [backbone, ensemble] =
            [BACKBONE_FILE, ENSEMBLE_FILE].map(|name| files.0.remove(name).unwrap_or_default());
        let model = Model::load(
            &manifest.architecture,
            manifest.classes.len(),
            backbone,
            ensemble,
            &Device::flex(),
        )?;
        block_on(model.check(&manifest))
            .with_context(|| format!("{MANIFEST_FILE} does not match the weights"))?;
        let levels = manifest.levels(files.0.get(LEVELS_FILE).map(Vec::as_slice))?;
        Ok(Self {
            manifest,
            levels,
            model,
        })
    }
}
