//! Puts a trained model together as a bundle, with what was measured on the way.

use anyhow::Result;
use candor_bundle::files::BundleFiles;
use candor_bundle::format::HELD_OUT_FILE;
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::postprocessing::{Calibration, DecisionRule};
use candor_bundle::recommend;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Abstention, Basis, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::order::shuffled;
use image::RgbImage;

use crate::answered::{Answered, AnsweredImage};
use crate::base::{Base, Depths};
use crate::cascade::TrainingSet;
use crate::ensemble::{Ensemble, StoredWeights};
use crate::fitting::Fitter;
use crate::settings::Settings;

/// A finished model. Its caller may add to the manifest and the files, and then seals them with `BundleFiles::seal`.
#[non_exhaustive]
pub struct TrainedModel {
    pub manifest: Manifest,
    pub files: BundleFiles,
    /// The images that it was calibrated on: the validation split, or every fold's held-out images.
    pub validation: Answered,
    /// The test split, or those same folds where there is none.
    pub test: Answered,
    /// Every method's answers to `test`, in its order.
    pub test_predictions: TestPredictions,
    /// The threshold and its bound, or why there is none.
    pub bound: Result<ErrorBound, Shortfall>,
    /// How the threshold did on `test`.
    pub triage: Triage,
    /// What is on offer where there is no bound.
    pub estimate: Option<Estimate>,
    /// For each image of anything else, whether the model refuses it.
    pub refused: Vec<bool>,
    /// What each member was trained on.
    pub training_sets: Vec<TrainingSet>,
    pub base: Base,
}

/// A threshold that cross-validation estimates.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Estimate {
    pub rule: Abstention,
    /// How it did on the test images, or how each fold's own estimate did on that fold.
    pub triage: Triage,
}

/// What a strategy has decided, before any test image was looked at.
pub(crate) struct Decided {
    pub(crate) ensemble: Ensemble,
    pub(crate) stored: StoredWeights,
    pub(crate) calibration: Calibration,
    pub(crate) decision: DecisionRule,
    pub(crate) bound: Result<ErrorBound, Shortfall>,
    pub(crate) validation: Answered,
    pub(crate) anything_else: Option<Depths>,
}

impl TrainedModel {
    /// `groups` are the test images' copies and near-duplicates. `folds` is set if those images were cross-validated.
    pub(crate) fn new(
        fitter: &Fitter,
        settings: &Settings,
        decided: Decided,
        mut test: Answered,
        groups: &[Vec<usize>],
        folds: Option<usize>,
    ) -> Result<Self> {
        let Decided {
            ensemble,
            stored,
            calibration,
            mut decision,
            bound,
            validation,
            anything_else,
        } = decided;
        let estimate = decision.estimate.map(|rule| {
            let triage = test
                .accepting_estimates()
                .triage(groups, settings.target_error);
            let rule = triage.applied_to(rule);
            Estimate { rule, triage }
        });
        decision.estimate = estimate.map(|estimate| estimate.rule);
        if settings.accept_estimate && estimate.is_some() {
            decision.accept_estimate();
            test = test.accepting_estimates();
        }
        let mut triage = test.triage(groups, settings.target_error);
        // The folds' answers are other networks', so they can neither confirm nor break what was certified for this one.
        if folds.is_some() && decision.basis == Basis::CertifySplit {
            triage.standing = Standing::Undecided;
        }
        decision.abstention = decision.abstention.map(|rule| triage.applied_to(rule));
        let mut architecture = ensemble.architecture.clone();
        architecture.members[0].calibration = Some(calibration);
        let (dataset, classes) = (settings.dataset.clone(), settings.classes.clone());
        let mut manifest = Manifest::new(
            dataset,
            classes,
            architecture,
            decision,
            stored.reference_output,
        );
        manifest.parameters = ensemble.parameters(manifest.methods(), manifest.postprocessor());
        (manifest.seed, manifest.folds) = (fitter.seed, folds);

        let (mut files, test_predictions) = (stored.files, test.predictions(&manifest.methods())?);
        let outputs = Vec::from_iter(test.images().map(|image| image.outputs));
        files.add_test_predictions(&test_predictions, &outputs, &bundle_order(outputs.len()));
        let summary = |AnsweredImage { label, outputs, .. }| {
            (
                label,
                manifest.postprocessor().answer(outputs, Method::ASSESSOR),
                outputs.novelty,
            )
        };
        let summary = HeldOutSummary::new(
            &Vec::from_iter(validation.images().map(summary)),
            fitter.classes,
        );
        files.add(HELD_OUT_FILE, serde_json::to_vec(&summary)?);
        let others =
            anything_else.map(|others| ensemble.outputs(fitter, "Trying anything else", &others));
        let is_refused = |image: &Outputs| manifest.postprocessor().is_none_of_these(image.novelty);
        Ok(Self {
            estimate,
            refused: others
                .transpose()?
                .iter()
                .flatten()
                .map(is_refused)
                .collect(),
            manifest,
            files,
            validation,
            test,
            test_predictions,
            bound,
            triage,
            training_sets: ensemble.training_sets(),
            base: ensemble.base,
        })
    }

    /// Adds the test images' pictures. `square` gives one by its position in its split, at the preprocessing's source size.
    pub fn add_pictures(&mut self, square: impl Fn(usize) -> Result<RgbImage>) -> Result<()> {
        let positions = Vec::from_iter(self.test.images().map(|image| image.position));
        let side = self.manifest.architecture.preprocessing().source_size;
        let sheets = (self.files).add_sheets(&bundle_order(positions.len()), side, |image| {
            square(positions[image])
        })?;
        self.manifest.sheets = Some(sheets);
        Ok(())
    }

    /// Each method's Brier score on `validation`, if it gives every class a probability.
    pub fn validation_scores(&self) -> Result<Vec<(Method, Option<f64>)>> {
        let (outputs, labels): (Vec<_>, Vec<_>) = self
            .validation
            .images()
            .map(|image| (image.outputs, image.label))
            .unzip();
        let (methods, postprocessor) = (self.manifest.methods(), self.manifest.postprocessor());
        Ok(recommend::validation_scores(
            &outputs,
            &labels,
            &methods,
            postprocessor,
        )?)
    }
}

/// A bundle holds its test images shuffled, so that any first few are a fair sample.
fn bundle_order(images: usize) -> Vec<usize> {
    shuffled(images, 0)
}
