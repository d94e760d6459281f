//! Every network of a model: the first member with its ensemble, and the independent members.

use std::collections::BTreeMap;

use anyhow::Result;
use candor_bundle::architecture::Architecture;
use candor_bundle::files::BundleFiles;
use candor_bundle::manifest::Manifest;
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_calibration::calibrators::Calibrator;
use candor_calibration::cascade::Subset;
use candor_nets::WeightFiles;

use crate::base::{Base, Depths};
use crate::cascade::{Previous, TrainingSet};
use crate::ensemble::Ensemble;
use crate::fitting::{Fitter, Job};
use crate::independent::{Features, IndependentEncoders};
use crate::settings::{EnsembleSettings, Fitting, Settings};

/// A model before calibration.
pub(crate) struct Networks {
    pub(crate) first: Ensemble,
    pub(crate) architecture: Architecture,
    /// Each with the images that it was trained on.
    independent: Vec<(Ensemble, Subset)>,
}

/// A model's weight files, and what the networks in them give for the reference picture.
pub(crate) struct StoredWeights {
    pub(crate) files: BundleFiles,
    pub(crate) reference_output: Outputs,
}

/// What the networks that follow the base model learn from.
pub(crate) struct Material<'a> {
    pub(crate) encoders: &'a IndependentEncoders,
    pub(crate) train: &'a Features,
    pub(crate) anything_else: Option<&'a Features>,
}

impl Networks {
    /// `parts` stands in for the ensemble of `settings`, since cross-validation fits in its own way.
    pub(crate) fn train(
        fitter: &Fitter,
        settings: &Settings,
        parts: &EnsembleSettings,
        base: Base,
        material: &Material,
    ) -> Result<Self> {
        let others = material.anything_else.map(|others| &others.first.features);
        let first = Ensemble::train(fitter, parts, base, settings.preprocessing, others)?;
        let mut all = Self {
            architecture: first.architecture.clone(),
            first,
            independent: Vec::new(),
        };
        for (later, member) in material.encoders.0.iter().enumerate() {
            let (encoder, preprocessing) = (&member.encoder, member.preprocessing);
            let (name, fitting) = (
                format!("member {}", later + 2),
                Fitting::first_member(encoder.kind()),
            );
            let (features, snapshots) = (
                &material.train.independent[later],
                [parts.cascade.scoring_epoch],
            );
            let subset = all.next_subset(fitter, settings)?;
            let mut job = Job {
                snapshots: &snapshots,
                ..Job::new(&name, features, None, &fitting)
            };
            if settings.independent.subset_threshold.is_some() {
                (job.variant, job.images) = (" on its subset", Some(&subset.images[..]));
            }
            let base = Base::train_on_features(fitter, encoder, &job)?;
            let others = material
                .anything_else
                .map(|others| &others.independent[later]);
            let mut own = Ensemble::train(
                fitter,
                &parts.first_member_only(),
                base,
                preprocessing,
                others,
            )?;
            (all.architecture).add_independent_member(encoder.kind(), preprocessing, member.twin);
            own.architecture = all.architecture.alone(later + 1);
            all.independent.push((own, subset));
        }
        if all.architecture.has_independent_members() {
            let count = |own: &Ensemble| {
                own.base
                    .encoder
                    .multiply_adds(own.architecture.preprocessing().input_size)
            };
            let counts = Vec::from_iter(all.ensembles().map(count));
            for (member, count) in all.architecture.members.iter_mut().zip(counts) {
                member.multiply_adds = Some(count);
            }
        }
        Ok(all)
    }

    /// The next independent member's training images.
    fn next_subset(&self, fitter: &Fitter, settings: &Settings) -> Result<Subset> {
        let (label, all) = (
            format!("member {}", self.independent.len() + 1),
            self.first.base.train.features.labels().len(),
        );
        let Some(threshold) = settings.independent.subset_threshold else {
            return Ok(Subset {
                images: (0..all).collect(),
                unsure: all,
            });
        };
        let previous = match self.independent.last() {
            None => Previous::base(&self.first.base),
            Some((member, subset)) => Previous {
                label: &label,
                images: Some(&subset.images),
                ..Previous::base(&member.base)
            },
        };
        previous.doubted(fitter, &settings.ensemble.cascade, threshold)
    }

    /// Writes the weights, and reads them back. Encoders that have the same weights are written once.
    pub(crate) fn store(&mut self, fitter: &Fitter) -> Result<StoredWeights> {
        let (mut files, mut written) = (WeightFiles::default(), Vec::new());
        for member in self.ensembles() {
            let place = &member.architecture.encoders[0].weights;
            if !written.contains(&place) {
                files.add(place, member.base.encoder.save(fitter.precision)?);
                written.push(place);
            }
            member.save(fitter, &mut files)?;
        }
        let files = files.finish()?;
        let mut reference_output = self.first.reload(fitter, &files)?;
        for (member, _) in &mut self.independent {
            reference_output.push_member(member.reload(fitter, &files)?);
        }
        Ok(StoredWeights {
            files,
            reference_output,
        })
    }

    /// Every network's output for each image of a split.
    pub(crate) fn outputs(
        &self,
        fitter: &Fitter,
        task: &str,
        split: &Features,
    ) -> Result<Vec<Outputs>> {
        let mut all = self.first.outputs(fitter, task, &split.first)?;
        for (later, (member, _)) in self.independent.iter().enumerate() {
            let features = Depths::of_features(split.independent[later].clone());
            let own =
                member.outputs(fitter, &format!("{task}, member {}", later + 2), &features)?;
            all.iter_mut()
                .zip(own)
                .for_each(|(image, own)| image.push_member(own));
        }
        Ok(all)
    }

    /// What each member was trained on.
    pub(crate) fn training_sets(&self) -> Vec<TrainingSet> {
        let labels = self.first.base.train.features.labels();
        let later = (self.independent.iter()).map(|(_, subset)| TrainingSet::of(labels, subset));
        self.first
            .training_sets()
            .into_iter()
            .chain(later)
            .collect()
    }

    /// How many parameters each of a manifest's methods uses. Weights that two members share count once.
    pub(crate) fn parameters(&self, manifest: &Manifest) -> BTreeMap<Method, usize> {
        let calibrator = |method, kind| {
            manifest
                .postprocessor()
                .judge(method)
                .fitted(kind)
                .parameters()
        };
        let added = |(later, (member, _)): (usize, &(Ensemble, Subset))| {
            let weights = |position| &self.architecture.encoder_of(position).weights;
            let is_shared = (0..=later).any(|earlier| weights(earlier) == weights(later + 1));
            member.base.parameters() - usize::from(is_shared) * member.base.encoder.parameters()
        };
        let count = |method| match method {
            Method::Member(number) => {
                self.independent[number.get() - 2].0.base.parameters()
                    + calibrator(method, Calibrator::Assessor)
            }
            Method::Cascade => {
                self.first.parameters(method)
                    + self
                        .independent
                        .iter()
                        .enumerate()
                        .map(added)
                        .sum::<usize>()
            }
            Method::Calibrated(kind) => self.first.parameters(method) + calibrator(method, kind),
            _ => self.first.parameters(method),
        };
        let methods = manifest.methods().into_iter();
        methods.map(|method| (method, count(method))).collect()
    }

    fn ensembles(&self) -> impl Iterator<Item = &Ensemble> {
        let later = self.independent.iter().map(|(member, _)| member);
        [&self.first].into_iter().chain(later)
    }
}
