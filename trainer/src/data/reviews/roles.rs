//! Gives reviewed photos their roles. A doubtful one only trains, and only a spot check that is new certifies.
//!
//! An earlier model's certify images set the threshold that chose the doubtful photos. They have so had a part in
//! any model that learns from those, and can certify none.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use candor_calibration::abstention::SpotChecks;
use candor_images::decode::Levels;
use candor_review::file::Label;
use serde::Serialize;

use super::freshness::{attempt_name, which_are_new};
use super::{ReadPhoto, ReviewFaults, Reviews, Whereabouts};
use crate::data::EarlierRun;
use crate::data::listing::{Entry, Listing};
use crate::data::roles::{Origin, Role};
use crate::data::scan::{Keep, Scanned, scan};
use crate::io::image_files::Unreadable;
use crate::recipe::Recipe;

/// What became of the reviewed photos.
#[derive(Clone, Default, Serialize)]
pub(crate) struct ReviewAudit {
    /// These only train.
    pub(crate) doubtful: usize,
    /// These teach it to refuse.
    pub(crate) none_of_these: usize,
    /// The spot checks that certify this model, and those of them that have no class.
    pub(crate) certifying: usize,
    pub(crate) certifying_without_class: usize,
    /// Those among them that count as skipped, because a model has trained on them as doubtful photos.
    pub(crate) already_doubtful: usize,
    /// Spot checks of the same reviews that are missing, changed or unreadable, and count as accepted mistakes.
    pub(crate) lost: usize,
    /// Whether the folder held no earlier run, which would tell the used spot checks from new ones.
    pub(crate) is_unchecked: bool,
    /// New spot checks that are too few to try, and stay unused.
    pub(crate) waiting: usize,
    /// Spot checks that are not new, and so train.
    pub(crate) used_before: usize,
    /// Earlier certify images, which now train.
    pub(crate) former_certify: usize,
    /// Reviewed photos that are test or validation images, and stay so.
    pub(crate) held_out: Vec<String>,
    /// Copies in the class folders whose label the review overrules.
    pub(crate) relabelled: Vec<String>,
    #[serde(flatten)]
    pub(crate) faults: ReviewFaults,
    /// Names all that decides the model. The same again is no new model, and so keeps its spot checks.
    #[serde(skip)]
    pub(crate) attempt: String,
}

/// The reviewed photos that have no class. The others have joined the training images, where their origins mark them.
#[derive(Default)]
pub(in crate::data) struct Reviewed {
    pub(in crate::data) audit: ReviewAudit,
    /// New spot checks. Their labels are past the last class.
    checks_without_class: Vec<Scanned>,
}

/// What splitting must not deal out.
pub(in crate::data) struct SetAside {
    pub(in crate::data) doubtful: Vec<Scanned>,
    pub(in crate::data) spot_checks: Vec<Scanned>,
}

/// Reads the photos that were found.
pub(in crate::data) fn read(
    reviews: &Reviews,
    listing: &Listing<Scanned>,
    levels: Levels,
    keep: Keep,
) -> Result<(Vec<ReadPhoto>, Vec<Unreadable>)> {
    let entry = |(position, (_, place)): (usize, &(_, Whereabouts))| match place {
        Whereabouts::Found(file) => Some(Entry::of_file(file.clone(), position)),
        _ => None,
    };
    let entries = Vec::from_iter(reviews.photos.iter().enumerate().filter_map(entry));
    ensure!(
        !entries.is_empty() || reviews.photos.is_empty(),
        "none of the reviewed photos can be found as it was, such as {}; put the review beside the folder that was reviewed, or copy its photos into the class folders",
        reviews.photos[0].0.row.file
    );
    if entries.is_empty() {
        return Ok(Default::default());
    }
    let mut own = Listing::of_one_split(listing.credit.clone(), Vec::new(), entries);
    own.set_levels(levels);
    let (
        Listing {
            splits: [.., images],
            ..
        },
        unreadable,
    ) = scan(own, keep);
    let with_label = |mut image: Scanned| {
        let photo = reviews.photos[image.label].0.clone();
        image.label = photo.row.label.position(listing.classes.len());
        ReadPhoto { photo, image }
    };
    Ok((images.into_iter().map(with_label).collect(), unreadable))
}

impl Reviewed {
    /// Puts the photos among the training images, or among the `others` that are of no class. `files` counts each class's.
    ///
    /// There is nothing to do unless a photo is reviewed now, or was doubtful in the earlier run.
    pub(in crate::data) fn join(
        (reviews, mut photos): (&Reviews, Vec<ReadPhoto>),
        (listing, files, others): (&mut Listing<Scanned>, &mut [usize], &mut Vec<Scanned>),
        (recipe, earlier): (&Recipe, &EarlierRun),
    ) -> Result<Option<Self>> {
        let was_doubtful =
            |image: &Scanned| earlier.roles.origin(image.id.hash) == Some(Origin::Doubtful);
        if recipe.data.reviewed.is_empty() && !listing.splits.iter().flatten().any(was_doubtful) {
            return Ok(None);
        }
        let mut reviewed = Self::default();
        reviewed.audit.faults = reviews.faults();
        let read = HashSet::<_>::from_iter(photos.iter().map(|one| &one.photo.row.fingerprint));
        let all = reviews.photos.iter().map(|(photo, _)| photo);
        let lost = Vec::from_iter(
            all.filter(|photo| photo.is_spot_check() && !read.contains(&photo.row.fingerprint)),
        );
        reviewed.keep_roles(listing, &mut photos, earlier);
        let train = &mut listing.splits[0];
        reviewed.remove_copies(train, &photos, files);
        let doubtful = photos
            .iter()
            .filter(|one| one.photo.is_doubtful)
            .map(|one| one.image.id.hash);
        let doubtful = HashSet::<_>::from_iter(doubtful);
        for image in train
            .iter_mut()
            .filter(|image| was_doubtful(image) || doubtful.contains(&image.id.hash))
        {
            image.id.origin = Origin::Doubtful;
        }

        reviewed.audit.attempt = attempt_name(
            recipe,
            listing.splits.iter().flatten().chain(&*others),
            &photos,
        )?;
        let is_new = which_are_new(&photos, earlier, &reviewed.audit.attempt);
        let new = || {
            photos
                .iter()
                .zip(&is_new)
                .filter_map(|(one, is_new)| is_new.then_some(one))
        };
        let new_reviews = HashSet::<_>::from_iter(new().map(|one| one.photo.review));
        reviewed.audit.lost = lost
            .iter()
            .filter(|photo| new_reviews.contains(&photo.review))
            .count();
        reviewed.audit.is_unchecked = earlier.roles.0.is_empty();
        // A spot check must not teach the refusal that it then tests.
        let checks = HashSet::<_>::from_iter(new().map(|one| one.image.id.hash));
        others.retain(|image| !checks.contains(&image.id.hash));
        for (ReadPhoto { photo, mut image }, is_new) in photos.into_iter().zip(is_new) {
            let is_doubtful = photo.is_doubtful || was_doubtful(&image);
            let mut check = is_new.then(|| image.clone());
            if is_doubtful {
                image.id.origin = Origin::Doubtful;
                // To drop such a spot check would leave only the easy ones.
                check
                    .iter_mut()
                    .for_each(|check| check.label = Label::Skipped.position(files.len()));
                reviewed.audit.already_doubtful += usize::from(is_new);
            } else if let Some(check) = check.take_if(|check| check.label < files.len()) {
                image = check;
                image.id.origin = Origin::SpotCheck;
            }
            reviewed.audit.used_before += usize::from(!is_new && !is_doubtful);
            match photo.row.label {
                Label::Class(class) => {
                    files[class] += 1;
                    listing.splits[0].push(image);
                }
                Label::NoneOfThese if is_doubtful || !is_new => {
                    reviewed.audit.none_of_these += 1;
                    others.push(Scanned { label: 0, ..image });
                }
                _ => {}
            }
            reviewed.checks_without_class.extend(check);
        }
        reviewed
            .checks_without_class
            .iter_mut()
            .for_each(|check| check.id.origin = Origin::SpotCheck);
        others.sort_by_key(|image| image.id.hash);
        others.dedup_by_key(|image| image.id.hash);
        Ok(Some(reviewed))
    }

    /// Earlier certify images train. Test and validation images stay so, and their reviews are put aside.
    fn keep_roles(
        &mut self,
        listing: &mut Listing<Scanned>,
        photos: &mut Vec<ReadPhoto>,
        earlier: &EarlierRun,
    ) {
        let [train, validation, certify, test] = &mut listing.splits;
        let was_certify = |image: &&Scanned| {
            matches!(
                earlier.roles.0.get(&image.id.hash),
                Some((Role::Certify, Origin::Drawn))
            )
        };
        self.audit.former_certify = certify.len() + train.iter().filter(was_certify).count();
        train.append(certify);

        let is_held_out = |image: &&Scanned| {
            matches!(
                earlier.roles.role(image.id.hash),
                Some(Role::Validation | Role::Test)
            )
        };
        let held_out = validation
            .iter()
            .chain(&*test)
            .chain(train.iter().filter(is_held_out));
        let held_out = HashSet::<_>::from_iter(held_out.map(|image| image.id.hash));
        let staying = photos.extract_if(.., |one| held_out.contains(&one.image.id.hash));
        self.audit.held_out = staying.map(|one| one.photo.row.file).collect();
    }

    /// The review's own entry stands for a photo that has been copied into the class folders.
    fn remove_copies(
        &mut self,
        train: &mut Vec<Scanned>,
        photos: &[ReadPhoto],
        files: &mut [usize],
    ) {
        let labelled = photos
            .iter()
            .filter(|one| one.photo.row.label != Label::Skipped);
        let labels =
            HashMap::<_, _>::from_iter(labelled.map(|one| (one.image.id.hash, one.image.label)));
        for copy in train.extract_if(.., |image| labels.contains_key(&image.id.hash)) {
            files[copy.label] -= 1;
            self.audit
                .relabelled
                .extend((labels[&copy.id.hash] != copy.label).then_some(copy.id.name));
        }
    }

    /// Takes the reviewed photos out of the training images, once those have been grouped.
    pub(in crate::data) fn set_aside(
        listing: &mut Listing<Scanned>,
        earlier: &EarlierRun,
        audit: &mut ReviewAudit,
    ) -> SetAside {
        let groups = |is_wanted: &dyn Fn(usize, &Scanned) -> bool| {
            let all = listing
                .splits
                .iter()
                .enumerate()
                .flat_map(|(split, images)| images.iter().map(move |image| (split, image)));
            HashSet::<_>::from_iter(
                all.filter(|&(split, image)| is_wanted(split, image))
                    .map(|(_, image)| image.id.group),
            )
        };
        let had_a_role = |image: &Scanned| earlier.roles.role(image.id.hash).is_some();
        let old = groups(&|split, image| match image.id.origin {
            Origin::SpotCheck => false,
            Origin::Doubtful => had_a_role(image),
            // With no earlier run to ask, any photo of the class folders may have trained the model that was reviewed.
            _ => split > 0 || had_a_role(image) || earlier.roles.0.is_empty(),
        });
        let doubted = groups(&|_, image| image.id.origin == Origin::Doubtful);
        let train = &mut listing.splits[0];
        for image in train.iter_mut() {
            if image.id.origin == Origin::SpotCheck && old.contains(&image.id.group) {
                image.id.origin = Origin::Given;
                audit.used_before += 1;
            } else if image.id.origin == Origin::Given
                && doubted.contains(&image.id.group)
                && !had_a_role(image)
            {
                // It may be a doubtful photo that was saved again.
                image.id.origin = Origin::Doubtful;
            }
        }
        let mut take =
            |origin| Vec::from_iter(train.extract_if(.., |image| image.id.origin == origin));
        SetAside {
            doubtful: take(Origin::Doubtful),
            spot_checks: take(Origin::SpotCheck),
        }
    }

    /// Gives the spot checks without a class that certify, and those with one that wait because all are too few.
    pub(in crate::data) fn settle(
        &self,
        listing: &mut Listing<Scanned>,
        recipe: &Recipe,
        audit: &mut ReviewAudit,
    ) -> [Vec<Scanned>; 2] {
        let [train, _, certify, _] = &mut listing.splits;
        audit.doubtful = train
            .iter()
            .filter(|image| image.id.origin == Origin::Doubtful)
            .count();
        let checks = certify.len() + self.checks_without_class.len();
        if checks < SpotChecks::for_target(recipe.target_error).fewest {
            (audit.waiting, audit.lost) = (checks, 0);
            return [Vec::new(), std::mem::take(certify)];
        }
        (audit.certifying, audit.certifying_without_class) =
            (checks, self.checks_without_class.len());
        [self.checks_without_class.clone(), Vec::new()]
    }
}
