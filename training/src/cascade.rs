//! The later members of Rosales et al.'s cascade. Each trains on the images that the member before was unsure of.

use std::collections::BTreeSet;

use anyhow::Result;
use candor_calibration::cascade::{Subset, SubsetSelection};
use candor_calibration::probability::Fraction;
use candor_nets::Network;
use serde::Serialize;

use crate::base::Base;
use crate::batch_source::BatchSource;
use crate::fitting::{Fitter, Job, TrainedNetwork};
use crate::hooks::Event;
use crate::settings::CascadeSettings;

/// A trained member after the first, without the layers that it shares with the first.
pub struct LaterMember {
    pub fitted: TrainedNetwork<Network>,
    pub training_set: TrainingSet,
    /// Its number, and the training thresholds that led to it.
    pub label: String,
    images: Vec<usize>,
}

/// What one member was trained on.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct TrainingSet {
    pub training_images: usize,
    /// How many of them were below the threshold, and only filled a small subset up.
    pub filled_up: usize,
    pub training_classes: usize,
}

impl TrainingSet {
    /// The first member's set, which is every training image.
    pub fn whole(labels: &[usize]) -> Self {
        let (images, unsure) = ((0..labels.len()).collect(), labels.len());
        Self::of(labels, &Subset { images, unsure })
    }

    pub(crate) fn of(labels: &[usize], subset: &Subset) -> Self {
        let classes = BTreeSet::from_iter(subset.images.iter().map(|&image| labels[image]));
        Self {
            training_images: subset.images.len(),
            filled_up: subset.images.len() - subset.unsure,
            training_classes: classes.len(),
        }
    }
}

/// Trains one member after the base model for each of the training thresholds.
pub fn train_later_members(
    fitter: &Fitter,
    settings: &CascadeSettings,
    base: &Base,
) -> Result<Vec<LaterMember>> {
    let (sharing, thresholds) = (settings.sharing, &settings.training_thresholds);
    let mut members: Vec<LaterMember> = Vec::new();
    for (level, &threshold) in thresholds.iter().enumerate() {
        let name = &format!("cascade member {}", level + 2);
        let so_far = Vec::from_iter(thresholds[..=level].iter().map(Fraction::to_string));
        let variant = &format!(" ({})", so_far.join(", "));
        let previous = members
            .last()
            .map_or(Previous::base(base), |member| Previous {
                label: &member.label,
                fitted: &member.fitted,
                source: base.train.for_member(sharing),
                images: Some(&member.images),
            });
        let subset = previous.doubted(fitter, settings, threshold)?;
        let training_set = TrainingSet::of(base.train.features.labels(), &subset);
        if training_set.training_classes < fitter.classes {
            fitter.hooks.tell(Event::ClassesMissing {
                member: &format!("{name}{variant}"),
                found: training_set.training_classes,
                classes: fitter.classes,
            });
        }
        let validation = base
            .validation
            .as_ref()
            .map(|split| split.for_member(sharing));
        let job = Job {
            variant,
            snapshots: &[settings.scoring_epoch],
            ..Job::new(
                name,
                base.train.for_member(sharing),
                validation,
                &settings.fitting,
            )
            .on(&subset.images)
        };
        members.push(LaterMember {
            fitted: fitter.fit_member(&job, base.untrained(fitter, name, sharing)?)?,
            training_set,
            label: format!("member {}{variant}", level + 2),
            images: subset.images,
        });
    }
    Ok(members)
}

/// The member whose doubts choose the next one's training images.
pub(crate) struct Previous<'a> {
    pub(crate) label: &'a str,
    pub(crate) fitted: &'a TrainedNetwork<Network>,
    /// What it reads of every training image.
    pub(crate) source: &'a BatchSource,
    /// The positions of the images that it was trained on, unless those were all.
    pub(crate) images: Option<&'a [usize]>,
}

impl<'a> Previous<'a> {
    pub(crate) fn base(base: &'a Base) -> Self {
        Self {
            label: "member 1",
            fitted: &base.fitted,
            source: &base.train.after_frozen,
            images: None,
        }
    }

    /// The images that it was unsure of at the scoring epoch.
    pub(crate) fn doubted(
        &self,
        fitter: &Fitter,
        settings: &CascadeSettings,
        threshold: Fraction,
    ) -> Result<Subset> {
        let all = Vec::from_iter(0..self.source.labels().len());
        let scorer = self.fitted.after_epoch(settings.scoring_epoch)?;
        let answers = fitter.answers(
            &format!("Scoring with {}", self.label),
            &scorer,
            self.source,
        )?;
        let min_images = (settings.min_subset_share * all.len() as f64).round() as usize;
        let selection = SubsetSelection {
            score: settings.routing.score,
            rule: settings.subset,
            threshold,
            min_images: min_images.max(fitter.classes),
        };
        Ok(selection.select(&answers, self.images.unwrap_or(&all)))
    }
}
