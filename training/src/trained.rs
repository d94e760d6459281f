//! Puts a trained model together as a bundle, with what was measured on the way.

use std::collections::BTreeMap;

use anyhow::Result;
use candor_bundle::files::BundleFiles;
use candor_bundle::format::{HELD_OUT_FILE, REFERENCE_FILE};
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::postprocessing::{Acceptance, Bounds};
use candor_bundle::recommend;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{Abstention, Basis, ErrorBound, Shortfall, Standing, Triage};
use candor_calibration::order::shuffled;
use image::RgbImage;

use crate::answered::Answered;
use crate::base::Base;
use crate::calibration::Rules;
use crate::cascade::TrainingSet;
use crate::fitting::Fitter;
use crate::independent::Features;
use crate::networks::{Networks, StoredWeights};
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
    /// The recommended method's threshold and its bound, or why there is none.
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
    pub(crate) networks: Networks,
    pub(crate) stored: StoredWeights,
    pub(crate) rules: Rules,
    pub(crate) bounds: Bounds,
    pub(crate) validation: Answered,
    /// The validation and certify images that the kept model answered, and no fold's. Each has its label.
    pub(crate) own_answers: Vec<(Outputs, usize)>,
    pub(crate) anything_else: Option<Features>,
}

/// The test images, and how they are grouped.
struct Test<'a> {
    answered: Answered,
    groups: &'a [Vec<usize>],
    is_of_folds: bool,
}

impl Test<'_> {
    /// Tries the threshold of one method, and any estimate. Marks them if they are broken, and accepts on the estimate if that is wanted.
    fn judge(
        &mut self,
        settings: &Settings,
        method: Method,
        acceptance: &mut Acceptance,
    ) -> (Triage, Option<Estimate>) {
        let triage =
            |answered: &Answered| answered.triage(method, self.groups, settings.target_error);
        let estimate = acceptance.estimate.map(|rule| {
            let triage = triage(&self.answered.accepting_estimates(method));
            let rule = triage.applied_to(rule);
            Estimate { rule, triage }
        });
        acceptance.estimate = estimate.map(|estimate| estimate.rule);
        if settings.accept_estimate && estimate.is_some() {
            acceptance.accept_estimate();
            self.answered = self.answered.accepting_estimates(method);
        }
        let mut triage = triage(&self.answered);
        // The folds' answers are other networks', so they can neither confirm nor break what was certified for this one.
        if self.is_of_folds && acceptance.basis == Basis::CertifySplit {
            triage.standing = Standing::Undecided;
        }
        acceptance.abstention = acceptance.abstention.map(|rule| triage.applied_to(rule));
        (triage, estimate)
    }
}

impl TrainedModel {
    /// `groups` are the test images' copies and near-duplicates. `folds` is set if those images were cross-validated.
    pub(crate) fn new(
        fitter: &Fitter,
        settings: &Settings,
        decided: Decided,
        test: Answered,
        groups: &[Vec<usize>],
        folds: Option<usize>,
    ) -> Result<Self> {
        let Decided {
            networks,
            stored,
            rules,
            bounds,
            validation,
            own_answers,
            anything_else,
        } = decided;
        let mut architecture = networks.architecture.clone();
        architecture.members = rules.members;
        let (dataset, classes) = (settings.dataset.clone(), settings.classes.clone());
        let mut manifest = Manifest::new(
            dataset,
            classes,
            architecture,
            rules.decision,
            stored.reference_output,
        );
        manifest.parameters = networks.parameters(&manifest);
        (manifest.seed, manifest.folds) = (fitter.seed, folds);
        manifest.recommended_method = match settings.recommend {
            Some(method) => method,
            None => recommend::best(&scores(&manifest, &validation)?),
        };

        let mut test = Test {
            answered: test,
            groups,
            is_of_folds: folds.is_some(),
        };
        let decider = manifest.decision.decider(manifest.recommended_method);
        let deciders = manifest.decision.deciders().into_iter();
        let judge = |method| {
            (
                method,
                test.judge(settings, method, manifest.decision.of_mut(method)),
            )
        };
        let (triage, estimate) = BTreeMap::from_iter(deciders.map(judge))[&decider];

        let (mut files, test, postprocessor) =
            (stored.files, test.answered, manifest.postprocessor());
        let test_predictions = test.predictions(&manifest.methods())?;
        let outputs = Vec::from_iter(test.images().map(|image| image.outputs));
        files.add_test_predictions(&test_predictions, &outputs, &bundle_order(outputs.len()));
        let summary = HeldOutSummary::of_validation(&manifest, &validation.labelled());
        files.add(HELD_OUT_FILE, serde_json::to_vec(&summary)?);
        if !own_answers.is_empty() {
            let images = Vec::from_iter(own_answers.iter().map(|(image, label)| (image, *label)));
            files.add(
                REFERENCE_FILE,
                serde_json::to_vec(&HeldOutSummary::new(&manifest, &images))?,
            );
        }
        let others =
            anything_else.map(|others| networks.outputs(fitter, "Trying anything else", &others));
        let is_refused = |image: &Outputs| postprocessor.is_none_of_these(image, decider);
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
            bound: bounds[&decider],
            triage,
            training_sets: networks.training_sets(),
            base: networks.first.base,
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
        scores(&self.manifest, &self.validation)
    }
}

fn scores(manifest: &Manifest, validation: &Answered) -> Result<Vec<(Method, Option<f64>)>> {
    let (outputs, labels): (Vec<_>, Vec<_>) = validation.labelled().into_iter().unzip();
    Ok(recommend::validation_scores(
        &outputs,
        &labels,
        &manifest.methods(),
        manifest.postprocessor(),
    )?)
}

/// A bundle holds its test images shuffled, so that any first few are a fair sample.
fn bundle_order(images: usize) -> Vec<usize> {
    shuffled(images, 0)
}
