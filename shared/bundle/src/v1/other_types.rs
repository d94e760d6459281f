//! The released methods that take format 1's types, and belong to types that every format uses.

use candor_calibration::cascade::Cascade;
use candor_calibration::metrics::RowError;
use candor_calibration::probability::Answer;

use super::manifest::Manifest;
use super::method::Method;
use super::rules::{Outputs, Rules};
use crate::files::BundleFiles;
use crate::format::MANIFEST_FILE;
use crate::integrity::BundleError;
use crate::test_predictions::{TestLogits, TestPredictions};

impl TestPredictions {
    /// [`Self::of_outputs`], for format 1's types.
    pub fn new(
        images: &[Outputs],
        labels: &[usize],
        methods: &[Method],
        rules: &Rules,
    ) -> Result<Self, RowError> {
        Self::of_outputs(
            &Outputs::migrate_all(images),
            labels,
            &Method::migrate_all(methods),
            rules.postprocessor(),
        )
    }

    /// The answers of `method`, which must be one of this run's. The cascade's are those of its members under these rules.
    pub fn answers(&self, method: Method, cascade: &Cascade) -> Vec<Answer> {
        match method {
            Method::Cascade => self.rerouted(cascade),
            _ => self.answers_of(method.migrate(), cascade),
        }
    }

    /// [`Self::from_file`], for format 1's manifest.
    pub fn from_json(bytes: &[u8], manifest: &Manifest) -> Result<Self, BundleError> {
        Self::from_file(bytes, &manifest.clone().migrate())
    }
}

impl TestLogits {
    /// [`Self::from_file`], for format 1's manifest.
    pub fn read(file: &[u8], manifest: &Manifest, images: usize) -> Result<Self, BundleError> {
        Self::from_file(file, &manifest.clone().migrate(), images)
    }
}

impl BundleFiles {
    /// [`Self::add_test_predictions`], for format 1's outputs.
    pub fn add_evidence(&mut self, evidence: &TestPredictions, test: &[Outputs], order: &[usize]) {
        self.add_test_predictions(
            evidence,
            &Vec::from_iter(&Outputs::migrate_all(test)),
            order,
        );
    }

    /// Adds a manifest of format 1, as it is.
    pub fn add_manifest(&mut self, manifest: &Manifest) {
        self.add_json(MANIFEST_FILE, manifest);
    }
}
