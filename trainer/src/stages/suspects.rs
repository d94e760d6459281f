//! The likeliest wrong labels: images that a classifier which never trained on them puts in another class.

use anyhow::Result;
use candor_bundle::outputs::Outputs;
use candor_bundle::rules::Rules;
use candor_calibration::probability::Probabilities;
use candor_nets::Head;
use image::RgbImage;
use serde::Serialize;

use super::base::{Base, Depths, NAME};
use super::fitting::Job;
use super::{Run, probabilities};
use crate::data::SPLITS;

const FOLDS: u8 = 4;
const THUMBNAIL_SIDE: u32 = 160;

#[derive(Serialize)]
pub(crate) struct Suspect {
    pub(crate) file: String,
    pub(crate) split: &'static str,
    pub(crate) label: String,
    pub(crate) suggested: String,
    /// The probability of the suggested class, less that of the label.
    pub(crate) margin: f64,
    #[serde(skip)]
    pub(crate) thumbnail: Option<RgbImage>,
}

/// Certify images are not judged: mending only those that the model disputes would void the bound.
pub(crate) fn find(
    run: &Run,
    base: &Base,
    [validation, test]: [&[Outputs]; 2],
    rules: &Rules,
) -> Result<Vec<Suspect>> {
    let (dataset, wanted) = (&run.dataset, run.recipe.report.wrong_labels.get());
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let scaled = |images: &[Outputs]| {
        images
            .iter()
            .map(|image| Some(image.scaled(rules)))
            .collect()
    };
    let opinions = [
        cross_validated(run, base)?,
        scaled(validation),
        Vec::new(),
        scaled(test),
    ];
    let mut doubts = Vec::new();
    for ((name, split), opinions) in SPLITS.into_iter().zip(dataset.splits()).zip(opinions) {
        for (image, opinion) in opinions.iter().enumerate() {
            let Some(opinion) = opinion else { continue };
            let top = opinion.top();
            let margin = top.confidence.get() - opinion.values()[split.labels[image]];
            doubts.extend((margin > 0.5).then_some((margin, name, split, image, top.class)));
        }
    }
    doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut suspects = Vec::new();
    for (margin, name, split, image, class) in doubts.into_iter().take(wanted) {
        let side = THUMBNAIL_SIDE.min(dataset.image_size);
        let thumbnail = run
            .recipe
            .bundle
            .pictures
            .then(|| split.pictures[image].square(side));
        suspects.push(Suspect {
            file: split.origins[image].name.clone(),
            split: name,
            label: dataset.classes[split.labels[image]].clone(),
            suggested: dataset.classes[class].clone(),
            margin,
            thumbnail: thumbnail.transpose()?,
        });
    }
    Ok(suspects)
}

/// The base model has memorised the training labels, wrong ones too. So heads on its untuned features judge them, a fold at a time.
fn cross_validated(run: &Run, base: &Base) -> Result<Vec<Option<Probabilities>>> {
    let network = run.start.network(NAME, &run.device)?;
    let (_, untuned) = network.split(run.recipe.base.frozen_stages.get());
    let features = |split: &str, depths: &Depths| {
        let feed = depths.after_frozen.through(untuned.body(), &run.device)?;
        feed.stored(&run.cache, &format!("Untuned features, {split} images"))
    };
    let feeds = [
        &features("training", &base.train)?,
        &features("validation", &base.validation)?,
    ];
    let fold_of = |image: usize| run.dataset.train.origins[image].group[16] % FOLDS;
    let mut opinions = vec![None; run.dataset.train.len()];
    for fold in 0..FOLDS {
        let mut images = run.balanced_training_images();
        images.retain(|&image| fold_of(image) != fold);
        if images.is_empty() {
            continue;
        }
        let job = Job {
            name: &format!("label checker {}", fold + 1),
            variant: "",
            feeds,
            images: &images,
            settings: run.recipe.heads.sgd.fit_settings(),
            constants: &[],
            snapshots: &[],
        };
        let widths = [untuned.features(), run.classes()];
        let head = run.fit(&job, |random| {
            Head::new(widths, &[], 0.0, random, &run.device)
        })?;
        let logits = feeds[0].through(&head.network, &run.device)?;
        let all = logits.collect("Checking the labels", |rows| probabilities(&rows))?;
        for (image, opinion) in all.into_iter().enumerate() {
            if fold_of(image) == fold {
                opinions[image] = Some(opinion);
            }
        }
    }
    Ok(opinions)
}
