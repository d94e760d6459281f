//! Watches a deployed model: whether new photos have changed, and whether its bound still holds.

mod baseline;
mod bound;
mod dates;
mod words;

use std::collections::BTreeMap;

use candor_bundle::manifest::Manifest;
use candor_calibration::abstention::Standing;
use candor_calibration::classes::class_sizes;
use candor_calibration::drift::{
    Change, FALSE_ALARMS, Measure, Observation, estimated_accuracy, reweighted,
};
use candor_calibration::files::{Column, PredictionFile};
use candor_calibration::order::sort;
use serde::Serialize;

use crate::sorted::Sorted;
pub use baseline::Baseline;
pub use bound::{BoundCheck, SpotCheck};

/// How many of the strangest photos are listed.
const STRANGEST: usize = 12;
/// With fewer photos, only a gross change would show.
const FEW_PHOTOS: usize = 50;

/// One photo of the folder that is watched.
pub struct NewPhoto {
    /// What the findings call it.
    pub file: String,
    /// Its path within the folder, with `/` between the parts. Folders that are named as dates give it its date.
    pub path: String,
    pub sorted: Sorted,
    /// The mean of its values, from 0 to 1.
    pub brightness: f32,
    /// Whether it only repeats another photo, and so is no draw of its own.
    pub is_repeat: bool,
}

/// All that monitoring found. Programs read these fields by name.
#[derive(Serialize)]
pub struct Monitoring {
    pub drift: bool,
    pub reasons: Vec<DriftReason>,
    #[serde(flatten)]
    pub now: Summary,
    /// The same figures for the held-out images that it is compared with.
    pub reference: Summary,
    pub shares: Vec<ClassShare>,
    /// Whether the classes' shares have changed, and explain all else that has.
    pub only_shares_changed: bool,
    pub strangest: Vec<Strange>,
    /// Empty unless the folder has folders of several dates.
    pub dates: Vec<Dated>,
    /// There is none without spot checks, or without a threshold.
    pub bound: Option<BoundCheck>,
    pub notes: Vec<String>,
    #[serde(skip)]
    no_bound: Vec<String>,
}

/// What a model made of some photos.
#[derive(Clone, Copy, Serialize)]
pub struct Summary {
    pub images: usize,
    /// Both are shares of the images.
    pub accepted: f64,
    pub none_of_these: f64,
    /// The mean confidence of those that are not flagged as none of the classes.
    pub estimated_accuracy: Option<f64>,
}

/// One way in which the photos have changed.
#[derive(Serialize)]
pub struct DriftReason {
    pub kind: &'static str,
    pub class: Option<String>,
    /// Set if it is the latest date that has changed, and not the folder as a whole.
    pub date: Option<String>,
    pub before: f64,
    pub now: f64,
    pub p_value: f64,
    pub message: String,
}

/// The share of the answers that name a class.
#[derive(Serialize)]
pub struct ClassShare {
    pub class: String,
    pub before: f64,
    pub now: f64,
    /// The share of the photos that truly are of it, if only the shares have changed.
    pub estimated: Option<f64>,
}

/// A photo that is unlike the training images.
#[derive(Serialize)]
pub struct Strange {
    /// Its position among the new photos.
    #[serde(skip)]
    pub photo: usize,
    pub file: String,
    pub label: String,
    pub novelty: f32,
    pub none_of_these: bool,
}

/// The photos of one date.
#[derive(Serialize)]
pub struct Dated {
    pub date: String,
    pub drift: bool,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Summary {
    fn of(images: &[Observation], accepted: usize) -> Self {
        let share = |count: usize| count as f64 / images.len() as f64;
        Self {
            images: images.len(),
            accepted: share(accepted),
            none_of_these: share(images.iter().filter(|image| image.is_none_of_these).count()),
            estimated_accuracy: estimated_accuracy(images),
        }
    }

    fn of_photos(photos: &[&NewPhoto]) -> Self {
        let images = Vec::from_iter(photos.iter().map(|photo| photo.sorted.observation));
        Self::of(
            &images,
            photos
                .iter()
                .filter(|photo| photo.sorted.is_accepted)
                .count(),
        )
    }
}

impl Monitoring {
    /// Compares one or more photos with the model's held-out images.
    pub fn new(manifest: &Manifest, baseline: &Baseline, photos: &[NewPhoto]) -> Self {
        let (classes, reference, all) = (
            &manifest.classes,
            &baseline.reference,
            Vec::from_iter(photos),
        );
        let by_date = by_date(photos);
        // The whole folder and its latest date share the chance of a false alarm.
        let false_alarms = if by_date.is_empty() {
            FALSE_ALARMS
        } else {
            FALSE_ALARMS / 2.0
        };
        let changes = |photos: &[&NewPhoto]| baseline.changes(photos, false_alarms);
        let of_all = changes(&all);
        let reason =
            |date: Option<&String>, change: &Change| words::reason(*change, classes, date.cloned());
        let mut reasons = Vec::from_iter(of_all.iter().map(|change| reason(None, change)));
        if let Some((date, latest)) = by_date.last() {
            let is_news =
                |change: &&Change| of_all.iter().all(|other| other.measure != change.measure);
            reasons.extend(
                changes(latest)
                    .iter()
                    .filter(is_news)
                    .map(|change| reason(Some(date), change)),
            );
        }

        let has_new_shares = of_all
            .iter()
            .any(|change| matches!(change.measure, Measure::Share(_)));
        // A change in the latest date alone can be lost in the whole folder.
        let is_latest_explained = || {
            (by_date.last()).is_none_or(|(_, latest)| {
                changes(latest).is_empty() || baseline.explaining_shares(latest).is_some()
            })
        };
        let estimated = (has_new_shares && is_latest_explained())
            .then(|| baseline.explaining_shares(&all))
            .flatten();
        let is_accepted = |image: &&Observation| {
            let threshold = manifest.acceptance().threshold(image.answer);
            !image.is_none_of_these
                && threshold.is_some_and(|least| image.confidence >= least.get() as f32)
        };
        let dated = |(date, photos): &(String, Vec<&NewPhoto>)| Dated {
            date: date.clone(),
            drift: !changes(photos).is_empty(),
            summary: Summary::of_photos(photos),
        };
        let undated = photos.len()
            - by_date
                .iter()
                .map(|(_, photos)| photos.len())
                .sum::<usize>();
        Self {
            drift: !reasons.is_empty(),
            reasons,
            now: Summary::of_photos(&all),
            reference: Summary::of(
                &reference.images,
                reference.images.iter().filter(is_accepted).count(),
            ),
            shares: shares(classes, &reference.images, photos, estimated.as_deref()),
            only_shares_changed: estimated.is_some(),
            strangest: strangest(classes, photos),
            dates: by_date.iter().map(dated).collect(),
            bound: None,
            no_bound: vec![words::without_spot_checks(manifest)],
            notes: words::notes(
                baseline,
                photos,
                if by_date.is_empty() { 0 } else { undated },
            ),
        }
    }

    /// Judges the model's bound too, or gives only its accuracy if it has none.
    pub fn with_spot_checks(mut self, manifest: &Manifest, checks: &[SpotCheck]) -> Self {
        self.bound = BoundCheck::new(manifest, checks);
        self.no_bound
            .extend(SpotCheck::accuracy(checks).map(words::measured_accuracy));
        self
    }

    /// Whether spot checks have shown that the bound does not hold.
    pub fn is_broken(&self) -> bool {
        self.bound
            .iter()
            .any(|bound| bound.all.standing == Standing::Broken)
    }

    /// Whether a person should look: the photos have changed, or the bound is broken.
    pub fn is_alarming(&self) -> bool {
        self.drift || self.is_broken()
    }

    /// The photos' probabilities, corrected for the classes' new shares, or why they should not be.
    pub fn corrected(
        &self,
        manifest: &Manifest,
        baseline: &Baseline,
        photos: &[NewPhoto],
    ) -> Result<PredictionFile, &'static str> {
        let shares: Option<Vec<_>> = self.shares.iter().map(|class| class.estimated).collect();
        let has_new_shares = self
            .reasons
            .iter()
            .any(|reason| reason.class.is_some() && reason.date.is_none());
        let weights = baseline.share_model.weights_for(&shares.ok_or(match has_new_shares {
            true => "More has changed than the classes' shares, so a correction for them could do harm.",
            false => "The classes' shares have not changed in the folder as a whole, so there is nothing to correct.",
        })?);
        Ok(PredictionFile {
            classes: manifest.classes.clone(),
            rows: photos
                .iter()
                .map(|photo| reweighted(&photo.sorted.scaled, &weights).into())
                .collect(),
            labels: None,
            ids: vec![Column {
                heading: "file".to_owned(),
                cells: photos.iter().map(|photo| photo.file.clone()).collect(),
            }],
            notes: Vec::new(),
        })
    }
}

/// The oldest is first. One date alone gives none.
fn by_date(photos: &[NewPhoto]) -> Vec<(String, Vec<&NewPhoto>)> {
    let mut dates = BTreeMap::<_, Vec<_>>::new();
    for photo in photos {
        if let Some(date) = dates::of_path(&photo.path) {
            dates.entry(date).or_default().push(photo);
        }
    }
    if dates.len() < 2 {
        Vec::new()
    } else {
        dates.into_iter().collect()
    }
}

fn shares(
    classes: &[String],
    before: &[Observation],
    photos: &[NewPhoto],
    estimated: Option<&[f64]>,
) -> Vec<ClassShare> {
    let sizes = [
        class_sizes(before.iter().map(|image| image.answer), classes.len()),
        class_sizes(
            photos.iter().map(|photo| photo.sorted.observation.answer),
            classes.len(),
        ),
    ];
    let share = |(position, class): (usize, &String)| ClassShare {
        class: class.clone(),
        before: sizes[0][position] as f64 / before.len() as f64,
        now: sizes[1][position] as f64 / photos.len() as f64,
        estimated: estimated.map(|shares| shares[position]),
    };
    classes.iter().enumerate().map(share).collect()
}

fn strangest(classes: &[String], photos: &[NewPhoto]) -> Vec<Strange> {
    let mut order = Vec::from_iter((0..photos.len()).filter(|&photo| !photos[photo].is_repeat));
    let seen = |photo: usize| photos[photo].sorted.observation;
    sort(&mut order, |&a, &b| {
        seen(b).novelty.total_cmp(&seen(a).novelty)
    });
    let strange = |photo: usize| Strange {
        photo,
        file: photos[photo].file.clone(),
        label: classes[seen(photo).answer].clone(),
        novelty: seen(photo).novelty,
        none_of_these: seen(photo).is_none_of_these,
    };
    order.into_iter().take(STRANGEST).map(strange).collect()
}
