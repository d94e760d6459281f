//! A run's figures: `results.json`, and all that the table and the report show.

use anyhow::Result;
use candor_nets::{Ensemble, Weights};
use candor_shared::architecture::Architecture;
use candor_shared::comparison::disagreement;
use candor_shared::evidence::Evidence;
use candor_shared::manifest::{DatasetCredit, Manifest};
use candor_shared::method::Method;
use candor_shared::metrics::BinCount;
use candor_shared::temperature::Temperature;
use serde::Serialize;

use super::figures::Figures;
use crate::stages::Run;
use crate::stages::base::Base;
use crate::stages::cascade::{Member, TrainingSet};
use crate::stages::sweep::Sweep;

/// What a run's stages made.
pub(crate) struct Trained {
    pub(crate) base: Base,
    pub(crate) ensemble: Ensemble,
    pub(crate) members: Vec<Member>,
    pub(crate) validation_scores: Vec<(Method, f64)>,
    pub(crate) classic_ensembles: Vec<Figures>,
    pub(crate) sweep: Option<Sweep>,
}

#[derive(Serialize)]
pub(crate) struct Results {
    pub(super) dataset: DatasetCredit,
    pub(super) classes: Vec<String>,
    pub(super) images: SplitSizes,
    pub(super) seed: u64,
    pub(super) bins: usize,
    #[serde(skip)]
    pub(super) architecture: Architecture,
    base_losses: Vec<f32>,
    temperature: Temperature,
    pub(super) recommended_method: Method,
    pub(super) methods: Vec<MethodResult>,
    /// One head has none.
    pub(super) head_disagreement: Option<f64>,
    pub(super) cascade_members: Vec<MemberResult>,
    pub(super) classic_ensembles: Vec<Figures>,
    pub(super) sweep: Option<Sweep>,
}

#[derive(Serialize)]
pub(super) struct SplitSizes {
    pub(super) train: usize,
    pub(super) validation: usize,
    certify: usize,
    pub(super) test: usize,
}

#[derive(Serialize)]
pub(super) struct MethodResult {
    #[serde(skip)]
    pub(super) method: Method,
    #[serde(flatten)]
    pub(super) figures: Figures,
    validation_brier: f64,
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
        evidence: &Evidence,
        trained: Trained,
    ) -> Result<Self> {
        let (dataset, cascade) = (&run.dataset, &manifest.rules.cascade);
        let answers = |method| evidence.answers(method, cascade);
        let method_result = |&(method, validation_brier): &(Method, f64)| {
            let figures = Figures::new(
                run,
                &method.to_string(),
                &method.title(),
                answers(method),
                trained.parameters(method),
            )?;
            Ok(MethodResult {
                method,
                figures,
                validation_brier,
            })
        };
        let heads = manifest
            .methods()
            .into_iter()
            .filter(|method| matches!(method, Method::Head(_)));
        let later_sets = trained.members.iter().map(|member| member.training_set);
        let members = [TrainingSet::whole(run)]
            .into_iter()
            .chain(later_sets)
            .zip(evidence.answered_by_member(cascade));
        Ok(Self {
            dataset: manifest.dataset.clone(),
            classes: manifest.classes.clone(),
            images: SplitSizes {
                train: dataset.train.len(),
                validation: dataset.validation.len(),
                certify: dataset.certify.len(),
                test: dataset.test.len(),
            },
            seed: manifest.seed,
            bins: BinCount::default().get(),
            architecture: manifest.architecture.clone(),
            temperature: manifest.rules.temperature,
            recommended_method: manifest.recommended_method,
            methods: trained
                .validation_scores
                .iter()
                .map(method_result)
                .collect::<Result<_>>()?,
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

    /// The bundle's methods, and then what was measured only for comparison.
    pub(super) fn all_figures(&self) -> impl Iterator<Item = &Figures> {
        let routes = self
            .sweep
            .iter()
            .flat_map(|sweep| &sweep.routes)
            .map(|route| &route.figures);
        self.methods
            .iter()
            .map(|result| &result.figures)
            .chain(&self.classic_ensembles)
            .chain(routes)
    }
}

impl Trained {
    fn parameters(&self, method: Method) -> usize {
        let (
            whole,
            Ensemble {
                heads,
                metamodels,
                later_members,
            },
        ) = (self.base.whole(), &self.ensemble);
        let (base, backbone) = (whole.parameters(), whole.body().parameters());
        match method {
            Method::Base => base,
            Method::Head(number) => backbone + heads[number.get() - 1].parameters(),
            Method::Average | Method::Vote => backbone + heads.parameters(),
            Method::Metamodel(kind) => {
                backbone + heads.parameters() + metamodels[kind as usize].parameters()
            }
            Method::Cascade => base + later_members.parameters(),
            Method::Temperature => base + 1,
        }
    }
}
