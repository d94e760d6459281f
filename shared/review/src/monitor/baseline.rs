//! What a bundle holds to compare new photos with.

use candor_bundle::format::{HELD_OUT_FILE, REFERENCE_FILE, TEST_ANSWERS_FILE};
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::integrity::BundleError;
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::drift::{Observation, Reference, ShareModel};

use crate::sorted::Sorted;

/// A model's answers to held-out images, and what it assumes of the classes' shares.
pub struct Baseline {
    pub(super) reference: Reference,
    pub(super) share_model: ShareModel,
}

impl Baseline {
    /// The bundle's files that [`Self::read`] needs. A bundle of format 1 has only its test answers.
    pub fn files(manifest: &Manifest) -> Vec<&'static str> {
        let mut files = vec![HELD_OUT_FILE, REFERENCE_FILE];
        files.retain(|&name| manifest.files.contains_key(name));
        if files.is_empty() {
            vec![TEST_ANSWERS_FILE]
        } else {
            files
        }
    }

    /// `contents` holds each of [`Self::files`], in their order.
    pub fn read(manifest: &Manifest, contents: &[Vec<u8>]) -> Result<Self, BundleError> {
        let (names, classes, method) = (
            Self::files(manifest),
            manifest.classes.len(),
            Sorted::method(manifest),
        );
        if names == [TEST_ANSWERS_FILE] {
            return Ok(Self::of_test_answers(
                manifest,
                &TestPredictions::from_file(&contents[0], manifest)?,
            ));
        }
        let summary =
            |file: usize| HeldOutSummary::from_file(names[file], &contents[file], classes);
        let (first, last) = (summary(0)?, summary(names.len() - 1)?);
        Ok(Self {
            share_model: first
                .share_model
                .unwrap_or_else(|| ShareModel::unbiased(&first.labels, classes)),
            reference: Reference {
                images: last.observations(manifest.postprocessor().judge(method)),
                labels: last.labels,
                classes,
                is_own: names.contains(&REFERENCE_FILE),
                has_novelty: true,
            },
        })
    }

    fn of_test_answers(manifest: &Manifest, test: &TestPredictions) -> Self {
        let answers = test
            .answers_of(Sorted::method(manifest), &manifest.decision.cascade)
            .into_iter();
        let images = answers.map(|answer| Observation {
            answer: answer.class,
            // These were rounded to six decimals. Unless they are lowered by that, a run of ties could pass for a fall.
            confidence: (answer.confidence.get() - 1e-6) as f32,
            novelty: 0.0,
            is_none_of_these: false,
        });
        Self {
            share_model: ShareModel::unbiased(test.labels(), manifest.classes.len()),
            reference: Reference {
                images: images.collect(),
                labels: test.labels().to_vec(),
                classes: manifest.classes.len(),
                is_own: false,
                has_novelty: false,
            },
        }
    }
}
