//! What a bundle holds to compare new photos with.

use candor_bundle::format::{BRIGHTNESS_FILE, HELD_OUT_FILE, REFERENCE_FILE, TEST_ANSWERS_FILE};
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::integrity::BundleError;
use candor_bundle::manifest::Manifest;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::drift::{
    Brightness, Change, FALSE_ALARMS, Observation, Reference, ShareModel,
};

use super::NewPhoto;
use crate::sorted::Sorted;

/// A model's answers to held-out images, and what it assumes of the classes' shares.
pub struct Baseline {
    pub(super) reference: Reference,
    pub(super) share_model: ShareModel,
    pub(super) brightness: Option<Brightness>,
}

impl Baseline {
    /// The bundle's files that [`Self::read`] needs. A bundle of format 1 has only its test answers.
    pub fn files(manifest: &Manifest) -> Vec<&'static str> {
        let mut files = Self::answer_files(manifest);
        files.extend(
            manifest
                .files
                .contains_key(BRIGHTNESS_FILE)
                .then_some(BRIGHTNESS_FILE),
        );
        files
    }

    fn answer_files(manifest: &Manifest) -> Vec<&'static str> {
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
            Self::answer_files(manifest),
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
        let brightness = |file: &Vec<u8>| {
            let stored = serde_json::from_slice::<Brightness>(file).ok();
            let stored = stored.filter(|all| !all.images.is_empty());
            stored.ok_or_else(|| BundleError::damaged(BRIGHTNESS_FILE, "it lists no images"))
        };
        Ok(Self {
            brightness: contents.get(names.len()).map(brightness).transpose()?,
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

    /// What differs in these photos. Where nothing does, something is found with a chance of `false_alarms` at most.
    pub(super) fn changes(&self, photos: &[&NewPhoto], false_alarms: f64) -> Vec<Change> {
        let (images, levels) = independent(photos);
        if images.is_empty() {
            return Vec::new();
        }
        let mut changes = self.reference.changes(&images, false_alarms);
        changes.extend(
            self.brightness
                .iter()
                .flat_map(|all| all.change(&levels, None, false_alarms)),
        );
        changes
    }

    /// The classes' estimated shares among these photos, if those explain all that differs.
    pub(super) fn explaining_shares(&self, photos: &[&NewPhoto]) -> Option<Vec<f64>> {
        let rows = Vec::from_iter(photos.iter().map(|photo| photo.sorted.scaled.clone()));
        let (shares, (images, levels)) = (self.share_model.estimate(&rows), independent(photos));
        let is_as_bright = (self.brightness.iter())
            .all(|all| all.change(&levels, Some(&shares), FALSE_ALARMS).is_none());
        (is_as_bright && self.reference.differs_only_in_shares(&images, &shares)).then_some(shares)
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
            brightness: None,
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

fn independent(photos: &[&NewPhoto]) -> (Vec<Observation>, Vec<f32>) {
    let own = photos.iter().filter(|photo| !photo.is_repeat);
    own.map(|photo| (photo.sorted.observation, photo.brightness))
        .unzip()
}
