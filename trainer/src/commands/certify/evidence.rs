//! Which photos may certify a model, and what it makes of them.

use anyhow::{Result, ensure};
use candor_bundle::format::HELD_OUT_FILE;
use candor_bundle::held_out::HeldOutSummary;
use candor_bundle::manifest::Manifest;
use candor_bundle::postprocessing::ThresholdData;
use candor_calibration::abstention::{
    AnsweredAs, Basis, ErrorBound, ORDERING_PART, Shortfall, fewest_answers,
};
use candor_calibration::classes::class_sizes;
use candor_calibration::conformal::Certified;
use candor_calibration::metrics::Outcome;
use candor_calibration::probability::Fraction;
use candor_calibration::text::{count, percent, some_of};

use crate::data::labelled::LabelledFolder;
use crate::run::place::Place;
use crate::run::saved_model::{LoadedModel, SavedModel};
use crate::run::seen_images::{self, Seen};

/// A folder's photos that count as independent draws which the model has never met.
pub(super) struct NewPhotos<'a> {
    pub(super) folder: &'a LabelledFolder,
    /// Their positions in the folder, in an order that is as good as random.
    pub(super) positions: Vec<usize>,
    /// The names of the photos that training or an earlier attempt has used.
    pub(super) refused: Vec<String>,
    /// Number of photos that only repeat another of this folder.
    pub(super) repeats: usize,
    pub(super) can_tell_seen: bool,
}

/// An image is `None` if it goes to review at any threshold.
pub(super) struct Evidence {
    /// These list the thresholds to try, and their order.
    ordering: Vec<AnsweredAs>,
    /// These test them.
    testing: Vec<AnsweredAs>,
    /// The same images, as the threshold that the model has now sees them.
    pub(super) screened: Vec<Option<Outcome>>,
    sets: Certified,
    /// The new bound is for photos like these, so monitoring must compare with them.
    pub(super) reference: HeldOutSummary,
}

impl<'a> NewPhotos<'a> {
    pub(super) fn select(
        folder: &'a LabelledFolder,
        bundle: &SavedModel,
        place: &Place,
    ) -> Result<Self> {
        let images = &folder.images;
        // The test images have shown how the model does, and so may have swayed the choice to certify it.
        let seen = Seen::of(bundle, place)?.with_test_images(place);
        let is_seen = seen.find(images, |label| folder.crowded.contains(&label));
        let (refused, mut positions): (Vec<_>, Vec<_>) =
            (0..images.len()).partition(|&image| is_seen[image]);
        let new = positions.len();
        positions.sort_by_key(|&image| (images.ids[image].group, images.ids[image].hash));
        positions.dedup_by_key(|image| images.ids[*image].group);
        Ok(Self {
            folder,
            repeats: new - positions.len(),
            positions,
            refused: Vec::from_iter(refused.iter().map(|&image| images.ids[image].name.clone())),
            can_tell_seen: seen.is_complete(),
        })
    }

    pub(super) fn basis(&self) -> Basis {
        if self.can_tell_seen {
            Basis::CertifySplit
        } else {
            Basis::UncheckedImages
        }
    }

    /// Those of the model's `classes` that none of the photos has.
    pub(super) fn missing<'c>(&self, classes: &'c [String]) -> Vec<&'c String> {
        let labels = self
            .positions
            .iter()
            .map(|&image| self.folder.images.labels[image]);
        let sizes = class_sizes(labels, classes.len() + self.folder.unknown_classes.len());
        let classes = classes.iter().zip(sizes);
        classes
            .filter(|&(_, size)| size == 0)
            .map(|(class, _)| class)
            .collect()
    }

    /// Refuses an attempt that could not succeed, before it uses up the photos.
    pub(super) fn check_enough(&self, target: Fraction, bundle: &SavedModel) -> Result<()> {
        let fewest = fewest_answers(target.get()) as usize;
        let fewest = match bundle.manifest.files.contains_key(HELD_OUT_FILE) {
            true => fewest,
            false => (fewest * ORDERING_PART).div_ceil(ORDERING_PART - 1) + 1,
        };
        let refused = self.refused.first().map_or(String::new(), |name| {
            format!(
                " Another {} are refused, such as {name}, because training or an earlier attempt has used them.",
                count(self.refused.len())
            )
        });
        ensure!(
            self.positions.len() >= fewest,
            "the number of new and different photos is {}, but a target of {} takes at least {}, and usually several times as many.{refused} \
             Label more, and run this again; this does not count as an attempt",
            count(self.positions.len()),
            percent(target.get()),
            count(fewest),
        );
        let (classes, missing) = (
            &bundle.manifest.classes,
            self.missing(&bundle.manifest.classes),
        );
        ensure!(
            classes.len() - missing.len() >= 2,
            "it has no new photo of {}. Draw the photos at random from all that the model will meet, and run this again; this does not count as an attempt",
            some_of(&missing)
        );
        Ok(())
    }

    /// Those of the whole folder, so that no repeat can stand in for its twin next time.
    pub(super) fn fingerprints(&self) -> Vec<u8> {
        seen_images::of_splits(&[&self.folder.images])
    }
}

impl Evidence {
    pub(super) fn gather(
        photos: &NewPhotos,
        bundle: &SavedModel,
        model: &LoadedModel,
    ) -> Result<Self> {
        let (manifest, images) = (&bundle.manifest, &photos.folder.images);
        let (postprocessor, method) = (manifest.postprocessor(), manifest.recommended_method);
        let outputs = model.classify_all(images, &photos.positions)?;
        let labels = photos.positions.iter().map(|&image| images.labels[image]);
        let mut answers = Vec::from_iter(outputs.iter().zip(labels));
        let ordering = match manifest.files.contains_key(HELD_OUT_FILE) {
            true => HeldOutSummary::from_file(
                HELD_OUT_FILE,
                &bundle.read(HELD_OUT_FILE)?,
                manifest.classes.len(),
            )?
            .answered_as(postprocessor.judge(method)),
            false => postprocessor.answered_as(
                &Vec::from_iter(answers.drain(..answers.len() / ORDERING_PART)),
                method,
            ),
        };
        Ok(Self {
            ordering,
            testing: postprocessor.answered_as(&answers, method),
            screened: postprocessor.screen(&answers, method),
            sets: postprocessor.sets(&answers, method),
            reference: HeldOutSummary::new(manifest, &answers),
        })
    }

    /// The same model, whose recommended method has the thresholds and the conformal sets of these photos.
    pub(super) fn certify(
        &self,
        manifest: &Manifest,
        target: Fraction,
        basis: Basis,
    ) -> (Manifest, Result<ErrorBound, Shortfall>) {
        let mut certified = manifest.clone();
        let own = certified.decision.of_mut(manifest.recommended_method);
        (own.certified, own.basis, own.estimate) = (self.sets.clone(), basis, None);
        let images = ThresholdData {
            validation: &self.ordering,
            certify: &self.testing,
            lost: 0,
        };
        let bound = own.certify(&images, target, manifest.classes.len());
        (certified, bound)
    }
}
