//! What a run measures for its report alone. Nothing here changes the model.

mod classic;
pub(crate) mod subsets;
pub(crate) mod sweep;
pub(crate) mod wrong_labels;

use std::sync::Arc;

use anyhow::{Context, Result};
use candor_calibration::metrics::BinCount;
use candor_training::{Base, Depths, Fitter, Images, Settings, Strategy, TrainedModel};

use crate::data::Dataset;
use crate::recipe::Recipe;
use crate::run::figures::{Figures, Scorer};

pub(crate) struct Experiments {
    pub(crate) classic_ensembles: Vec<Figures>,
    pub(crate) sweep: Option<sweep::Sweep>,
    pub(crate) on_subsets: Option<subsets::OnSubsets>,
    pub(crate) suspects: Vec<wrong_labels::Suspect>,
}

/// A base model that was trained on held-out splits, for other networks to be compared with.
struct Baseline<'a> {
    fitter: &'a Fitter<'a>,
    base: &'a Base,
    validation: &'a Depths,
    test: Depths,
}

impl Experiments {
    pub(crate) fn run(
        recipe: &Recipe,
        dataset: &Dataset,
        (fitter, settings): (&Fitter, &Settings),
        strategy: &dyn Fn() -> Result<Strategy>,
        model: &TrainedModel,
    ) -> Result<Self> {
        let baseline = || -> Result<_> {
            let (base, test): (_, Arc<dyn Images>) = (&model.base, dataset.test.clone());
            Ok(Baseline {
                fitter,
                base,
                validation: base
                    .validation
                    .as_ref()
                    .context("this experiment needs a validation split")?,
                test: base.depths(fitter, "test", &test)?,
            })
        };
        let (classic, sweep) = (&recipe.classic, &recipe.sweep);
        let wants_subsets = recipe.report.subsets && !settings.independent.members.is_empty();
        Ok(Self {
            on_subsets: match recipe
                .cascade
                .training_thresholds
                .first()
                .filter(|_| wants_subsets)
            {
                Some(&threshold) => {
                    subsets::measure(fitter, settings, strategy()?, threshold, model)?
                }
                None => None,
            },
            classic_ensembles: match classic.checkpoints.is_empty() && classic.networks.get() == 1 {
                true => Vec::new(),
                false => classic::measure(&baseline()?, classic, recipe.base.fit_settings())?,
            },
            sweep: match sweep.training_thresholds.is_empty() {
                true => None,
                false => Some(sweep::measure(
                    &baseline()?,
                    sweep,
                    &recipe.cascade_settings(),
                )?),
            },
            suspects: wrong_labels::find(recipe, dataset, fitter, model)?,
        })
    }
}

impl Baseline<'_> {
    /// Scores answers to the test images.
    fn scorer(&self) -> Scorer<'_> {
        Scorer {
            labels: self.test.features.labels(),
            bins: BinCount::default(),
            baseline: None,
        }
    }
}
