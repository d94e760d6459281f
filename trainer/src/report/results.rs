//! A run's figures: `results.json`, and all that the table and the report show.

use anyhow::Result;
use candor_bundle::architecture::Architecture;
use candor_bundle::manifest::{DatasetCredit, Manifest};
use candor_bundle::method::Method;
use candor_bundle::outputs::Outputs;
use candor_bundle::test_predictions::TestPredictions;
use candor_calibration::abstention::{ErrorBound, Shortfall, Triage};
use candor_calibration::calibrators::Temperature;
use candor_calibration::comparison::disagreement;
use candor_calibration::conformal::{ConformalError, SetFigures};
use candor_calibration::metrics::BinCount;
use serde::{Serialize, Serializer};

use super::abstention::AbstentionResult;
use super::classes::{ClassResults, Marked};
use super::measures::{Measure, side_by_side};
use crate::data::audit::{Audit, SplitSizes};
use crate::run::figures::{Figures, Scorer};
use crate::stages::Run;
use crate::stages::base::Base;
use crate::stages::cascade::{Member, TrainingSet};
use crate::stages::suspects::Suspect;
use crate::stages::sweep::Sweep;
use candor_report::table::Table;

/// What a run's stages made.
pub(crate) struct Trained {
    pub(crate) base: Base,
    pub(crate) members: Vec<Member>,
    pub(crate) validation_scores: Vec<(Method, Option<f64>)>,
    pub(crate) bound: Result<ErrorBound, Shortfall>,
    pub(crate) triage: Triage,
    pub(crate) suspects: Vec<Suspect>,
    pub(crate) classic_ensembles: Vec<Figures>,
    pub(crate) sweep: Option<Sweep>,
}

#[derive(Serialize)]
pub(crate) struct Results {
    pub(crate) dataset: DatasetCredit,
    pub(super) classes: Vec<String>,
    pub(super) images: SplitSizes,
    pub(super) seed: u64,
    pub(super) bins: usize,
    #[serde(skip)]
    pub(super) architecture: Architecture,
    base_losses: Vec<f32>,
    temperature: Temperature,
    pub(super) recommended_method: Method,
    pub(super) abstention: AbstentionResult,
    pub(super) methods: Vec<MethodResult>,
    /// By the recommended method.
    pub(super) per_class: ClassResults,
    pub(super) suspect_labels: Vec<Suspect>,
    pub(super) audit: Audit,
    #[serde(serialize_with = "or_null")]
    pub(super) conformal: Result<SetFigures, ConformalError>,
    /// The share of test images that are flagged.
    pub(super) none_of_these: f64,
    /// One head has none.
    pub(super) head_disagreement: Option<f64>,
    pub(super) cascade_members: Vec<MemberResult>,
    pub(super) classic_ensembles: Vec<Figures>,
    pub(super) sweep: Option<Sweep>,
}

#[derive(Serialize)]
pub(super) struct MethodResult {
    #[serde(skip)]
    pub(super) method: Method,
    #[serde(flatten)]
    pub(super) figures: Figures,
    fits_on_validation: bool,
    /// A method that gives only a confidence has none.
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
        run: &Run,
        manifest: &Manifest,
        evidence: &TestPredictions,
        test: &[Outputs],
        trained: Trained,
    ) -> Result<Self> {
        let (dataset, rules) = (&run.dataset, &manifest.rules);
        let cascade = &rules.cascade;
        let answers = |method| evidence.answers(method, cascade);
        let base = answers(Method::Base);
        let method_result = |&(method, validation_brier): &(Method, Option<f64>)| {
            let scorer = Scorer {
                baseline: (method != Method::Base).then_some(&base),
                ..run.scorer()
            };
            let rows = Vec::from_iter(test.iter().map(|image| image.prediction(method, rules)));
            let figures = scorer.figures(&method.to_string(), &method.title(), &rows)?;
            Ok(MethodResult {
                method,
                figures: figures.with_parameters(manifest.parameters[&method]),
                fits_on_validation: method.fits_on_validation(),
                validation_brier,
            })
        };
        let heads = manifest
            .methods()
            .into_iter()
            .filter(|method| matches!(method, Method::Head(_)));
        let flagged = test.iter().filter(|image| image.is_none_of_these(rules));
        let later_sets = trained.members.iter().map(|member| member.training_set);
        let members = [TrainingSet::whole(run)]
            .into_iter()
            .chain(later_sets)
            .zip(cascade.answered_by_member(&evidence.member_answers()));
        let mark = |(image, &label): (&Outputs, &usize)| {
            let answer = image.answer(manifest.recommended_method, rules).class;
            Marked {
                label,
                answer,
                is_accepted: image.accepts(answer, rules),
            }
        };
        Ok(Self {
            dataset: manifest.dataset.clone(),
            classes: manifest.classes.clone(),
            images: dataset.audit.images,
            seed: manifest.seed,
            bins: BinCount::default().get(),
            architecture: manifest.architecture.clone(),
            temperature: rules.temperature(),
            recommended_method: manifest.recommended_method,
            abstention: AbstentionResult::of_run(
                run.recipe.target_error,
                trained.bound,
                trained.triage,
                &dataset.audit,
            ),
            per_class: ClassResults::new(
                &dataset.classes,
                test.iter().zip(&dataset.test.labels).map(mark),
            ),
            suspect_labels: trained.suspects,
            audit: dataset.audit.clone(),
            methods: trained
                .validation_scores
                .iter()
                .map(method_result)
                .collect::<Result<_>>()?,
            conformal: rules.certified.at(rules.coverage).map(|rule| {
                let scaled = Vec::from_iter(test.iter().map(|image| image.scaled(rules)));
                rule.score(&scaled, &dataset.test.labels)
            }),
            none_of_these: flagged.count() as f64 / test.len() as f64,
            head_disagreement: disagreement(&Vec::from_iter(heads.map(answers))),
            cascade_members: members
                .map(|(training, test_images_answered)| MemberResult {
                    training,
                    test_images_answered,
                })
                .collect(),
            base_losses: trained.base.rest.losses,
            classic_ensembles: trained.classic_ensembles,
            sweep: trained.sweep,
        })
    }

    pub(super) fn base(&self) -> &Figures {
        &self.methods[0].figures
    }

    pub(super) fn recommended(&self) -> &Figures {
        let mut methods = self.methods.iter();
        let found = methods.find(|result| result.method == self.recommended_method);
        found.map_or(self.base(), |result| &result.figures)
    }

    /// Of the bundle's methods.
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

fn or_null<S: Serializer>(
    sets: &Result<SetFigures, ConformalError>,
    to: S,
) -> Result<S::Ok, S::Error> {
    sets.as_ref().ok().serialize(to)
}
