//! The classifier ensemble: heads on the frozen features, and metamodels on the heads.

use anyhow::Result;
use candor_nets::{Labelled, LinearHead, MetamodelNet, Random};
use candor_shared::manifest::Architecture;
use candor_shared::method::{Metamodel, Method};

use super::Fitter;
use crate::recipe::Recipe;

pub(crate) fn train_heads(
    fitter: &Fitter,
    features: [Labelled; 2],
    recipe: &Recipe,
) -> Result<Vec<LinearHead>> {
    let settings = recipe.heads.sgd.fit_settings();
    let build = |random: &mut Random| LinearHead::new(fitter.classes, random, &fitter.device);
    (1..=recipe.heads.count.get())
        .map(|number| {
            fitter.fit(
                &format!("head {number}"),
                build,
                features,
                &settings,
                |_, _| (),
            )
        })
        .collect()
}

pub(crate) fn train_metamodels(
    fitter: &Fitter,
    heads: &[LinearHead],
    features: [Labelled; 2],
    architecture: &Architecture,
    recipe: &Recipe,
) -> Result<Vec<MetamodelNet>> {
    let Fitter {
        classes, device, ..
    } = fitter;
    let logits = features.map(|split| LinearHead::side_by_side(heads, split.rows, device));
    let data = [0, 1].map(|split| Labelled::all(&logits[split], features[split].labels));
    let settings = recipe.metamodels.fit_settings();
    let train = |kind| {
        let name = format!("metamodel {}", Method::Metamodel(kind));
        let build =
            |random: &mut Random| MetamodelNet::new(kind, architecture, *classes, random, device);
        fitter.fit(&name, build, data, &settings, |_, _| ())
    };
    Metamodel::ALL.into_iter().map(train).collect()
}
