//! Makes the splits that a data set lacks, and keeps any group of images from lying in two.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use candor_calibration::abstention::{CertifySize, lowest_certifiable_error};
use candor_calibration::classes::class_sizes;
use candor_images::near_duplicates::Hash;

use super::duplicates::Pair;
use super::listing::{Listing, share_of};
use super::reviews::roles::SetAside;
use super::roles::{Origin, Role, StoredRoles};
use super::scan::Scanned;
use crate::recipe::{DataRecipe, Recipe};

const CERTIFY_SHARE_OF_VALIDATION: f64 = 0.6;
/// To be cross-validated, two classes need a group each to test on, to calibrate on and to train on.
const FEWEST_GROUPS: usize = 3;
/// With more groups than this, DINOv2 can spare a test split. Up to here the folds give the figures.
const FEWEST_TO_TEST: usize = 1000;

/// How the images have been divided.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scheme {
    FourSplits,
    /// `certify_images` is the size of the certify split, or the size that it would have had if it was too small to make.
    Folds {
        certify_images: usize,
    },
}

/// Also gives each image that was left out, with the one that a held-out split keeps in its place.
///
/// Where photos have been `reviewed`, their spot checks are the certify split, and no other is drawn.
pub(super) fn split(
    listing: &mut Listing<Scanned>,
    recipe: &Recipe,
    earlier: &StoredRoles,
    reviewed: Option<SetAside>,
) -> Result<(Scheme, Vec<Pair>)> {
    let draws_certify = reviewed.is_none();
    let scheme = match cross_validates(listing, recipe, earlier)? {
        true => hold_out_beside_folds(listing, recipe, earlier, draws_certify),
        false => hold_out(listing, &recipe.data, earlier, draws_certify),
    };
    if let Some(SetAside {
        doubtful,
        spot_checks,
    }) = reviewed
    {
        let [train, _, certify, _] = &mut listing.splits;
        train.extend(doubtful);
        train.sort_by_key(|image| {
            (
                image.id.group,
                image.id.origin == Origin::Doubtful,
                image.id.hash,
            )
        });
        *certify = spot_checks;
        certify.sort_by_key(|image| (image.id.group, image.id.hash));
    }
    let leaks = remove_leaks(&mut listing.splits);
    let certify = &mut listing.splits[Role::Certify as usize];
    // The guarantees count each certify image as a draw of its own. One that had that role before keeps it.
    let (mut groups, is_new) = (HashSet::new(), |image: &Scanned| {
        !earlier.0.contains_key(&image.id.hash)
    });
    let kept = HashSet::<_>::from_iter(
        certify
            .iter()
            .filter(|image| !is_new(image))
            .map(|image| image.id.group),
    );
    certify.retain(|image| {
        !(is_new(image) && kept.contains(&image.id.group)) && groups.insert(image.id.group)
    });
    Ok((scheme, leaks))
}

/// Whether the images are few enough to cross-validate, and nothing rules that out.
fn cross_validates(
    listing: &mut Listing<Scanned>,
    recipe: &Recipe,
    earlier: &StoredRoles,
) -> Result<bool> {
    let [train, validation, certify, test] = &listing.splits;
    // A group that a held-out split has too will leave the training images.
    let mut seen = HashSet::<_>::from_iter(certify.iter().chain(test).map(|image| image.id.group));
    let groups = train.iter().filter(|image| seen.insert(image.id.group));
    let sizes = class_sizes(groups.map(|image| image.label), listing.classes.len());
    // Whoever makes a validation split by hand may have a reason, such as many views of each object.
    let suits = validation.is_empty()
        && train.len() <= recipe.data.cross_validate_up_to as usize
        && sizes
            .iter()
            .filter(|&&groups| groups >= FEWEST_GROUPS)
            .count()
            >= 2;
    if !suits {
        return Ok(false);
    }
    let were_split = earlier.drew(Role::Validation, train.iter().map(|image| image.id.hash));
    let obstacle = match recipe.setting_that_needs_splits()? {
        Some(setting) => Some(format!("the setting {setting} needs held-out splits")),
        None => were_split.then(|| {
            "the earlier run in this folder split them, and they keep their roles. To cross-validate them, choose another --out".to_owned()
        }),
    };
    let note = |cause| format!("So few images would be cross-validated, but {cause}.");
    listing.notes.extend(obstacle.iter().map(note));
    Ok(obstacle.is_none())
}

/// Makes a certify split if that could certify the target, and a test split if there are images to spare, or each if an earlier run did.
///
/// Every other training image goes into the folds.
fn hold_out_beside_folds(
    listing: &mut Listing<Scanned>,
    recipe: &Recipe,
    earlier: &StoredRoles,
    draws_certify: bool,
) -> Scheme {
    let classes = listing.classes.len();
    let [train, _, certify, test] = &mut listing.splits;
    let groups =
        |pool: &[Scanned]| HashSet::<_>::from_iter(pool.iter().map(|image| image.id.group)).len();
    let draw = |pool: &mut Vec<Scanned>, role: Role, share: f64, is_wanted: bool| {
        let had_one = earlier.drew(role, pool.iter().map(|image| image.id.hash));
        let stored = |image: &Scanned| match earlier.0.get(&image.id.hash)? {
            (then, _) if *then == role => had_one.then_some(Earlier::Taken),
            (Role::Train, _) => had_one.then_some(Earlier::Stayed),
            _ => Some(Earlier::InAnotherSplit),
        };
        // Most of DINOv2's photos are too many to keep back for a target that they cannot certify.
        let must_stay = role == Role::Test || !recipe.uses_dinov2();
        match is_wanted || (had_one && must_stay) {
            true => carve(pool, share, classes, stored),
            false => Vec::new(),
        }
    };
    let has_own_test = !test.is_empty();
    if !has_own_test {
        let is_wanted = recipe.uses_dinov2() && groups(train) > FEWEST_TO_TEST;
        *test = draw(train, Role::Test, recipe.data.test_share.get(), is_wanted);
    }
    let size = certify_size(recipe, groups(train), classes, !test.is_empty());
    let (CertifySize::Enough(usual_size) | CertifySize::TooFew(usual_size)) = size;
    if certify.is_empty() && draws_certify {
        let share = usual_size as f64 / groups(train) as f64;
        *certify = draw(
            train,
            Role::Certify,
            share,
            size == CertifySize::Enough(usual_size),
        );
        let note = has_own_test && !certify.is_empty();
        listing
            .notes
            .extend(note.then(|| CERTIFY_FROM_TRAIN.to_owned()));
    }
    train.sort_by_key(|image| (image.id.group, image.id.hash));
    train
        .iter_mut()
        .for_each(|image| image.id.origin = Origin::CrossValidated);
    let certify_images = if certify.is_empty() {
        usual_size
    } else {
        certify.len()
    };
    Scheme::Folds { certify_images }
}

/// DINOv2 needs few images to train on, so its share is chosen. A CNN's is what four splits would have given it.
fn certify_size(recipe: &Recipe, groups: usize, classes: usize, has_test: bool) -> CertifySize {
    if recipe.uses_dinov2() && !recipe.class_targets.is_empty() {
        return CertifySize::all_that_can_be_spared(groups, classes, recipe.target_error);
    }
    if recipe.uses_dinov2() {
        return CertifySize::choose(groups, classes, recipe.target_error);
    }
    let data = &recipe.data;
    let after_test = if has_test {
        1.0
    } else {
        1.0 - data.test_share.get()
    };
    let share = after_test * (1.0 - data.validation_share.get()) * data.certify_share.get();
    match share_of(groups, share) {
        size if lowest_certifiable_error(size) <= recipe.target_error.get() => {
            CertifySize::Enough(size)
        }
        size => CertifySize::TooFew(size),
    }
}

const CERTIFY_FROM_TRAIN: &str = "Its certify images come from its train folder. If that holds several views or altered copies of one object, \
    the error bound will not hold: give it a certify folder, or a test folder and a val folder of some size.";

fn hold_out(
    listing: &mut Listing<Scanned>,
    recipe: &DataRecipe,
    earlier: &StoredRoles,
    draws_certify: bool,
) -> Scheme {
    let classes = listing.classes.len();
    // Draws the images that have one of the roles `taken` from a pool, whose own role is `stays`.
    let draw = |pool: &mut Vec<Scanned>, share: f64, taken: &[Role], stays: Role| {
        carve(pool, share, classes, |image| {
            match earlier.0.get(&image.id.hash)? {
                (role, Origin::Drawn) if taken.contains(role) => Some(Earlier::Taken),
                (role, Origin::Drawn) if *role == stays => Some(Earlier::Stayed),
                (_, Origin::Drawn | Origin::SpotCheck) if stays == Role::Train => {
                    Some(Earlier::InAnotherSplit)
                }
                _ => None,
            }
        })
    };
    let [train, validation, certify, test] = &mut listing.splits;
    let is_own = super::is_own(&listing.credit);
    let wants_certify = draws_certify && certify.is_empty() && recipe.certify_share.get() > 0.0;
    let mut note = |note: &str| listing.notes.extend(is_own.then(|| note.to_owned()));
    // Whoever splits by hand may have a reason, such as many views of each object, so certify follows their split.
    if is_own && wants_certify && !validation.is_empty() && !test.is_empty() {
        *certify = draw(
            validation,
            CERTIFY_SHARE_OF_VALIDATION,
            &[Role::Certify],
            Role::Validation,
        );
    }
    if wants_certify && !certify.is_empty() {
        note("It has no certify folder, so most of its validation images are the certify split.");
    } else if wants_certify && validation.len() + test.len() > 0 {
        note(CERTIFY_FROM_TRAIN);
    }
    // Where `val` is all that is held out, as in ImageNet, published results are on it.
    if test.is_empty() && !validation.is_empty() {
        *test = std::mem::take(validation);
        note("It has no test folder, so its validation images are the test split.");
    }
    if test.is_empty() {
        let taken: &[_] = if recipe.halve_test {
            &[Role::Test, Role::Validation]
        } else {
            &[Role::Test]
        };
        *test = draw(train, recipe.test_share.get(), taken, Role::Train);
    }
    if validation.is_empty() {
        *validation = match recipe.halve_test {
            true => draw(test, 0.5, &[Role::Validation], Role::Test),
            false => draw(
                train,
                recipe.validation_share.get(),
                &[Role::Validation],
                Role::Train,
            ),
        };
    }
    if wants_certify && certify.is_empty() {
        *certify = draw(
            train,
            recipe.certify_share.get(),
            &[Role::Certify],
            Role::Train,
        );
    }
    Scheme::FourSplits
}

/// What became of an image when an earlier run drew this split. A group goes by the last of these that one of its images has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Earlier {
    Stayed,
    InAnotherSplit,
    Taken,
}

/// Takes whole groups out of `pool` until it has a share of each class, but never a class's last image.
///
/// An earlier run's images go where they went then.
/// Among the others the hashes choose, so the split is the same for every seed, layout and file name.
fn carve(
    pool: &mut Vec<Scanned>,
    share: f64,
    classes: usize,
    stored: impl Fn(&Scanned) -> Option<Earlier>,
) -> Vec<Scanned> {
    pool.sort_by_key(|image| (image.id.group, image.id.hash));
    pool.iter_mut()
        .for_each(|image| image.id.origin = Origin::Drawn);
    let mut taken = choose(pool, share, classes, &stored);
    let refilled = choose(pool, share, classes, &|image| {
        stored(image).filter(|&then| then != Earlier::Stayed)
    });
    // Most images that had this role may have been removed, with few new ones in their place.
    if 2 * taken.len() < refilled.len() {
        eprintln!(
            "note: a split has under half of its share left, so some images that had another role in the earlier run now fill it."
        );
        taken = refilled;
    }
    pool.extract_if(.., |image| taken.contains(&image.id.group))
        .collect()
}

/// The groups to take.
fn choose(
    pool: &[Scanned],
    share: f64,
    classes: usize,
    stored: &dyn Fn(&Scanned) -> Option<Earlier>,
) -> HashSet<Hash> {
    let mut left = class_sizes(pool.iter().map(|image| image.label), classes);
    let goals = Vec::from_iter(
        left.iter()
            .map(|&size| size.saturating_sub(share_of(size, share))),
    );
    let groups = pool.chunk_by(|a, b| a.id.group == b.id.group);
    let mut groups =
        Vec::from_iter(groups.map(|group| (group.iter().filter_map(stored).max(), group)));
    groups.retain(|(stored, _)| stored.is_none_or(|then| then == Earlier::Taken));
    groups.sort_by_key(|(stored, _)| stored.is_none());
    let mut taken = HashSet::new();
    for (stored, group) in groups {
        let labels = || group.iter().map(|image| image.label);
        if stored.is_none() && labels().all(|label| left[label] <= goals[label]) {
            continue;
        }
        labels().for_each(|label| left[label] -= 1);
        if labels().all(|label| left[label] > 0) {
            taken.insert(group[0].id.group);
        } else {
            labels().for_each(|label| left[label] += 1);
        }
    }
    taken
}

/// A group that lies in several splits stays in the one that is last in the order of `Role`.
fn remove_leaks(splits: &mut [Vec<Scanned>; 4]) -> Vec<Pair> {
    let mut splits = Vec::from_iter(splits.iter_mut().rev());
    let mut leaks = Vec::new();
    for later in 1..splits.len() {
        let (kept, rest) = splits.split_at_mut(later);
        // By an image's own hash as well, so that an exact copy is named where there is one.
        let twins = HashMap::<_, _>::from_iter(
            kept.iter()
                .flat_map(|split| split.iter())
                .flat_map(|image| [image.id.group, image.id.hash].map(|key| (key, image))),
        );
        rest[0].retain(|image| {
            let twin = twins.get(&image.id.hash).or(twins.get(&image.id.group));
            leaks.extend(twin.map(|&twin| Pair::of([image, twin])));
            twin.is_none()
        });
    }
    leaks
}
