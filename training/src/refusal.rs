//! Learns to refuse, from images of anything else: a linear classifier that tells them from the training images.

use anyhow::Result;
use candor_calibration::order::shuffled;
use candor_nets::{Refusal, Rows};

use crate::base::Base;
use crate::batch_source::BatchSource;
use crate::fitting::{Fitter, Job};
use crate::hooks::Hooks;
use crate::settings::Fitting;

/// More training images than this would only take memory.
const MOST_ORDINARY: usize = 20_000;

/// `others` holds the features of one or more images that are of none of the classes.
pub(crate) fn train_refusal(fitter: &Fitter, base: &Base, others: &BatchSource) -> Result<Refusal> {
    let features = &base.train.features;
    let mut ordinary = shuffled(features.labels().len(), 0);
    ordinary.truncate(MOST_ORDINARY);
    let labels = [vec![0; ordinary.len()], vec![1; others.labels().len()]].concat();
    let others = others.rows(&Vec::from_iter(0..others.labels().len()), None)?;
    let rows = Rows::from_iter(features.rows(&ordinary, None)?.iter().chain(others.iter()));
    let examples = BatchSource::of_rows(rows, &labels);
    let fitter = Fitter {
        classes: 2,
        // The folder's size says nothing of how often such images will come.
        balance: 1.0,
        hooks: Hooks {
            cache: None,
            ..fitter.hooks
        },
        ..fitter.clone()
    };
    let fitting = Fitting::first_member(base.encoder.kind());
    let job = Job::new("the refusal", &examples, None, &fitting);
    let width = base.encoder.features();
    let fitted = fitter.fit(&job, |random| Refusal::new(width, random, &fitter.device))?;
    Ok(fitted.network)
}
