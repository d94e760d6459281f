//! Opens a model from disk, and classifies with it.

pub(crate) mod files;
mod loaded;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candor_bundle::architecture::Parts;
use candor_bundle::files::BundleFiles;
use candor_bundle::format::MANIFEST_FILE;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_nets::{Device, SteppedModel};
use candor_training::TrainedModel;
use futures::executor::block_on;

use super::folder::{CELLS, bundle_of};
use super::installation::program;
use files::Source;
pub(crate) use loaded::LoadedModel;

/// A bundle whose manifest has been checked, and whose files are all there.
pub(crate) struct SavedModel {
    pub(crate) manifest: Manifest,
    source: Source,
    path: PathBuf,
}

impl SavedModel {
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

    /// Reads the manifest, and checks each file's size. A file's hash is checked when it is read.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (manifest, source) = Source::open(path)?;
        if let Some(warning) = manifest.assessor_warning() {
            eprintln!("warning: {}: {warning}", path.display());
        }
        let path = path.to_owned();
        Ok(Self {
            manifest,
            source,
            path,
        })
    }

    /// A model that has just been trained, and is on its way to the folder `run`. Its files must have been sealed.
    pub(crate) fn unsaved(model: &TrainedModel, run: &Path) -> Self {
        Self {
            manifest: model.manifest.clone(),
            source: Source::Archive(BundleFiles(model.files.0.clone())),
            path: run.to_owned(),
        }
    }

    /// Opens it, and checks every file and every network, as befits a model that is about to be published.
    pub(crate) fn open_checked(path: &Path) -> Result<Self> {
        let model = Self::open(path)?;
        model
            .manifest
            .files
            .keys()
            .try_for_each(|name| model.read(name).map(drop))?;
        model.networks(Parts::ALL)?;
        Ok(model)
    }

    /// Has `method` accept answers on its estimated threshold, unless it has a threshold already.
    pub(crate) fn accept_estimate(&mut self, method: Method) -> Result<()> {
        let acceptance = self.manifest.decision.of_mut(method);
        acceptance.accept_estimate();
        ensure!(
            acceptance.abstention.is_some(),
            "{} has no estimated threshold; leave out --accept-estimate, or train it again with more photos or a higher target_error",
            self.path.display()
        );
        Ok(())
    }

    /// The contents of a file that the manifest lists.
    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let read = || -> Result<_> {
            let contents = self.source.read(name)?;
            self.manifest.verify(name, &contents)?;
            Ok(contents)
        };
        read().with_context(|| self.path.display().to_string())
    }

    /// Every file but the manifest.
    pub(crate) fn all_files(&self) -> Result<BundleFiles> {
        let files = self.manifest.files.keys();
        let files = files.map(|name| Ok((name.clone(), self.read(name)?)));
        Ok(BundleFiles(files.collect::<Result<_>>()?))
    }

    /// Loads the networks that `method` needs, and no others.
    pub(crate) fn load(&self, method: Method) -> Result<LoadedModel<'_>> {
        Ok(LoadedModel::new(
            self.networks(Parts::of(method))?,
            &self.manifest,
            method,
        ))
    }

    /// Loads these parts, and checks that they give the reference output.
    pub(crate) fn networks(&self, parts: Parts) -> Result<SteppedModel> {
        let (manifest, path) = (&self.manifest, self.path.display());
        ensure!(
            manifest.has_weights(),
            "{path}: {MANIFEST_FILE} lists no weights"
        );
        let (architecture, mut files) = (
            manifest.architecture.with_only(parts),
            BundleFiles::default(),
        );
        for name in architecture.weight_files() {
            files.add(name, self.read(name)?);
        }
        let networks = SteppedModel::load(manifest, parts, &files, &Device::flex());
        let networks = networks.with_context(|| path.to_string())?;
        block_on(networks.check(&manifest.reference_output))
            .with_context(|| format!("{path}: {MANIFEST_FILE} does not match the weights"))?;
        Ok(networks)
    }
}
