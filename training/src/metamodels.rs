//! Trains the four metamodels of Schulze et al., which read the heads' logits.

use anyhow::Result;
use candor_bundle::method::{Metamodel, Method};
use candor_calibration::calibrators::Calibrator;
use candor_calibration::prediction::Prediction;
use candor_nets::{Head, MetamodelNet, MetamodelShape, Net, Random};

use crate::base::Base;
use crate::batch_source::{BatchSource, FrozenLayers};
use crate::fitting::{Fitter, Job};
use crate::settings::MetamodelSettings;

pub(crate) fn train_metamodels(
    fitter: &Fitter,
    settings: &MetamodelSettings,
    base: &Base,
    heads: &[Head],
) -> Result<(MetamodelShape, Vec<MetamodelNet>)> {
    let all_heads = FrozenLayers::of(&heads.to_vec(), &fitter.device)?;
    let logits = |split, features: &BatchSource| {
        let logits = features.through(&all_heads);
        match logits.is_worth_storing(fitter.hooks, "Heads")? {
            true => logits.stored(fitter.hooks, "Heads", split),
            false => Ok(logits),
        }
    };
    let train = logits("training", &base.train.features)?;
    let validation = (base.validation_features())
        .map(|features| logits("validation", features))
        .transpose()?;
    let mut shape = settings.shape(heads.len(), fitter.classes);
    if let Some(validation) = validation.as_ref().filter(|_| shape.shortcut.is_some()) {
        shape.shortcut = Some(best_shortcut(fitter, shape, validation)?);
    }
    let constants = Vec::from_iter(shape.shortcut.map(f64::from));
    let fit = |kind| {
        let name = format!("metamodel {}", Method::Metamodel(kind));
        let job = Job {
            constants: &constants,
            ..Job::new(&name, &train, validation.as_ref(), &settings.fitting)
        };
        let build = |random: &mut Random| MetamodelNet::new(kind, shape, random, &fitter.device);
        Ok(fitter.fit(&job, build)?.network)
    };
    let networks = Metamodel::ALL.into_iter().map(fit);
    Ok((shape, networks.collect::<Result<_>>()?))
}

/// The share of the heads' mean logits with the lowest validation loss, which is the inverse of their temperature.
///
/// Training cannot find it, since on images that the heads have learned, a surer answer is always better.
fn best_shortcut(fitter: &Fitter, shape: MetamodelShape, validation: &BatchSource) -> Result<f32> {
    let (random, device) = (&mut Random::new(0, "unused"), &fitter.device);
    let shortcut = Some(1.0);
    let mean = MetamodelNet::new(
        Metamodel::Slpc,
        MetamodelShape { shortcut, ..shape },
        random,
        device,
    );
    let logits = validation.collect(fitter.hooks, "Averaging the heads", |rows| {
        Ok(mean.apply(rows, device).to_logits()?)
    })?;
    let rows = Vec::from_iter(logits.into_iter().map(Prediction::from));
    let rows = Vec::from_iter(rows.iter().zip(validation.labels().iter().copied()));
    let temperature = Calibrator::Temperature.fit(&rows)?.0.temperature();
    Ok(temperature.map_or(1.0, |temperature| temperature.get().recip() as f32))
}
