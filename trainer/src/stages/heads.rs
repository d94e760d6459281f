//! The classifier ensemble: heads on the frozen features, and metamodels on the heads.

use anyhow::Result;
use candor_bundle::method::{Metamodel, Method};
use candor_nets::{Committee, DropoutHead, Head, MetamodelNet, Random};

use super::Run;
use super::base::Base;
use super::fitting::Job;
use crate::feed::{Feed, Views};
use crate::recipe::HeadTraining;

pub(crate) fn train_heads(run: &Run, base: &Base) -> Result<Vec<Head>> {
    let recipe = &run.recipe.heads;
    let widths = [base.rest.network.features(), run.classes()];
    let dropout = recipe.dropout.get();
    let new_head = |random: &mut Random| {
        Head::new(
            widths,
            &run.architecture.head_layers,
            dropout as f32,
            random,
            &run.device,
        )
    };
    let all = run.balanced_training_images();
    let job = || Job {
        name: "the heads together",
        variant: "",
        feeds: [&base.train.features, &base.validation.features],
        images: &all,
        settings: recipe.sgd.fit_settings(),
        constants: std::slice::from_ref(&dropout),
        snapshots: &[],
    };

    if recipe.training == HeadTraining::NegativeCorrelation {
        let reward = recipe.correlation_weight.get();
        let feeds = [&training_features(run, base, 1)?, &base.validation.features];
        let committee = |random: &mut Random| Committee {
            heads: (0..recipe.count.get()).map(|_| new_head(random)).collect(),
            reward: reward as f32,
        };
        return Ok(run
            .fit(
                &Job {
                    feeds,
                    constants: &[dropout, reward],
                    ..job()
                },
                committee,
            )?
            .network
            .heads);
    }

    let mut heads = Vec::new();
    let mut misses = vec![0_u32; run.dataset.train.len()];
    for number in 1..=recipe.count.get() {
        let name = &format!("head {number}");
        let images = &match recipe.training {
            HeadTraining::Independent => all.clone(),
            // Bagging counts no misses, so its weights stay equal.
            _ => {
                let weights = Vec::from_iter(all.iter().map(|&image| arc_x4(misses[image])));
                let drawn =
                    Random::new(run.seed(), &format!("the images of {name}")).resample(&weights);
                drawn.into_iter().map(|position| all[position]).collect()
            }
        };
        let feeds = [
            &training_features(run, base, number)?,
            &base.validation.features,
        ];
        let head = run
            .fit(
                &Job {
                    name,
                    feeds,
                    images,
                    ..job()
                },
                new_head,
            )?
            .network;
        if recipe.training == HeadTraining::Boosting {
            let answers = run.answers(
                &format!("Finding the mistakes of {name}"),
                &head,
                &base.train.features,
            )?;
            for ((misses, answer), &label) in misses
                .iter_mut()
                .zip(answers)
                .zip(&run.dataset.train.labels)
            {
                *misses += u32::from(answer.class != label);
            }
        }
        heads.push(head);
    }
    Ok(heads)
}

/// Breiman's boosting weight, from how many earlier heads missed an image.
/// Unlike AdaBoost's, it is made for members that get equal votes.
fn arc_x4(misses: u32) -> f64 {
    1.0 + f64::from(misses).powi(4)
}

fn training_features(run: &Run, base: &Base, head: usize) -> Result<Feed> {
    let recipe = &run.recipe.heads;
    match recipe.augmentation_of(head) {
        [] => Ok(base.train.features.clone()),
        augmentation => Feed::of_images(&run.dataset.train, run.preprocessing, augmentation)
            .through(base.whole().body(), &run.device)?
            .stored_views(
                &run.cache,
                &format!("Augmented features for head {head}"),
                Views::Augmented(recipe.views.get()),
                run.seed(),
            ),
    }
}

pub(crate) fn train_dropout_head(run: &Run, base: &Base) -> Result<DropoutHead> {
    let (features, rate) = (
        base.rest.network.features(),
        run.recipe.mc_dropout.rate.get(),
    );
    let job = Job {
        name: "the dropout head",
        variant: "",
        feeds: [&base.train.features, &base.validation.features],
        images: &run.balanced_training_images(),
        settings: run.recipe.heads.sgd.fit_settings(),
        constants: &[rate],
        snapshots: &[],
    };
    let build = |random: &mut Random| {
        Head::new(
            [features, run.classes()],
            &[],
            rate as f32,
            random,
            &run.device,
        )
    };
    Ok(DropoutHead::new(
        run.fit(&job, build)?.network,
        [run.architecture.dropout_passes, features],
        rate as f32,
        &mut Random::new(run.seed(), "the dropout head's masks"),
        &run.device,
    ))
}

pub(crate) fn train_metamodels(
    run: &Run,
    base: &Base,
    heads: &[Head],
) -> Result<Vec<MetamodelNet>> {
    let logits = |split, features: &Feed| {
        features
            .through(&heads.to_vec(), &run.device)?
            .stored_if_it_pays(&run.cache, &format!("Heads, {split} images"))
    };
    let feeds = [
        &logits("training", &base.train.features)?,
        &logits("validation", &base.validation.features)?,
    ];
    let train = |kind| {
        let job = Job {
            name: &format!("metamodel {}", Method::Metamodel(kind)),
            variant: "",
            feeds,
            images: &run.balanced_training_images(),
            settings: run.recipe.metamodels.sgd.fit_settings(),
            constants: &[],
            snapshots: &[],
        };
        let build = |random: &mut Random| {
            MetamodelNet::new(kind, &run.architecture, run.classes(), random, &run.device)
        };
        Ok(run.fit(&job, build)?.network)
    };
    Metamodel::ALL.into_iter().map(train).collect()
}
