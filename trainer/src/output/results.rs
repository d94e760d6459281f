//! A run's figures: `results.json`, and all that the table and the report show.

use candor_shared::evidence::Evidence;
use candor_shared::manifest::{DatasetCredit, Manifest};
use candor_shared::method::Method;
use candor_shared::metrics::{BinCount, Reliability};
use candor_shared::temperature::Temperature;
use serde::Serialize;

use crate::dataset::Dataset;
use crate::stages::cascade::TrainingSet;

#[derive(Serialize)]
pub(crate) struct Results {
    pub(super) dataset: DatasetCredit,
    pub(super) classes: Vec<String>,
    pub(super) images: SplitSizes,
    pub(super) seed: u64,
    pub(super) bins: usize,
    pub(super) temperature: Temperature,
    pub(super) recommended_method: Method,
    pub(super) methods: Vec<MethodResult>,
    pub(super) cascade_members: Vec<MemberResult>,
}

#[derive(Serialize)]
pub(super) struct SplitSizes {
    pub(super) train: usize,
    pub(super) validation: usize,
    pub(super) certify: usize,
    pub(super) test: usize,
}

#[derive(Serialize)]
pub(super) struct MethodResult {
    pub(super) method: Method,
    pub(super) accuracy: f64,
    pub(super) ece: f64,
    pub(super) mce: f64,
    pub(super) validation_brier: f64,
    #[serde(skip)]
    pub(super) reliability: Reliability,
}

#[derive(Serialize)]
pub(super) struct MemberResult {
    #[serde(flatten)]
    pub(super) training: TrainingSet,
    pub(super) test_images_answered: usize,
}

impl Results {
    pub(crate) fn new(
        manifest: &Manifest,
        dataset: &Dataset,
        evidence: &Evidence,
        validation_scores: &[(Method, f64)],
        training_sets: Vec<TrainingSet>,
    ) -> Self {
        let (cascade, bins) = (&manifest.rules.cascade, BinCount::default());
        let method_result = |&(method, validation_brier)| {
            let reliability = evidence.reliability(method, cascade, bins);
            MethodResult {
                method,
                accuracy: reliability.accuracy(),
                ece: reliability.ece(),
                mce: reliability.mce(),
                validation_brier,
                reliability,
            }
        };
        let members = training_sets
            .into_iter()
            .zip(evidence.answered_by_member(cascade));
        Self {
            dataset: manifest.dataset.clone(),
            classes: manifest.classes.clone(),
            images: SplitSizes {
                train: dataset.train.len(),
                validation: dataset.validation.len(),
                certify: dataset.certify.len(),
                test: dataset.test.len(),
            },
            seed: manifest.seed,
            bins: bins.get(),
            temperature: manifest.rules.temperature,
            recommended_method: manifest.recommended_method,
            methods: validation_scores.iter().map(method_result).collect(),
            cascade_members: members
                .map(|(training, test_images_answered)| MemberResult {
                    training,
                    test_images_answered,
                })
                .collect(),
        }
    }
}
