//! A data set that has been read and grouped, before its images get their roles.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use candor_calibration::order::FOLDS;
use candor_images::decode::Levels;
use candor_images::near_duplicates::join_objects;
use candor_nets::Rows;
use candor_training::Images;

use super::anything_else::AnythingElse;
use super::audit::Audit;
use super::duplicates::{self, Duplicates};
use super::listing::{Listing, Untrained};
use super::reviews::Reviews;
use super::reviews::roles::{self, Reviewed};
use super::roles::Role;
use super::scan::{self, Keep, Scanned};
use super::{Dataset, EarlierRun, ImageId, Scheme, Source, Split, is_own, sample, splitting};
use crate::io::image_files::Unreadable;
use crate::recipe::Recipe;

pub(crate) struct Undivided {
    root: PathBuf,
    listing: Listing<Scanned>,
    /// Each class's number of files.
    files: Vec<usize>,
    unreadable: Vec<Unreadable>,
    duplicates: Duplicates,
    image_size: u32,
    input_size: u32,
    levels: Levels,
    anything_else: Arc<Split>,
    reviewed: Option<Reviewed>,
}

impl Undivided {
    /// What the `earlier` run decided stays, so that its images keep their cached features.
    pub(crate) fn read(recipe: &Recipe, earlier: &EarlierRun) -> Result<Self> {
        let data = &recipe.data;
        let folder = match Source::of(&data.source)? {
            Source::Sample => None,
            Source::Folder(path) => Some(path),
            Source::Download(archive) => Some(archive.folder()?),
        };
        let root = folder.as_deref().unwrap_or(Path::new(&data.source));
        let listing = folder
            .as_deref()
            .map_or_else(sample::list, Listing::of_folder);
        let mut listing = listing.with_context(|| root.display().to_string())?;
        listing
            .notes
            .extend(listing.untrained.iter().map(Untrained::note));
        let others = AnythingElse::find(&data.anything_else)?;
        if let (Some(folder), None) = (&earlier.anything_else, &others) {
            listing.notes.push(format!("The earlier run in this folder learned to refuse, and this one will not. To keep that, add --anything-else {folder}."));
        }
        if let Some(others) = &others {
            others.remove_from(&mut listing)?;
        }
        anyhow::ensure!(
            data.reviewed.is_empty() || is_own(&listing.credit),
            "a review adds to your own photos, but this run would train on {}; add --data with the folder that the reviewed model learned from",
            listing.credit.name
        );
        let reviews = Reviews::read(&data.reviewed, &listing.classes, root)?;
        listing
            .notes
            .extend(earlier.forgotten_reviews(&data.reviewed));
        listing.keep_share(data.share);
        let levels = earlier.levels(listing.measure_range());
        listing.set_levels(levels);

        let (mut files, side) = (
            listing.class_sizes(),
            scan::typical_side(&listing.splits[0]),
        );
        let input_size = recipe.input_size(files.iter().sum(), side);
        // Detail beyond the input's is of no use to the network, so it is not kept.
        let [image_size, input_size] =
            earlier.sizes(side.min(recipe.largest_size(input_size)), input_size);
        let keep = Keep {
            size: image_size,
            memory_mb: data.memory_mb,
            // `evaluate` needs those of a user's own photos, to tell them from new ones.
            sketches: data.group_near_duplicates
                || recipe.bundle.fingerprints
                || is_own(&listing.credit),
        };
        let (mut listing, mut unreadable) = scan::scan(listing, keep);
        let others = others.map(|others| others.read(&mut listing, levels, keep));
        let (mut others, unreadable_others) = others.transpose()?.unwrap_or_default();
        let (photos, unreadable_reviewed) = roles::read(&reviews, &listing, levels, keep)?;
        unreadable.extend(unreadable_others.into_iter().chain(unreadable_reviewed));
        let reviewed = Reviewed::join(
            (&reviews, photos),
            (&mut listing, &mut files, &mut others),
            (recipe, earlier),
        )?;
        let duplicates = duplicates::group(&mut listing, data.group_near_duplicates);
        Ok(Self {
            root: root.to_owned(),
            listing,
            files,
            unreadable,
            duplicates,
            image_size,
            input_size,
            levels,
            anything_else: Split::new(others),
            reviewed,
        })
    }

    /// Every image of the classes.
    pub(crate) fn images(&self) -> Arc<Split> {
        Split::new(self.listing.splits.concat())
    }

    /// Joins the groups that show one object, by the features of [`Self::images`]. Gives how many fewer groups there then are.
    pub(crate) fn join_objects(&mut self, features: &Rows) -> usize {
        let images = self.images();
        let before = images.groups();
        let members = join_objects(&Vec::from_iter(features.iter()), &images.labels, &before);
        self.duplicates.groups = duplicates::mark(&mut self.listing, members);
        before.len() - self.images().groups().len()
    }

    /// Gives each image a role, which is the one that it had in the `earlier` run if it had one, and audits the result.
    pub(crate) fn divide(&self, recipe: &Recipe, earlier: &EarlierRun) -> Result<Dataset> {
        let mut listing = self.listing.clone();
        let mut review = self
            .reviewed
            .as_ref()
            .map(|reviewed| (reviewed, reviewed.audit.clone()));
        let aside = review
            .as_mut()
            .map(|(_, audit)| Reviewed::set_aside(&mut listing, earlier, audit));
        let (mut scheme, leaks) = splitting::split(&mut listing, recipe, &earlier.roles, aside)?;
        let settled = review
            .as_mut()
            .map(|(reviewed, audit)| reviewed.settle(&mut listing, recipe, audit));
        let [without_class, waiting] = settled.unwrap_or_default();
        let (unreadable, duplicates) = (self.unreadable.clone(), self.duplicates.clone());
        let mut audit = Audit::new(
            &self.root,
            &listing,
            &self.files,
            unreadable,
            duplicates,
            leaks,
        );
        audit.folds = (scheme != Scheme::FourSplits).then_some(FOLDS);
        if let Some((_, review)) = review {
            if let Scheme::Folds { certify_images } = &mut scheme {
                *certify_images = review.certifying + review.waiting;
            }
            audit.add_review(review);
            listing.splits[Role::Certify as usize].extend(without_class);
        }
        let [train, validation, certify, test] = listing.splits.map(Split::new);
        let [hashes, groups] = [|id: &ImageId| id.hash, |id: &ImageId| id.group]
            .map(|key| HashSet::<_>::from_iter(certify.ids.iter().map(key)));
        audit.is_second_attempt =
            earlier.fell_short && earlier.roles.drew(Role::Certify, hashes.iter().copied());
        let twins = self.listing.splits.iter().flatten();
        let twins = twins
            .filter(|image| groups.contains(&image.id.group) && !hashes.contains(&image.id.hash));
        Ok(Dataset {
            credit: listing.credit,
            classes: listing.classes,
            image_size: self.image_size,
            input_size: self.input_size,
            levels: self.levels,
            scheme,
            audit,
            train,
            validation,
            certify,
            test,
            anything_else: self.anything_else.clone(),
            twins_of_certify: Split::new(twins.cloned().collect()),
            waiting_spot_checks: Split::new(waiting),
        })
    }
}
