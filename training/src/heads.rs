//! Trains the heads of Schulze et al., and the dropout head, on the frozen features.

use anyhow::Result;
use candor_nets::{Committee, DropoutHead, Head, Precision, Random, Weights};

use crate::base::Base;
use crate::fitting::{Fitter, Job};
use crate::settings::{DropoutSettings, HeadSettings, HeadTraining};

pub(crate) fn train_heads(
    fitter: &Fitter,
    settings: &HeadSettings,
    base: &Base,
) -> Result<Vec<Head>> {
    let (widths, dropout) = ([base.encoder.features(), fitter.classes], settings.dropout);
    let new_head = |random: &mut Random| {
        Head::new(
            widths,
            &settings.hidden,
            dropout as f32,
            random,
            &fitter.device,
        )
    };
    let features_for = |head: usize| match settings.augmentation_of(head) {
        [] => Ok(base.train.features.clone()),
        augmentation => base.augmented_features(
            fitter,
            &format!("head {head}"),
            augmentation,
            settings.views,
        ),
    };

    if settings.training == HeadTraining::NegativeCorrelation {
        let (features, reward) = (features_for(1)?, settings.correlation_weight);
        let committee = |random: &mut Random| Committee {
            heads: (0..settings.count).map(|_| new_head(random)).collect(),
            reward: reward as f32,
        };
        let job = Job {
            constants: &[dropout, reward],
            ..Job::new(
                "the heads together",
                &features,
                base.validation_features(),
                &settings.fitting,
            )
        };
        return Ok(fitter.fit(&job, committee)?.network.heads);
    }

    let labels = base.train.features.labels();
    let (mut heads, mut misses, all) =
        (Vec::new(), vec![0_u32; labels.len()], fitter.visits(labels));
    for number in 1..=settings.count {
        let name = &format!("head {number}");
        let images = match settings.training {
            HeadTraining::Independent => all.clone(),
            // Bagging counts no misses, so its weights stay equal.
            _ => {
                let weights = Vec::from_iter(all.iter().map(|&image| arc_x4(misses[image])));
                let drawn =
                    Random::new(fitter.seed, &format!("the images of {name}")).resample(&weights);
                drawn.into_iter().map(|position| all[position]).collect()
            }
        };
        let features = features_for(number)?;
        let job = Job {
            constants: &[dropout],
            ..Job::new(
                name,
                &features,
                base.validation_features(),
                &settings.fitting,
            )
            .on(&images)
        };
        let head = fitter.fit(&job, new_head)?.network;
        if settings.training == HeadTraining::Boosting {
            let task = format!("Finding the mistakes of {name}");
            let answers = fitter.answers(&task, &head, &base.train.features)?;
            for ((misses, answer), &label) in misses.iter_mut().zip(answers).zip(labels) {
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

pub(crate) fn train_dropout_head(
    fitter: &Fitter,
    settings: &DropoutSettings,
    base: &Base,
) -> Result<DropoutHead> {
    let (features, rate, device) = (
        base.encoder.features(),
        settings.rate as f32,
        &fitter.device,
    );
    let job = Job {
        constants: &[settings.rate],
        ..Job::new(
            "the dropout head",
            &base.train.features,
            base.validation_features(),
            &settings.fitting,
        )
    };
    let build =
        |random: &mut Random| Head::new([features, fitter.classes], &[], rate, random, device);
    let head = fitter.fit(&job, build)?.network;
    let masks = &mut Random::new(fitter.seed, "the dropout head's masks");
    Ok(
        DropoutHead::new(head, [settings.passes, features], rate, masks, device)
            .rounded(Precision::F16)?,
    )
}
