//! A run's figures: `results.json`, and all that the table and the report show.

use anyhow::Result;
use candor_bundle::architecture::Architecture;
use candor_bundle::manifest::DatasetCredit;
use candor_bundle::method::Method;
use candor_calibration::abstention::Basis;
use candor_calibration::calibrators::Temperature;
use candor_calibration::cascade::{Goal, Route};
use candor_calibration::classes::class_sizes;
use candor_calibration::comparison::disagreement;
use candor_calibration::conformal::{ConformalError, SetFigures};
use candor_calibration::metrics::BinCount;
use candor_report::table::Table;
use candor_training::{AnsweredImage, TrainedModel, TrainingSet};
use serde::{Serialize, Serializer};

use super::abstention::AbstentionResult;
use super::answered_classes::AnsweredClasses;
use super::classes::{ClassResults, Marked};
use super::comparison::Comparison;
use super::measures::{Measure, side_by_side};
use crate::data::Dataset;
use crate::data::audit::{Audit, SplitSizes};
use crate::experiments::Experiments;
use crate::experiments::subsets::OnSubsets;
use crate::experiments::sweep::Sweep;
use crate::experiments::wrong_labels::Suspect;
use crate::recipe::Recipe;
use crate::run::cascade_figures::CascadeFigures;
use crate::run::figures::{Figures, Scorer};

#[derive(Serialize)]
pub(crate) struct Results {
    pub(crate) dataset: DatasetCredit,
    pub(super) classes: Vec<String>,
    pub(super) images: SplitSizes,
    /// Set if the figures are from cross-validation, in so many folds.
    pub(crate) folds: Option<usize>,
    #[serde(skip)]
    pub(super) basis: Basis,
    pub(super) seed: u64,
    pub(super) bins: usize,
    #[serde(skip)]
    pub(super) architecture: Architecture,
    base_losses: Vec<f32>,
    temperature: Temperature,
    pub(super) recommended_method: Method,
    pub(super) abstention: AbstentionResult,
    pub(super) methods: Vec<MethodResult>,
    /// Each class's figures, by the recommended method.
    pub(super) per_class: ClassResults,
    pub(super) by_answer: AnsweredClasses,
    /// Set after a review: how it does beside the model that it replaces, or why that cannot be said.
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "comparison_or_null"
    )]
    pub(crate) comparison: Option<Result<Comparison, String>>,
    pub(super) suspect_labels: Vec<Suspect>,
    pub(super) audit: Audit,
    #[serde(serialize_with = "or_null")]
    pub(super) conformal: Result<SetFigures, ConformalError>,
    /// The share of test images that are flagged.
    pub(super) none_of_these: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) anything_else: Option<AnythingElse>,
    /// There is none with fewer than two heads.
    pub(super) head_disagreement: Option<f64>,
    pub(super) cascade_members: Vec<MemberResult>,
    /// Set where the members are independent.
    pub(super) cascade: Option<CascadeFigures>,
    pub(super) cascade_on_subsets: Option<OnSubsets>,
    #[serde(skip)]
    pub(super) cascade_goal: Goal,
    pub(super) classic_ensembles: Vec<Figures>,
    pub(super) sweep: Option<Sweep>,
}

/// The images of anything else that the model was taught with.
#[derive(Clone, Copy, Serialize)]
pub(super) struct AnythingElse {
    pub(super) images: usize,
    pub(super) refused: usize,
}

#[derive(Serialize)]
pub(super) struct MethodResult {
    #[serde(skip)]
    pub(super) method: Method,
    #[serde(flatten)]
    pub(super) figures: Figures,
    pub(super) fits_on_validation: bool,
    /// A method that gives only a confidence has none, and nor has a cascade whose rules were chosen there.
    pub(super) validation_brier: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct MemberResult {
    #[serde(flatten)]
    pub(super) training: TrainingSet,
    pub(super) test_images_answered: usize,
}

impl Results {
    pub(crate) fn new(
        recipe: &Recipe,
        dataset: &Dataset,
        model: &TrainedModel,
        validation_scores: &[(Method, Option<f64>)],
        experiments: Experiments,
    ) -> Result<Self> {
        let TrainedModel {
            manifest,
            test,
            test_predictions,
            ..
        } = model;
        let (cascade, recommended) = (&manifest.decision.cascade, manifest.recommended_method);
        let answers = |method| test_predictions.answers_of(method, cascade);
        let base = answers(Method::Base);
        let method_result = |&(method, validation_brier): &(Method, Option<f64>)| {
            let scorer = Scorer {
                labels: test_predictions.labels(),
                bins: BinCount::default(),
                baseline: (method != Method::Base).then_some(&base),
            };
            let rows = Vec::from_iter(
                test.images()
                    .map(|image| image.postprocessor.prediction(image.outputs, method)),
            );
            let figures = scorer.figures(&method.to_string(), &method.title(), &rows)?;
            Ok(MethodResult {
                method,
                figures: figures.with_parameters(manifest.parameters[&method]),
                fits_on_validation: manifest.fits_on_validation(method),
                validation_brier,
            })
        };
        let heads = manifest
            .methods()
            .into_iter()
            .filter(|method| matches!(method, Method::Head(_)));
        let flagged = test.images().filter(|image| {
            image
                .postprocessor
                .is_none_of_these(image.outputs, recommended)
        });
        let mark = |image: AnsweredImage| Marked {
            label: image.label,
            answer: image.postprocessor.answer(image.outputs, recommended).class,
            is_accepted: image.postprocessor.accepts(image.outputs, recommended),
        };
        let marked = Vec::from_iter(test.images().map(mark));
        Ok(Self {
            dataset: manifest.dataset.clone(),
            classes: manifest.classes.clone(),
            images: dataset.audit.images,
            folds: manifest.folds,
            basis: manifest.acceptance().basis,
            seed: manifest.seed,
            bins: BinCount::default().get(),
            architecture: manifest.architecture.clone(),
            temperature: manifest
                .postprocessor()
                .judge(Method::TEMPERATURE)
                .temperature(),
            recommended_method: recommended,
            abstention: AbstentionResult::of_run(recipe, model, &dataset.audit),
            by_answer: AnsweredClasses::new(manifest, &marked),
            per_class: ClassResults::new(&dataset.classes, marked),
            comparison: None,
            suspect_labels: experiments.suspects,
            audit: dataset.audit.clone(),
            methods: validation_scores
                .iter()
                .map(method_result)
                .collect::<Result<_>>()?,
            conformal: test.conformal_sets(recommended, manifest.acceptance()),
            none_of_these: flagged.count() as f64 / base.len() as f64,
            anything_else: (!model.refused.is_empty()).then(|| AnythingElse {
                images: model.refused.len(),
                refused: model.refused.iter().filter(|&&refused| refused).count(),
            }),
            head_disagreement: disagreement(&Vec::from_iter(heads.map(answers))),
            cascade_members: members(model),
            cascade: CascadeFigures::of(model),
            cascade_goal: recipe.cascade_goal(),
            cascade_on_subsets: experiments.on_subsets,
            base_losses: model.base.fitted.losses.clone(),
            classic_ensembles: experiments.classic_ensembles,
            sweep: experiments.sweep,
        })
    }

    /// How many images the figures rest on.
    pub(super) fn tested(&self) -> usize {
        self.base().answers.len()
    }

    pub(super) fn base(&self) -> &Figures {
        &self.methods[0].figures
    }

    pub(super) fn recommended(&self) -> &Figures {
        let mut methods = self.methods.iter();
        let found = methods.find(|result| result.method == self.recommended_method);
        found.map_or(self.base(), |result| &result.figures)
    }

    /// The figures of the bundle's methods.
    pub(super) fn figures(&self) -> Vec<&Figures> {
        self.methods.iter().map(|result| &result.figures).collect()
    }

    pub(super) fn table(&self, measures: &[Measure]) -> Table {
        side_by_side(
            "Method",
            measures,
            &self.figures(),
            Some(&self.recommended().method),
        )
    }

    /// The bundle's methods, and then what was measured only for comparison.
    pub(super) fn all_figures(&self) -> impl Iterator<Item = &Figures> {
        let routes = self
            .sweep
            .iter()
            .flat_map(|sweep| &sweep.routes)
            .map(|route| &route.figures);
        self.figures()
            .into_iter()
            .chain(&self.classic_ensembles)
            .chain(routes)
    }
}

fn members(model: &TrainedModel) -> Vec<MemberResult> {
    let routes = model
        .test
        .images()
        .filter_map(|image| image.postprocessor.route(image.outputs));
    let answered = class_sizes(routes.map(Route::member), model.training_sets.len());
    let member = |(&training, test_images_answered)| MemberResult {
        training,
        test_images_answered,
    };
    model
        .training_sets
        .iter()
        .zip(answered)
        .map(member)
        .collect()
}

fn or_null<S: Serializer>(
    sets: &Result<SetFigures, ConformalError>,
    to: S,
) -> Result<S::Ok, S::Error> {
    sets.as_ref().ok().serialize(to)
}

fn comparison_or_null<S: Serializer>(
    comparison: &Option<Result<Comparison, String>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    comparison.iter().flatten().next().serialize(to)
}
