//! The likeliest wrong labels: images that a classifier which never trained on them puts in another class.

use anyhow::Result;
use candor_calibration::probability::Probabilities;
use candor_nets::{Head, Random};
use candor_training::{
    Answered, Base, Depths, Fitter, Fitting, FrozenLayers, Job, TrainedModel, margin_against,
};
use image::RgbImage;
use serde::Serialize;

use crate::data::{Dataset, SPLITS, Split};
use crate::recipe::Recipe;

/// Number of folds in which a tuned model's training labels are checked.
pub(crate) const CHECKERS: u8 = 4;
pub(crate) const THUMBNAIL_SIDE: u32 = 160;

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
pub(super) fn find(
    recipe: &Recipe,
    dataset: &Dataset,
    fitter: &Fitter,
    model: &TrainedModel,
) -> Result<Vec<Suspect>> {
    let wanted = recipe.report.wrong_labels.get();
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let scaled = |answered: &Answered, split: &Split| {
        let mut opinions = vec![None; split.len()];
        for image in answered.images().filter(|_| split.len() > 0) {
            opinions[image.position] =
                Some(image.scaled(model.manifest.architecture.last_member_alone()));
        }
        opinions
    };
    let train = match &model.base.validation {
        Some(validation) => check_training_labels(
            fitter,
            &model.base,
            validation,
            &dataset.train,
            &recipe.heads.sgd.fitting(),
        )?,
        // The folds have answered them already.
        None => scaled(&model.validation, &dataset.train),
    };
    let opinions = [
        train,
        scaled(&model.validation, &dataset.validation),
        Vec::new(),
        scaled(&model.test, &dataset.test),
    ];
    let mut doubts = Vec::new();
    for ((name, split), opinions) in SPLITS.into_iter().zip(dataset.splits()).zip(opinions) {
        for (image, opinion) in opinions.iter().enumerate() {
            let Some(opinion) = opinion else { continue };
            let margin = margin_against(opinion, split.labels[image]);
            doubts.extend(margin.map(|margin| (margin, name, split, image, opinion.top().class)));
        }
    }
    doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut suspects = Vec::new();
    for (margin, name, split, image, class) in doubts.into_iter().take(wanted) {
        let side = THUMBNAIL_SIDE.min(dataset.image_size);
        let thumbnail = recipe
            .bundle
            .pictures
            .then(|| split.pictures[image].square(side));
        suspects.push(Suspect {
            file: split.ids[image].name.clone(),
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
fn check_training_labels(
    fitter: &Fitter,
    base: &Base,
    validation: &Depths,
    train: &Split,
    fitting: &Fitting,
) -> Result<Vec<Option<Probabilities>>> {
    let untuned = base.untuned(fitter)?;
    let layers = FrozenLayers::of(untuned.body(), &fitter.device)?;
    let features = |split: &str, depths: &Depths| {
        depths
            .after_frozen
            .through(&layers)
            .stored(fitter.hooks, "Untuned features", split)
    };
    let (features, validation) = (
        features("training", &base.train)?,
        features("validation", validation)?,
    );
    let fold_of = |image: usize| train.ids[image].group[16] % CHECKERS;
    let mut opinions = vec![None; train.len()];
    for fold in 0..CHECKERS {
        let mut images = fitter.visits(&train.labels);
        images.retain(|&image| fold_of(image) != fold);
        if images.is_empty() {
            continue;
        }
        let name = &format!("label checker {}", fold + 1);
        let widths = [untuned.features(), fitter.classes];
        let build = |random: &mut Random| Head::new(widths, &[], 0.0, random, &fitter.device);
        let head = fitter.fit(
            &Job::new(name, &features, Some(&validation), fitting).on(&images),
            build,
        )?;
        let all = fitter.probabilities(name, &head.network, &features)?;
        for (image, opinion) in all
            .into_iter()
            .enumerate()
            .filter(|&(image, _)| fold_of(image) == fold)
        {
            opinions[image] = Some(opinion);
        }
    }
    Ok(opinions)
}
